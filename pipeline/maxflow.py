"""Exact minimum cuts of four-connected pixel grids.

The method is Boykov and Kolmogorov's (2004): two search trees grow from the terminals, and are repaired after each
augmentation. Three things suit it to images. Neighbours are implicit, in a row-major grid with a dead border. Flow
first passes along short straight paths, which cancels specks without any tree. And since every pixel with terminal
capacity left is already a root, the search starts only where pixels of different sign meet.
"""

from typing import Any

import numpy as np
from numba import int64, uint32, uint64

from ..config import EyelineError
from .jit import kernel

# A node's parent is a direction (right, left, down, up, so that d ^ 1 is the opposite), or one of these.
ROOT, ORPHAN = 4, 5
SOURCE, FREE, SINK = 1, 0, -1
RUN, REACH = 64, 8  # How many pixels are tested at once for a change of sign, and the longest straight path.


def min_cut(unary: np.ndarray, right: np.ndarray, down: np.ndarray) -> np.ndarray:
    """The boolean mask with the greatest sum of `unary` over its pixels, less the costs along its edge.

    All three are int16 arrays of one shape (H, W). `right` and `down` are the costs, at least 0, of parting a pixel
    from that neighbour; the last column of `right` and the last row of `down` are unused. Of equally good masks, the
    smallest is returned.
    """
    arrays = [np.asarray(array) for array in (unary, right, down)]
    if any(array.dtype != np.int16 or array.ndim != 2 or array.shape != arrays[0].shape for array in arrays):
        found = ", ".join(f"{array.dtype} {array.shape}" for array in arrays)
        raise ValueError(f"min_cut takes three int16 arrays of one shape (H, W), not {found}")
    if not arrays[0].size:
        return np.zeros(arrays[0].shape, bool)
    return solve(*map(np.ascontiguousarray, arrays))


def pymaxflow_cut(unary: np.ndarray, right: np.ndarray, down: np.ndarray) -> np.ndarray:
    """The same mask from PyMaxflow."""
    graph, nodes = pymaxflow_graph(unary, right, down)
    graph.maxflow()
    return graph.get_grid_segments(nodes)


def pymaxflow_graph(unary: np.ndarray, right: np.ndarray, down: np.ndarray) -> tuple[Any, np.ndarray]:
    try:
        import maxflow
    except ImportError:
        raise EyelineError("the pymaxflow solver is not installed: run `pip install PyMaxflow`") from None
    graph = maxflow.Graph[int](unary.size, 2 * unary.size)
    nodes = graph.add_grid_nodes(unary.shape)
    graph.add_grid_edges(nodes, right, np.array([[0, 0, 0], [0, 0, 1], [0, 0, 0]]), symmetric=True)
    graph.add_grid_edges(nodes, down, np.array([[0, 0, 0], [0, 0, 0], [0, 1, 0]]), symmetric=True)
    gain = unary.astype(np.int32)
    graph.add_grid_tedges(nodes, np.maximum(-gain, 0), np.maximum(gain, 0))
    return graph, nodes


@kernel
def solve(unary: np.ndarray, right: np.ndarray, down: np.ndarray) -> np.ndarray:
    height, width = unary.shape
    stride = width + 1
    size = (height + 2) * stride
    # One block, so that the allocator hands the same warm pages back on every call.
    block = np.empty(8 * size, np.int32)
    excess, stamp, depth, active, orphans = block[: 5 * size].reshape(5, size)
    capacity = block[5 * size : 7 * size].view(np.uint16).reshape(4, size)
    tree, parent, queued, _ = block[7 * size :].view(np.int8).reshape(4, size)
    _load(unary, right, down, excess, capacity)
    _cancel(excess, capacity, stride)
    count = _plant(excess, stride, tree, parent, queued, active)
    stamp[:] = 0
    depth[:] = 1
    _search(excess, capacity, stride, tree, parent, queued, stamp, depth, active, count, orphans)
    mask = np.empty((height, width), np.bool_)
    for y in range(height):
        row = tree[(y + 1) * stride :]
        for x in range(width):
            mask[y, x] = row[x] == SOURCE
    return mask


