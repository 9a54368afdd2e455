"""Bodies and their heads, from one run of the person net on one part of a frame."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from .boxes import around, extent, overlaps, twice
from .jit import kernel
from .nets import run_net
from .sizes import resized

CELL = 8
FAINTEST_BODY, FAINTEST_HEAD, LEAST_CLAIM = 0.2, 0.1, 0.18
# A head's height as a share of its body's length, and the share of the body above it, between which doubt sets in.
HEAD_SHARES, HEAD_DEPTHS = (0.05, 0.09), (0.25, 0.5)
# The log-odds that a box is a person, as `training.scores` fits them: a constant, and weights for the net's own
# log-odds, the logarithm of the box's size, its head's score, and the square of its share inside a likelier box.
ODDS_WEIGHTS = (-1.2, 1.9, 0.73, 2.87, -0.44)
USUAL_SIZE, AMPLE_SIZE = 64, 160
SAME_BODY, VOTING = 0.5, 0.6  # IoU at which two boxes are one body, and at which a cell has a say in its box.


@dataclass(frozen=True, eq=False)
class View:
    """A box in the working picture, and the size in pixels at which the net sees it."""

    box: np.ndarray
    size: tuple[int, int]


@dataclass(frozen=True, eq=False)
class Detection:
    """`score` is the chance that it is a person. `claim` says how well each cell of the view points to this box."""

    box: np.ndarray
    score: float
    claim: np.ndarray
    head: np.ndarray | None
    head_score: float
    cues: tuple[float, ...]
    """What `ODDS_WEIGHTS` weigh."""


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
    bodies, origins, inside = _bodies(pointed, chances[0], _peaks(chances[0].reshape(grid), FAINTEST_BODY))
    claims = overlaps(bodies, pointed)
    peaks = _peaks(chances[1].reshape(grid), FAINTEST_HEAD)
    heads = around(points[peaks] + cells[6:8, peaks].T * step, np.exp(cells[8:, peaks].T.clip(max=6)) * step)
    sizes = np.log(np.minimum((extent(bodies) / step).max(axis=1) * CELL, AMPLE_SIZE) / USUAL_SIZE)
    on_heads = claims[:, peaks] * _plausible(bodies, heads)
    fits = (
        chances[1, peaks] * on_heads * (on_heads / on_heads.max(axis=0, initial=1e-6)) ** 2 * (on_heads > LEAST_CLAIM)
    )
    detections, apart = [], overlaps(heads, heads) <= 0.4
    for index, box in enumerate(bodies):
        head, head_score = None, 0.0
        if fits[index].any():
            best = int(fits[index].argmax())
            head, head_score = heads[best], float(chances[1, peaks[best]])
            fits *= apart[best]
        cues = 1.0, cells[0, origins[index]], sizes[index], head_score, inside[index] ** 2
        score = float(expit(np.dot(ODDS_WEIGHTS, cues)))
        detections.append(Detection(box, score, claims[index].reshape(grid), head, head_score, cues))
    return Sighting(view, outputs[1][0, 0], detections)


def _plausible(bodies: np.ndarray, heads: np.ndarray) -> np.ndarray:
    """From 0 to 1, for each body and head: whether the head is large enough, and high enough on an upright body."""
    width, height = extent(bodies).T[..., None]
    size = np.interp(extent(heads)[:, 1] / np.maximum(width, height), HEAD_SHARES, (0, 1))
    place = np.interp(((heads[:, 1] - bodies[:, 1:2]) / height) * (height > width), HEAD_DEPTHS, (1, 0.3))
    return size * place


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


def _bodies(pointed: np.ndarray, chances: np.ndarray, peaks: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each peak that repeats no higher one: the mean box of the cells that agree with it, its own cell, and the
    largest share of that box which lies inside a higher one.
    """
    voters = chances > FAINTEST_BODY / 2
    votes = (overlaps(pointed[peaks], pointed[voters]) > VOTING) * chances[voters] ** 2
    boxes = votes @ pointed[voters] / (votes.sum(axis=1, keepdims=True) + 1e-12)
    shared, areas = overlaps(boxes, boxes), extent(boxes).prod(axis=1)
    inside = shared / (1 + shared) * (areas + areas[:, None]) / (areas[:, None] + 1e-6)
    kept: list[int] = []
    for index in range(len(peaks)):
        if areas[index] > 0 and not (shared[index, kept] > SAME_BODY).any():
            kept.append(index)
    return boxes[kept], peaks[kept], np.tril(inside[np.ix_(kept, kept)], -1).max(axis=1, initial=0)
