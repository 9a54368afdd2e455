"""One person's part of the picture, at the small size at which poses are searched and colours are learned."""

import math
from functools import cached_property

import cv2
import numpy as np

from ..boxes import extent, twice, window
from ..sizes import resized
from .colour import bins_of
from .parts import moved

MARGIN, PIXELS = 0.14, 12_000  # The margin is a share of the mean of the box's sides.


class Crop:
    """`box` is the body's, in the crop. `region` is the crop's own, in the picture."""

    def __init__(self, image: np.ndarray, box: np.ndarray, pixels: int = PIXELS) -> None:
        inside = box.clip((0, 0, 1, 1), twice(np.array(image.shape[1::-1])) - (1, 1, 0, 0))
        rows, columns = window(inside + (1 + MARGIN * extent(inside).mean()) * np.array([-1, -1, 1, 1]), image.shape)
        self.region = np.array([columns.start, rows.start, columns.stop, rows.stop], float)
        span = extent(self.region)
        width, height = np.maximum(np.rint(span * min(math.sqrt(pixels / span.prod()), 2)), 8).astype(int).tolist()
        self.image, self.shape = resized(image[rows, columns], (width, height)), (height, width)
        self.zoom = (width, height) / span
        self.box = self.inward(box)

    def inward(self, box: np.ndarray) -> np.ndarray:
        return (box - twice(self.region[:2])) * twice(self.zoom)

    def parts_inward(self, parts: np.ndarray) -> np.ndarray:
        return moved(parts, self.zoom, -self.region[:2] * self.zoom)

    @cached_property
    def bins(self) -> np.ndarray:
        return bins_of(self.image)

    @cached_property
    def beyond(self) -> np.ndarray:
        """Each pixel's distance outside the box, in shares of the mean of its sides: negative inside."""
        return beyond(self.box, self.shape)

    @cached_property
    def gradient(self) -> np.ndarray:
        """(2, H, W): across and down, in the channel where it is steepest. Its length levels off at 1."""
        across, down = (cv2.Sobel(self.image, cv2.CV_32F, *order) for order in ((1, 0), (0, 1)))
        power = across * across + down * down
        steepest = power.argmax(axis=2).ravel() + 3 * np.arange(power.size // 3)
        both = np.array([across.take(steepest), down.take(steepest)]) / np.sqrt(power.take(steepest) + 80**2)
        return both.reshape(2, *self.shape)


def beyond(box: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    across, down = (np.arange(side, dtype=np.float32) + 0.5 for side in shape[::-1])
    left, top, right, bottom = box.tolist()
    sideways, upright = np.maximum(left - across, across - right), np.maximum(top - down, down - bottom)
    return np.maximum(sideways, upright[:, None]) / max((right - left + bottom - top) / 2, 1)