@kernel
def _load(unary: np.ndarray, right: np.ndarray, down: np.ndarray, excess: np.ndarray, capacity: np.ndarray) -> None:
    """Two costs of 32767 fit the 16 unsigned bits of a residual capacity."""
    height, width = unary.shape
    stride, signs = width + 1, np.int16(0)
    for border in (0, (height + 1) * stride):
        excess[border : border + stride] = 0
        capacity[:, border : border + stride] = 0
    for y in range(height):
        start = (y + 1) * stride
        gains, east, west = excess[start:], capacity[0, start:], capacity[1, start + 1 :]
        south, north = capacity[2, start:], capacity[3, start:]
        for x in range(width):
            gains[x] = unary[y, x]
        for x in range(width - 1):
            east[x] = west[x] = right[y, x]
            signs |= right[y, x]
        for x in range(width):
            south[x] = down[y, x]
        above = capacity[2, start - stride :]
        for x in range(width):
            north[x] = above[x]
            signs |= np.int16(above[x])
        gains[width] = east[width - 1] = capacity[1, start] = 0
        capacity[:, start + width] = 0
    capacity[2, height * stride :] = 0
    if signs < 0:
        raise ValueError("min_cut takes no negative costs in right or down")


@kernel
def _cancel(excess: np.ndarray, capacity: np.ndarray, stride: int) -> None:
    """Where the sign changes along a row or a column, cancel what straight paths of a few steps can."""
    end = len(excess) - stride
    for d, step in ((0, 1), (2, stride)):
        for start in range(stride, end, RUN):
            run, mixed = range(start, min(start + RUN, end)), False
            for p in run:
                mixed |= excess[uint64(p)] * excess[uint64(p + step)] < 0
            if not mixed:
                continue
            for p in run:
                if excess[uint64(p)] * excess[uint64(p + step)] >= 0:
                    continue
                tail, head, way, ahead = (p, p + step, d, step) if excess[p] > 0 else (p + step, p, d + 1, -step)
                room = int64(capacity[way, tail])
                for _ in range(REACH):
                    flow = min(excess[uint64(tail)], -excess[uint64(head)], room)
                    excess[uint64(tail)] -= flow
                    excess[uint64(head)] += flow
                    q, room = tail, room - flow
                    while q != head:
                        capacity[uint64(way), uint64(q)] -= flow
                        q += ahead
                        capacity[uint64(way ^ 1), uint64(q)] += flow
                    if not room:
                        break
                    if excess[uint64(tail)] == 0:
                        tail -= ahead
                        room = min(room, capacity[uint64(way), uint64(tail)])
                    else:
                        room = min(room, capacity[uint64(way), uint64(head)])
                        head += ahead
                    if not room or excess[uint64(tail)] < 0 or excess[uint64(head)] > 0:
                        break


