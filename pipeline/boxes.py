"""Boxes as the stages hold them: float arrays of left, top, right, bottom along the last axis."""

import math

import numpy as np

from .jit import kernel


def centre(boxes: np.ndarray) -> np.ndarray:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def extent(boxes: np.ndarray) -> np.ndarray:
    return boxes[..., 2:] - boxes[..., :2]


def around(middle: np.ndarray, size: np.ndarray) -> np.ndarray:
    return np.concatenate([middle - size / 2, middle + size / 2], axis=-1)


def twice(pair: np.ndarray) -> np.ndarray:
    """An (x, y) shift or factor in the form that applies to a box."""
    return np.concatenate([pair, pair], axis=-1)


def window(box: np.ndarray, shape: tuple[int, ...]) -> tuple[slice, slice]:
    """The pixels of an image that a box touches."""
    left, top, right, bottom = box.tolist()
    rows = slice(min(max(math.floor(top), 0), shape[0]), min(max(math.ceil(bottom), 0), shape[0]))
    return rows, slice(min(max(math.floor(left), 0), shape[1]), min(max(math.ceil(right), 0), shape[1]))


@kernel
def overlaps(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The IoU of each of (N, 4) boxes with each of (M, 4)."""
    result = np.zeros((len(first), len(second)))
    for i in range(len(first)):
        left, top, right, bottom = first[i, 0], first[i, 1], first[i, 2], first[i, 3]
        for j in range(len(second)):
            width = min(right, second[j, 2]) - max(left, second[j, 0])
            height = min(bottom, second[j, 3]) - max(top, second[j, 1])
            if width > 0 and height > 0:
                both = (right - left) * (bottom - top) + (second[j, 2] - second[j, 0]) * (second[j, 3] - second[j, 1])
                result[i, j] = width * height / (both - width * height)
    return result


def overlap(first: np.ndarray, second: np.ndarray) -> float:
    return float(overlaps(first[None], second[None])[0, 0])
