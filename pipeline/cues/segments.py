"""How likely each contour segment in a person's window is to lie on the silhouette (Migniot, Bertolino and Chassery).

The window is the body's box and a margin, stretched onto a fixed grid of cells. Each cell has a histogram of its
contour pixels' orientations, and each block of 2x2 cells has its own linear SVM.
"""

import math
from dataclasses import dataclass
from typing import get_args

import cv2
import numpy as np
from scipy.special import expit

from ...config.settings import CutSettings
from ..boxes import extent, twice
from ..jit import kernel
from ..sizes import resized
from .learned import learned

CELL, ROWS, COLUMNS, MARGIN, BINS = 8, 24, 14, 2, 9  # The margin is in cells.
SHAPE = (ROWS * CELL, COLUMNS * CELL)
NORMS: tuple[str, ...] = get_args(CutSettings.model_fields["contour_norm"].annotation)
CANNY, SHORTEST, BEND_DEG, SLIM = (30, 80), 3, 22.5, 1.8


def region_of(box: np.ndarray) -> np.ndarray:
    """The window around a body's box."""
    return box + twice(extent(box).clip(min=4) * MARGIN / (np.array([COLUMNS, ROWS]) - 2 * MARGIN)) * (-1, -1, 1, 1)


def to_window(image: np.ndarray, region: np.ndarray) -> np.ndarray:
    """The picture's edge is continued where the region reaches beyond it."""
    left, top = np.clip(region[:2], 0, np.subtract(image.shape[1::-1], 1)).astype(int)
    part = image[top : max(math.ceil(region[3]), top + 1), left : max(math.ceil(region[2]), left + 1)]
    zoom, size = SHAPE[::-1] / extent(region), np.array(part.shape[1::-1])
    smaller = np.ceil(size * np.minimum(zoom, 1)).astype(int)
    step = zoom * size / smaller
    warp = np.column_stack([np.diag(step), ((left, top) - region[:2]) * zoom + step / 2 - 0.5])
    return cv2.warpAffine(resized(part, tuple(smaller)), warp, SHAPE[::-1], borderMode=cv2.BORDER_REPLICATE)


@dataclass(frozen=True, eq=False)
class Contours:
    """For each contour pixel: its index in the flattened window, its cell, its segment, and that one's orientation bin.

    `hog` has a histogram for each cell, in shares of a straight contour across it.
    """

    pixels: np.ndarray
    cells: np.ndarray
    segments: np.ndarray
    bins: np.ndarray
    hog: np.ndarray

    @classmethod
    def of(cls, window: np.ndarray) -> Contours:
        smooth = cv2.GaussianBlur(window, (3, 3), 0)
        across, down = (cv2.Sobel(smooth, cv2.CV_16S, *order) for order in ((1, 0), (0, 1)))
        pixels = np.flatnonzero(cv2.Canny(across, down, *CANNY, L2gradient=True))
        steps = (across.reshape(-1, 3)[pixels] + 1j * down.reshape(-1, 3)[pixels]) ** 2
        doubled = np.angle(steps.sum(axis=1))  # Twice the angle, at which opposite gradients agree.
        segments, turns = _segments(pixels, doubled)
        cells = pixels // SHAPE[1] // CELL * COLUMNS + pixels % SHAPE[1] // CELL
        below, share = np.divmod(doubled / (2 * np.pi) * BINS, 1)
        hog = sum(
            np.bincount(cells * BINS + (below.astype(int) + step) % BINS, weight, ROWS * COLUMNS * BINS)
            for step, weight in ((0, 1 - share), (1, share))
        )
        long = np.bincount(segments)[segments] >= SHORTEST
        bins = np.rint(turns[segments[long]] / (2 * np.pi) * BINS).astype(int) % BINS
        return cls(pixels[long], cells[long], segments[long], bins, np.reshape(hog, (ROWS, COLUMNS, BINS)) / CELL)

    def blocks(self, norm: str) -> np.ndarray:
        """(ROWS - 1, COLUMNS - 1, 4 BINS) features, under one of `NORMS`."""
        hog = self.hog
        blocks = np.concatenate([hog[:-1, :-1], hog[:-1, 1:], hog[1:, :-1], hog[1:, 1:]], axis=2)
        if norm.startswith("l2"):
            blocks = blocks / (np.linalg.norm(blocks, axis=2, keepdims=True) + 1e-6)
        if norm == "l2-hyst":
            blocks = np.minimum(blocks, 0.2)
        if norm != "l2":
            blocks = blocks / (blocks.sum(axis=2, keepdims=True) + 1e-6)
        return np.sqrt(blocks) if norm == "l1-sqrt" else blocks

    def rated(self, svms: np.ndarray, norm: str) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's score and each contour pixel's likelihood, both from 0 to 1: the paper's equations 10 and 11."""
        blocks = np.pad(expit(3 * ((self.blocks(norm) * svms[..., :-1]).sum(axis=2) + svms[..., -1])), 1, "edge")
        cells = (blocks[:-1, :-1] + blocks[:-1, 1:] + blocks[1:, :-1] + blocks[1:, 1:]) / 4
        shares = (self.hog / (self.hog.sum(axis=2, keepdims=True) + 1e-6)).reshape(-1, BINS)
        sums = np.bincount(self.segments, shares[self.cells, self.bins] * cells.take(self.cells))
        return cells, sums[self.segments] / np.bincount(self.segments)[self.segments]


