"""A person's colours beside those around them, as a table of log-odds for each cell of a coarse grid on the body."""

import cv2
import numpy as np
from numba import float32, uint32

from ..jit import kernel

LIGHTS, TINTS = 16, 12
BINS = LIGHTS * TINTS * TINTS
ROWS, COLUMNS = 6, 2
MOST_ODDS, FLOOR = 4.0, 0.05
CELL_BLUR, COLOUR_BLUR, GLOBAL = 0.8, 0.6, 0.03
# Bins are finer among dark and dull colours, where most clothes are.
_LIGHT = ((np.arange(256) / 256) ** 0.75 * LIGHTS).astype(np.uint8)
_TINT = (TINTS / 2 + np.arcsinh(np.arange(-255, 256) / 9) * 1.7 + 0.5).clip(0, TINTS - 1).astype(np.uint8)


@kernel
def _bin(blue: int, green: int, red: int) -> int:
    b, g, r = np.int64(blue), np.int64(green), np.int64(red)
    light = np.int64(_LIGHT[np.uint32((b + 2 * g + r) >> 2)])
    return (light * TINTS + _TINT[np.uint32(255 + r - g)]) * TINTS + _TINT[np.uint32(255 + b - ((r + g) >> 1))]


@kernel
def bins_of(image: np.ndarray) -> np.ndarray:
    bins = np.empty(image.shape[:2], np.int64)
    for y in range(image.shape[0]):
        for x in range(image.shape[1]):
            bins[y, x] = _bin(image[y, x, 0], image[y, x, 1], image[y, x, 2])
    return bins


def cells(box: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """For each pixel of a picture, where its cell of the body's box starts in a flattened table."""
    row, column = (
        ((np.arange(side) + 0.5 - low) * count / max(high - low, 1)).clip(0, count - 1).astype(int)
        for side, low, high, count in ((shape[0], *box[1::2], ROWS), (shape[1], *box[::2], COLUMNS))
    )
    return (row[:, None] * COLUMNS + column) * BINS


def _blur(size: int, sigma: float) -> np.ndarray:
    steps = np.arange(size, dtype=np.float32)
    return np.exp(-0.5 * ((steps - steps[:, None]) / sigma) ** 2)


_NEAR_CELLS = np.kron(_blur(ROWS, CELL_BLUR), _blur(COLUMNS, CELL_BLUR)) + np.float32(GLOBAL)
_NEAR_BINS = _blur(LIGHTS, COLOUR_BLUR), _blur(TINTS, COLOUR_BLUR), _blur(TINTS, COLOUR_BLUR)


@kernel
def _mixed(counts: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """`weights @ counts`, for a flat array. BLAS would leave threads spinning on cores that other stages need."""
    rows = counts.reshape(len(weights), -1)
    result = np.zeros_like(rows)
    for i in range(len(weights)):
        for j in range(len(weights)):
            if weights[i, j] > 0.01:
                for k in range(rows.shape[1]):
                    result[i, k] += weights[i, j] * rows[j, k]
    return result


def learn(entries: np.ndarray, person: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The table from each pixel's entry in it, and its weights as a seed of the person and of all else."""
    counts = np.array([np.bincount(entries.ravel(), w.ravel(), ROWS * COLUMNS * BINS) for w in (person, other)], "f4")
    counts = counts.T.ravel()
    for weights in (_NEAR_CELLS, *_NEAR_BINS):  # Each axis comes first in turn, and ends where it belongs.
        counts = _mixed(counts, weights).T.ravel()
    counts = counts.reshape(2, -1, BINS)
    shares = counts * (BINS / (counts.sum(axis=2, keepdims=True) + 1)) + FLOOR
    return cv2.log(shares[0] / shares[1]).clip(-MOST_ODDS, MOST_ODDS).ravel()


@kernel
def add_colours(
    planes: np.ndarray,
    left: int,
    top: int,
    owners: np.ndarray,
    key: int,
    box: np.ndarray,
    table: np.ndarray,
    weight: float,
    decided: float,
    odds: np.ndarray,
) -> None:
    """Add a table's log-odds to those of a window's pixels that `key` would own, unless they are beyond `decided`."""
    per_x, per_y = COLUMNS / max(box[2] - box[0], 1.0), ROWS / max(box[3] - box[1], 1.0)
    margin = 4 + 0.15 * max(box[2] - box[0], box[3] - box[1])
    first, last = max(int(box[0] - margin), left), min(int(box[2] + margin), left + odds.shape[1])
    open_places = np.empty(max(last - first, 0) + 1, np.uint32)
    for y in range(max(int(box[1] - margin), top), min(int(box[3] + margin), top + odds.shape[0])):
        row = min(max(int((y + 0.5 - box[1]) * per_y), 0), ROWS - 1)
        v, count = uint32(y), 0
        for x in range(first, last):  # Few pixels are undecided, and this finds them without a branch.
            open_places[uint32(count)] = x
            count += abs(odds[uint32(y - top), uint32(x - left)]) < float32(decided)
        for index in range(count):
            u = open_places[index]
            if owners[uint32(v >> 1), uint32(u >> 1)] == key:
                cell = row * COLUMNS + min(max(int((u + 0.5 - box[0]) * per_x), 0), COLUMNS - 1)
                entry = cell * BINS + _bin(planes[0, v, u], planes[1, v, u], planes[2, v, u])
                odds[uint32(y - top), uint32(u - left)] += weight * table[uint32(entry)]
