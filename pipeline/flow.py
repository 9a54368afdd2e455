"""Optical flow by dense inverse search (Kroeger, Timofte, Dai and Van Gool, 2016).

Patches are matched from coarse to fine, and each pixel takes the mean of those that cover it, by how well they fit
there. Unlike OpenCV's version, it spends next to nothing on the patches that stand still, which most do.
"""

import cv2
import numpy as np
from numba import float32, uint64

from .jit import kernel

PATCH, STRIDE, BORDER = 8, 4, 12
SMALLEST_SIDE, ITERATIONS = 32, 5
STILL = 1.5  # The root mean square of a patch's change, in grey levels, that is only noise.
DAMPING = 30.0  # Keeps a patch without texture where it started.

type Pyramid = list[np.ndarray]


def pyramid(grey: np.ndarray) -> Pyramid:
    """Copies with a border, each twice as large as the one before."""
    levels = [grey]
    while min(levels[0].shape) >= SMALLEST_SIDE:
        levels.insert(0, cv2.resize(levels[0], None, fx=0.5, fy=0.5))
    return [cv2.copyMakeBorder(each, *(BORDER,) * 4, cv2.BORDER_REPLICATE).astype(np.float32) for each in levels]


def flow(now: Pyramid, before: Pyramid) -> np.ndarray:
    """(H, W, 2): for each pixel, the way across and down to where it was."""
    ways = np.zeros((1, 1, 2), np.float32)
    for new, old in zip(now, before, strict=True):
        ways = _matched(new, old, ways)
    return _spread(now[-1], before[-1], ways)


@kernel
def _at(picture: np.ndarray, x: int, y: int) -> float:
    """Spares the test for negative indices."""
    return picture[uint64(y), uint64(x)]


@kernel
def _misfit(now: np.ndarray, before: np.ndarray, left: int, top: int, dx: float, dy: float) -> float:
    """The squared error of a patch at the nearest whole shift, less that of its mean."""
    x = int(min(max(left + dx + 0.5, 0), before.shape[1] - PATCH))
    y = int(min(max(top + dy + 0.5, 0), before.shape[0] - PATCH))
    total = squares = float32(0)
    for i in range(PATCH):
        for j in range(PATCH):
            error = _at(before, x + j, y + i) - _at(now, left + j, top + i)
            total, squares = total + error, squares + error * error
    return squares - total * total * float32(0.9 / PATCH**2)


