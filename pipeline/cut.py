"""The graph cut in which the evidence of all cues meets."""

from collections.abc import Sequence
from typing import Protocol

import cv2
import numpy as np
from numba import float32, int32

from ..config.settings import CutSettings
from .background import ODDS_STEP
from .belief import SURE
from .jit import kernel
from .maxflow import pymaxflow_cut, solve

UNIT = 32  # Integer costs for each unit of log-odds.
STAYING = 0.6  # The log-odds that a pixel which has not changed keeps its side.
EDGE_CONTRAST, LEAST_SMOOTHNESS = 14.0, 0.12
HOPELESS = -5.5  # Odds of the net that no other evidence outweighs.


class Cue(Protocol):
    def add(self, left: int, top: int, odds: np.ndarray, right: np.ndarray, down: np.ndarray) -> None:
        """Change a window's log-odds and parting costs in place."""


class BodyCut:
    def __init__(self, size: tuple[int, int], settings: CutSettings) -> None:
        self._solve = solve if settings.solver == "eyeline" else pymaxflow_cut
        self._smoothness = settings.smoothness * UNIT
        self._staying = STAYING if "previous" in settings.cues else 0.0
        self._planes: np.ndarray | None = None
        self._owners = np.zeros(size[::-1], np.int32)

    def __call__(
        self,
        planes: np.ndarray,
        prior: np.ndarray,
        likeliest: np.ndarray,
        evidence: np.ndarray,
        weight: float,
        cues: Sequence[Cue],
    ) -> np.ndarray:
        """The key of each pixel's track, or 0.

        `prior` has log-odds and `likeliest` the keys of their owners, at half size. `evidence` is the background's, and
        counts `weight` times.
        """
        owners = np.zeros_like(self._owners)
        before, staying = (planes, 0.0) if self._planes is None else (self._planes, self._staying)
        for left, top, right, bottom in _windows(prior):
            odds = cv2.resize(prior[top:bottom, left:right], None, fx=2, fy=2)
            x, y = 2 * left, 2 * top
            partings = _partings(planes, x, y, 2 * (bottom - top), 2 * (right - left), self._smoothness)
            for cue in cues:
                cue.add(x, y, odds, *partings)
            unary = _gains(odds, x, y, evidence, weight * ODDS_STEP, planes, before, self._owners, staying)
            mask = self._solve(unary, *partings)
            _assign(mask, x, y, likeliest, owners)
        self._planes, self._owners = planes, owners
        return owners


def cut_picture(image: np.ndarray, odds: np.ndarray, smoothness: float) -> np.ndarray:
    """The mask of a BGR picture that has these log-odds."""
    partings = _partings(planes_of(image), 0, 0, odds.shape[0], odds.shape[1], smoothness * UNIT)
    return solve((odds * UNIT).astype(np.int16), *partings)


def planes_of(image: np.ndarray) -> np.ndarray:
    planes = np.empty((3, *image.shape[:2]), np.uint8)
    cv2.split(image, list(planes))
    return planes


def _windows(odds: np.ndarray) -> list[list[int]]:
    """Boxes that do not overlap and hold all pixels that could be someone's."""
    possible = cv2.dilate(cv2.compare(odds, HOPELESS, cv2.CMP_GT), np.ones((3, 3), np.uint8))  # type: ignore[call-overload]
    windows: list[list[int]] = []
    for outline in cv2.findContours(possible, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, width, height = cv2.boundingRect(outline)
        box = [x, y, x + width, y + height]
        while met := next(
            (w for w in windows if w[0] < box[2] and box[0] < w[2] and w[1] < box[3] and box[1] < w[3]), None
        ):
            windows.remove(met)
            box = [min(box[0], met[0]), min(box[1], met[1]), max(box[2], met[2]), max(box[3], met[3])]
        windows.append(box)
    return windows


@kernel
def _gains(
    odds: np.ndarray,
    left: int,
    top: int,
    evidence: np.ndarray,
    weight: float,
    planes: np.ndarray,
    before: np.ndarray,
    owners: np.ndarray,
    staying: float,
) -> np.ndarray:
    height, width = odds.shape
    gains = np.empty((height, width), np.int16)
    for y in range(height):
        net, differs, was, row = odds[y], evidence[top + y, left:], owners[top + y, left:], gains[y]
        now, then = planes[1, top + y, left:], before[1, top + y, left:]
        for x in range(width):
            unchanged = max(float32(1) - abs(float32(now[x]) - float32(then[x])) * float32(1 / 12), float32(0))
            total = net[x] + float32(weight) * float32(differs[x])
            total += unchanged * (float32(staying) if was[x] else float32(-staying))
            row[x] = int32(float32(UNIT) * (total if net[x] > float32(HOPELESS) else float32(-SURE)))
    return gains


@kernel
def _partings(
    planes: np.ndarray, left: int, top: int, height: int, width: int, smoothness: float
) -> tuple[np.ndarray, np.ndarray]:
    """The costs of parting from the right and the lower neighbour, which fall with the contrast between them."""
    costs = np.zeros((2, height, width), np.int16)
    least, rest = float32(smoothness * LEAST_SMOOTHNESS), float32(smoothness * (1 - LEAST_SMOOTHNESS))
    for down in range(2):
        for y in range(height - down):
            row, x0, x1, y0, y1 = costs[down, y], left, left + 1 - down, top + y, top + y + down
            b0, g0, r0 = planes[0, y0, x0:], planes[1, y0, x0:], planes[2, y0, x0:]
            b1, g1, r1 = planes[0, y1, x1:], planes[1, y1, x1:], planes[2, y1, x1:]
            for x in range(width - 1 + down):
                b, g, r = (
                    float32(b0[x]) - float32(b1[x]),
                    float32(g0[x]) - float32(g1[x]),
                    float32(r0[x]) - float32(r1[x]),
                )
                row[x] = int32(least + rest / (float32(1) + (b * b + g * g + r * r) * float32(1 / EDGE_CONTRAST**2)))
    return costs[0], costs[1]


@kernel
def _assign(mask: np.ndarray, left: int, top: int, likeliest: np.ndarray, owners: np.ndarray) -> None:
    for y in range(mask.shape[0]):
        keys, row, inside = likeliest[(top + y) >> 1, left >> 1 :], owners[top + y, left:], mask[y]
        for x in range(mask.shape[1] // 2):
            row[2 * x], row[2 * x + 1] = keys[x] * inside[2 * x], keys[x] * inside[2 * x + 1]
