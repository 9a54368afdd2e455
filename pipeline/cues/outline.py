"""Closes likely contour segments into an outline, by the shortest path around the body's axis."""

from functools import cache

import cv2
import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from ..boxes import centre, extent
from .segments import CELL, MARGIN, SHAPE, Segments

STEP = 2  # Pixels of the window for each node.
HEIGHT, WIDTH = SHAPE[0] // STEP, SHAPE[1] // STEP
LIKELY, LEAST_COST, GAP_HELP = 0.3, 0.05, 0.5
# The outline must go around the core of the head and an axis. Its ends, and between them those of its thick part for
# the trunk, are shares of the box's height.
AXIS, HEAD_CORE = (0.05, 0.3, 0.5, 0.97), 0.75


@cache
def _neighbours() -> sparse.csr_array:
    """The distance between each two nodes that touch."""
    rows, columns = (sparse.diags_array([1.0] * 3, offsets=(-1, 0, 1), shape=(n, n)) for n in (HEIGHT, WIDTH))
    first, second = sparse.kron(rows, columns).tocsr().nonzero()
    lengths = np.hypot(first // WIDTH - second // WIDTH, first % WIDTH - second % WIDTH)
    return sparse.csr_array((lengths[lengths > 0], (first[lengths > 0], second[lengths > 0])))


def find_outline(found: Segments, head: np.ndarray | None) -> np.ndarray:
    """(N, 2) points in the picture. The axis runs from the middle of the head, if it is seen, down the box.

    A step along a likely segment is cheap. One across a gap is dear, though less so in a cell that scores well. The
    path starts and ends on either side of a wall from the axis to the window's top, so it has to go around.
    """
    on_segment = cv2.dilate(found.likelihood, np.ones((STEP, STEP)), anchor=(0, 0))[::STEP, ::STEP] / LIKELY
    in_gap = 1 - GAP_HELP * cv2.resize(found.cells, (WIDTH, HEIGHT))
    costs = in_gap * (1 - np.minimum(on_segment, 1)) + LEAST_COST
    step, border = extent(found.region) / (WIDTH, HEIGHT), MARGIN * CELL // STEP
    top, upper, lower, bottom = (round(border + share * (HEIGHT - 2 * border)) for share in AXIS)
    x, y, radii = WIDTH // 2, top, [0, 0]
    if head is not None:
        middle = np.rint((centre(head) - found.region[:2]) / step)
        x, y = middle.clip(border, (WIDTH - border, lower)).astype(int).tolist()
        radii = np.minimum(HEAD_CORE * extent(head) / 2 / step, (min(x, WIDTH - x) - 3, y - 4)).astype(int).tolist()
    start = int(np.argmin(costs[1 : y - radii[1] - 1, x - 1 : x + 2].sum(axis=1))) + 1
    waist = WIDTH // 2, max(lower, y + WIDTH // 8)
    cv2.polylines(costs, [np.array([(x, 0), (x, y), waist, (WIDTH // 2, bottom)], np.int32)], False, np.inf, lineType=4)
    cv2.ellipse(costs, (x, y), radii, 0, 0, 360, np.inf, cv2.FILLED)
    cv2.line(costs, ((x + WIDTH // 2) // 2, max(upper, y + WIDTH // 8)), waist, np.inf, WIDTH // 4)
    graph = _neighbours()
    graph = sparse.csr_array((graph.data * costs.take(graph.indices), graph.indices, graph.indptr))
    before = dijkstra(graph, indices=start * WIDTH + x - 1, return_predecessors=True)[1].tolist()
    path = [start * WIDTH + x + 1]
    while before[path[-1]] >= 0:
        path.append(before[path[-1]])
    return found.region[:2] + (np.column_stack(np.divmod(path, WIDTH)[::-1]) + 0.5) * step