@kernel
def _plant(
    excess: np.ndarray, stride: int, tree: np.ndarray, parent: np.ndarray, queued: np.ndarray, active: np.ndarray
) -> int:
    """Make roots of the pixels with terminal capacity, and queue those that may grow. Returns how many."""
    size, count = len(excess), 0
    for p in range(size):
        tree[p] = np.int8(excess[p] > 0) - np.int8(excess[p] < 0)
    parent[:] = ROOT
    queued[:] = 0
    here, east, west, south = tree[stride:], tree[stride + 1 :], tree[stride - 1 :], tree[2 * stride :]
    flags = queued[stride:]
    for p in range(size - 2 * stride):
        from_source = (here[p] == SOURCE) & (min(east[p], west[p], south[p], tree[p]) != SOURCE)
        flags[p] = from_source | ((here[p] == SINK) & ((east[p] & west[p] & south[p] & tree[p]) == FREE))
    eights = queued[: size // 8 * 8].view(np.int64)
    for word in range(len(eights) + 1):
        if word == len(eights) or eights[word]:
            for p in range(8 * word, min(8 * word + 8, size)):
                active[uint32(count)] = p
                count += queued[uint32(p)]
    return count


@kernel
def _search(
    excess: np.ndarray,
    capacity: np.ndarray,
    stride: int,
    tree: np.ndarray,
    parent: np.ndarray,
    queued: np.ndarray,
    stamp: np.ndarray,
    depth: np.ndarray,
    active: np.ndarray,
    count: int,
    orphans: np.ndarray,
) -> None:
    """Grow, augment and adopt until no path is left. It is one function, so that no call lies in the inner loop.

    `depth` is a node's distance to its root as of the augmentation `stamp`. Both queues are rings, as a node is in each
    at most once. Indices are unsigned to spare the test for negative ones.
    """
    steps, size = (1, -1, stride, -stride), len(excess)
    first, end, now = 0, count, 0
    while first != end:
        p = uint32(active[uint32(first)])
        side, bridge = tree[p], -1
        if side != FREE:
            for d in range(4):
                q = uint32(p + steps[d])
                if tree[q] != side and (capacity[d, p] if side == SOURCE else capacity[d ^ 1, q]):
                    if tree[q] != FREE:
                        bridge = d
                        break
                    tree[q], parent[q], stamp[q], depth[q] = side, d ^ 1, stamp[p], depth[p] + 1
                    if not queued[q]:
                        queued[q], active[uint32(end)] = 1, q
                        end = end + 1 if end + 1 < size else 0
        if bridge < 0:
            queued[p] = 0
            first = first + 1 if first + 1 < size else 0
            continue

        q = uint32(p + steps[bridge])
        tail, head, bridge = (p, q, bridge) if side == SOURCE else (q, p, bridge ^ 1)
        flow, now = int64(capacity[uint32(bridge), tail]), now + 1
        p = tail
        while parent[p] != ROOT:
            way = uint32(parent[p])
            p = uint32(p + steps[way])
            flow = min(flow, capacity[uint32(way ^ 1), p])
        flow = min(flow, excess[p])
        p = head
        while parent[p] != ROOT:
            way = uint32(parent[p])
            flow = min(flow, capacity[way, p])
            p = uint32(p + steps[way])
        flow = min(flow, -excess[p])
        capacity[uint32(bridge), tail] -= flow
        capacity[uint32(bridge ^ 1), head] += flow
        last = 0
        for p, pushed in ((tail, -flow), (head, flow)):
            while parent[p] != ROOT:
                way = uint32(parent[p])
                q = uint32(p + steps[way])
                capacity[way, p] -= pushed
                capacity[uint32(way ^ 1), q] += pushed
                if not (capacity[way, p] if pushed > 0 else capacity[uint32(way ^ 1), q]):
                    parent[p], orphans[uint32(last)] = ORPHAN, p
                    last += 1
                p = q
            excess[p] += pushed
            if not excess[p]:
                parent[p], orphans[uint32(last)] = ORPHAN, p
                last += 1

        for i in range(last // 2):  # Those nearest a root go first.
            orphans[i], orphans[last - 1 - i] = orphans[last - 1 - i], orphans[i]
        turn = 0
        while turn != last:
            p = uint32(orphans[uint32(turn)])
            turn = turn + 1 if turn + 1 < size else 0
            side, best, least = tree[p], -1, size
            for d in range(4):
                q = uint32(p + steps[d])
                if tree[q] != side or not (capacity[d ^ 1, q] if side == SOURCE else capacity[d, p]):
                    continue
                r, length = q, 0
                while stamp[r] != now and parent[r] < ROOT:
                    r, length = uint32(r + steps[uint32(parent[r])]), length + 1
                if parent[r] == ORPHAN:
                    continue
                length += 1 if parent[r] == ROOT else depth[r]
                if length < least:
                    best, least = d, length
                    if length == 1:
                        break
                while q != r:
                    stamp[q], depth[q] = now, length
                    q, length = uint32(q + steps[uint32(parent[q])]), length - 1
            if best >= 0:
                parent[p], stamp[p], depth[p] = best, now, least + 1
                continue
            tree[p] = FREE
            for d in range(4):
                q = uint32(p + steps[d])
                if tree[q] == side:
                    if not queued[q] and (capacity[d ^ 1, q] if side == SOURCE else capacity[d, p]):
                        queued[q], active[uint32(end)] = 1, q
                        end = end + 1 if end + 1 < size else 0
                    if parent[q] == d ^ 1:
                        parent[q], orphans[uint32(last)] = ORPHAN, q
                        last = last + 1 if last + 1 < size else 0