@kernel
def _matched(now: np.ndarray, before: np.ndarray, coarser: np.ndarray) -> np.ndarray:
    """The way of the patch around each corner of a grid, from the best of a few starts, by Gauss-Newton steps."""
    rows, columns = (now.shape[0] - 2 * BORDER - 1) // STRIDE + 2, (now.shape[1] - 2 * BORDER - 1) // STRIDE + 2
    ways, slopes = np.zeros((rows, columns, 2), np.float32), np.empty((2, PATCH, PATCH), np.float32)
    for row in range(rows):
        for column in range(columns):
            left, top = BORDER + STRIDE * column - PATCH // 2, BORDER + STRIDE * row - PATCH // 2
            i, j = min(row // 2, coarser.shape[0] - 1), min(column // 2, coarser.shape[1] - 1)
            dx, dy = 2.0 * coarser[i, j, 0], 2.0 * coarser[i, j, 1]
            unmoved = _misfit(now, before, left, top, 0.0, 0.0)
            if unmoved < (STILL * PATCH) ** 2 and abs(dx) + abs(dy) < 1:
                continue
            least = _misfit(now, before, left, top, dx, dy)
            if unmoved < least:
                least, dx, dy = unmoved, 0.0, 0.0
            for i, j in ((row, max(column - 1, 0)), (max(row - 1, 0), column)):
                if abs(ways[i, j, 0] - dx) + abs(ways[i, j, 1] - dy) > 1:
                    misfit = _misfit(now, before, left, top, float(ways[i, j, 0]), float(ways[i, j, 1]))
                    if misfit < least:
                        least, dx, dy = misfit, ways[i, j, 0], ways[i, j, 1]
            ways[row, column, 0], ways[row, column, 1] = _descended(now, before, left, top, dx, dy, slopes)
    return ways


@kernel
def _descended(
    now: np.ndarray, before: np.ndarray, left: int, top: int, dx: float, dy: float, slopes: np.ndarray
) -> tuple[float, float]:
    """`slopes` is room to work in."""
    sum_x = sum_y = xx = xy = yy = float32(0)
    for i in range(PATCH):
        for j in range(PATCH):
            slopes[0, i, j] = gx = float32(0.5) * (_at(now, left + j + 1, top + i) - _at(now, left + j - 1, top + i))
            slopes[1, i, j] = gy = float32(0.5) * (_at(now, left + j, top + i + 1) - _at(now, left + j, top + i - 1))
            sum_x, sum_y, xx, xy, yy = sum_x + gx, sum_y + gy, xx + gx * gx, xy + gx * gy, yy + gy * gy
    mean_x, mean_y = sum_x / PATCH**2, sum_y / PATCH**2
    a, b, c = xx - sum_x * mean_x + DAMPING, xy - sum_x * mean_y, yy - sum_y * mean_y + DAMPING
    least, best = np.inf, (dx, dy)
    for _ in range(ITERATIONS):
        x = min(max(left + dx, 0.0), before.shape[1] - PATCH - 1.0)
        y = min(max(top + dy, 0.0), before.shape[0] - PATCH - 1.0)
        across, down = float32(x - int(x)), float32(y - int(y))
        total = squares = along_x = along_y = float32(0)
        for i in range(PATCH):
            for j in range(PATCH):
                u, v = int(x) + j, int(y) + i
                upper = _at(before, u, v) + across * (_at(before, u + 1, v) - _at(before, u, v))
                lower = _at(before, u, v + 1) + across * (_at(before, u + 1, v + 1) - _at(before, u, v + 1))
                error = upper + down * (lower - upper) - _at(now, left + j, top + i)
                total, squares = total + error, squares + error * error
                along_x, along_y = along_x + error * slopes[0, i, j], along_y + error * slopes[1, i, j]
        misfit = squares - total * total / PATCH**2
        if misfit > least:
            break
        p, q = along_x - total * mean_x, along_y - total * mean_y
        step_x, step_y = (b * q - c * p) / (a * c - b * b), (b * p - a * q) / (a * c - b * b)
        least, best = misfit, (dx, dy)
        if abs(step_x) + abs(step_y) < 0.1:
            return dx + step_x, dy + step_y
        dx, dy = dx + min(max(step_x, -2.0), 2.0), dy + min(max(step_y, -2.0), 2.0)
    return best


@kernel
def _spread(now: np.ndarray, before: np.ndarray, ways: np.ndarray) -> np.ndarray:
    height, width = now.shape[0] - 2 * BORDER, now.shape[1] - 2 * BORDER
    result, sums = np.zeros((height, width, 2), np.float32), np.empty((3, STRIDE, STRIDE), np.float32)
    for row in range(ways.shape[0] - 1):
        for column in range(ways.shape[1] - 1):
            left, top, moving = STRIDE * column, STRIDE * row, False
            for corner in range(4):
                moving |= ways[row + corner // 2, column + corner % 2, 0] != 0
                moving |= ways[row + corner // 2, column + corner % 2, 1] != 0
            if not moving:
                continue
            sums[:] = 0
            for corner in range(4):
                i, j = row + corner // 2, column + corner % 2
                dx, dy = ways[i, j, 0], ways[i, j, 1]
                x = int(min(max(BORDER + left + dx + 0.5, 0), before.shape[1] - STRIDE))
                y = int(min(max(BORDER + top + dy + 0.5, 0), before.shape[0] - STRIDE))
                for i in range(STRIDE):
                    for j in range(STRIDE):
                        error = _at(before, x + j, y + i) - _at(now, BORDER + left + j, BORDER + top + i)
                        weight = float32(1) / max(abs(error), float32(2))
                        sums[0, i, j] += weight * dx
                        sums[1, i, j] += weight * dy
                        sums[2, i, j] += weight
            for i in range(min(STRIDE, height - top)):
                for j in range(min(STRIDE, width - left)):
                    for axis in range(2):
                        result[top + i, left + j, axis] = sums[axis, i, j] / sums[2, i, j]
    return result
