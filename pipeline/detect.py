"""Bodies and their heads, from one run of the person net on one part of a frame."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from .boxes import around, extent, overlaps, twice
from .jit import kernel
from .nets import run_net
from .sizes import resized

CELL = 8
FAINTEST_BODY, FAINTEST_HEAD = 0.14, 0.1
SAME_BODY, VOTING = 0.5, 0.6  # IoU at which two boxes are one body, and at which a cell has a say in its box.


@dataclass(frozen=True, eq=False)
class View:
    """A box in the working picture, and the size in pixels at which the net sees it."""

    box: np.ndarray
    size: tuple[int, int]


@dataclass(frozen=True, eq=False)
class Detection:
    """`claim` says for each cell of the view how well the box that the cell points to agrees with this one."""

    box: np.ndarray
    score: float
    claim: np.ndarray
    head: np.ndarray | None
    head_score: float


@dataclass(frozen=True, eq=False)
class Sighting:
    """What the net saw in a view. `odds` are the log-odds of a person, at half the view's size."""

    view: View
    odds: np.ndarray
    detections: list[Detection]


def detect(image: np.ndarray, scale: np.ndarray, view: View) -> Sighting:
    """`scale` takes the working picture to `image`. Results are in the working picture."""
    corners = np.rint(view.box * twice(scale)).astype(int)
    left, top = np.minimum(corners[:2], np.subtract(image.shape[1::-1], 1))
    right, bottom = np.maximum(corners[2:], (left + 1, top + 1))
    view = View(np.array([left, top, right, bottom]) / twice(scale), view.size)
    outputs = run_net("person", resized(image[top:bottom, left:right], view.size)[None])
    cells, grid = outputs[0][0].reshape(10, -1).astype(float), outputs[0].shape[2:]
    step = extent(view.box) / grid[::-1]
    points = view.box[:2] + (np.indices(grid)[::-1].reshape(2, -1).T + 0.5) * step
    pointed = twice(points) + np.exp(cells[1:5].T.clip(max=6)) * twice(step) * (-1, -1, 1, 1)
    pointed = pointed.clip(twice(view.box[:2]), twice(view.box[2:]))
    chances = expit(cells[[0, 5]])
    bodies, scores = _bodies(pointed, chances[0], _peaks(chances[0].reshape(grid), FAINTEST_BODY))
    claims = overlaps(bodies, pointed)
    peaks = _peaks(chances[1].reshape(grid), FAINTEST_HEAD)
    heads = around(points[peaks] + cells[6:8, peaks].T * step, np.exp(cells[8:, peaks].T.clip(max=6)) * step)
    detections, free = [], np.ones(len(peaks))
    for box, score, claim in zip(bodies, scores.tolist(), claims, strict=True):
        best_claim = claims[:, peaks].max(axis=0) + 1e-6
        fits = free * chances[1, peaks] * claim[peaks] * (claim[peaks] / best_claim) ** 2 * (claim[peaks] > 0.25)
        if fits.any():
            best = int(fits.argmax())
            free[overlaps(heads[best : best + 1], heads)[0] > 0.4] = 0
            detections.append(Detection(box, score, claim.reshape(grid), heads[best], float(chances[1, peaks[best]])))
        else:
            detections.append(Detection(box, score, claim.reshape(grid), None, 0.0))
    return Sighting(view, outputs[1][0, 0], detections)


@kernel
def _peaks(chances: np.ndarray, least: float) -> np.ndarray:
    """The flat indices of the local maxima, highest first."""
    height, width = chances.shape
    found = np.empty(chances.size, np.int64)
    count = 0
    for y in range(height):
        for x in range(width):
            here = chances[y, x]
            if here >= max(least, chances[max(y - 1, 0), x], chances[min(y + 1, height - 1), x]) and here >= max(
                chances[y, max(x - 1, 0)], chances[y, min(x + 1, width - 1)]
            ):
                place = count
                while place and chances[found[place - 1] // width, found[place - 1] % width] < here:
                    found[place] = found[place - 1]
                    place -= 1
                found[place] = y * width + x
                count += 1
    return found[:count]


def _bodies(pointed: np.ndarray, chances: np.ndarray, peaks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A box and a score for each peak that repeats no higher one. The box is the mean of the cells that agree."""
    voters = chances > FAINTEST_BODY / 2
    votes = (overlaps(pointed[peaks], pointed[voters]) > VOTING) * chances[voters] ** 2
    boxes = votes @ pointed[voters] / (votes.sum(axis=1, keepdims=True) + 1e-12)
    shared, areas = overlaps(boxes, boxes), extent(boxes).prod(axis=1)
    inside = shared / (1 + shared) * (areas + areas[:, None]) / (areas[:, None] + 1e-6)
    scores, kept = chances[peaks], list[int]()
    for index in range(len(peaks)):
        if areas[index] > 0 and not (shared[index, kept] > SAME_BODY).any():
            if (inside[index, kept] > 0.85).any():  # A part of a body, more often than someone behind it.
                scores[index] *= 0.75
            kept.append(index)
    return boxes[kept], scores[kept]