@dataclass(frozen=True, eq=False)
class Segments:
    """`region` is the window in the picture. `likelihood` is its segment's for each pixel of the window, or 0."""

    region: np.ndarray
    contours: Contours
    cells: np.ndarray
    likelihood: np.ndarray


def is_slim(box: np.ndarray) -> bool:
    """Such boxes hold standing people, and have their own SVMs."""
    return bool(extent(box)[1] > SLIM * extent(box)[0])


def find_segments(image: np.ndarray, box: np.ndarray, norm: str) -> Segments:
    region, likelihood = region_of(box), np.zeros(SHAPE, np.float32)
    contours = Contours.of(to_window(image, region))
    cells, likelihood.flat[contours.pixels] = contours.rated(learned("contours")[norm][int(is_slim(box))], norm)
    return Segments(region, contours, cells, likelihood)


def on_silhouette(contours: Contours, mask: np.ndarray, region: np.ndarray) -> np.ndarray:
    """Which contour pixels touch the outline of a true mask of the picture."""
    inside = to_window(mask.astype(np.uint8) * np.uint8(255), region) >> 7
    return cv2.morphologyEx(inside, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)).take(contours.pixels) > 0


@kernel
def _segments(pixels: np.ndarray, doubled: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Gather touching pixels while their orientation is near the mean so far. Returns their segments, and the means."""
    stride, least = SHAPE[1] + 2, math.cos(math.radians(2 * BEND_DEG))
    waiting, turns = np.full((SHAPE[0] + 2) * stride, -1), np.empty(len(pixels))
    spots, segments, queue = np.empty((3, len(pixels)), np.int64)
    for index in range(len(pixels)):
        spots[index] = (pixels[index] // SHAPE[1] + 1) * stride + pixels[index] % SHAPE[1] + 1
        waiting[spots[index]] = index
    count = 0
    for first in range(len(pixels)):
        if waiting[spots[first]] < 0:
            continue
        queue[0], waiting[spots[first]], done, end = first, -1, 0, 1
        x, y = math.cos(doubled[first]), math.sin(doubled[first])
        while done < end:
            segments[queue[done]] = count
            for near in range(9):
                spot = spots[queue[done]] + (near // 3 - 1) * stride + near % 3 - 1
                if waiting[spot] >= 0:
                    u, v = math.cos(doubled[waiting[spot]]), math.sin(doubled[waiting[spot]])
                    if u * x + v * y > least * math.hypot(x, y):
                        queue[end], waiting[spot], end, x, y = waiting[spot], -1, end + 1, x + u, y + v
            done += 1
        turns[count], count = math.atan2(y, x), count + 1
    return segments, turns
