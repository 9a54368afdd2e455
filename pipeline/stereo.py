"""Depth = baseline x focal length / disparity, for each person, matched under order and size (Park and Aggarwal).

The pixels of a person's head and upper body are sought along their rows of the right view by normalised correlation,
which unequal exposure does not change. The head's size bounds the search. Near people go first, and what they cover in
the right view is left out for those behind.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from ..calibration.camera import SWAPPED
from ..capture import Frame
from ..config import EyelineError
from .distance import CHEST_M, LEANING_M, SIZE_RANGE, SMALLEST_THING, SURFACE_M, Measurement, Subject
from .jit import kernel
from .rectify import LEFT, RIGHT, Rectifier
from .sizes import resized

LARGEST_HEAD_PX, SURVEY_WIDTH, SURVEY_S = 56, 800, 2.0
BODY_REACH, BODY_LENGTH = 0.95, 2.7  # To each side of the head's centre and below it, in head heights.
RIM = 0.08  # Of a head's height: the outline is left out, since what lies behind it differs between the views.
LEAST_MATCH, LEAST_PIXELS, LEAST_SEEN = 0.6, 24, 0.3
SAME_SIZE = 1.15  # People whose heads differ by less keep their left-right order in both views.


@dataclass(frozen=True, eq=False)
class _Match:
    """Where a person is in the right view. Lengths are rectified."""

    x: float
    disparity: float
    by_size: float
    origin: tuple[float, float]
    step: float
    parts: np.ndarray


class StereoGauge:
    def __init__(self) -> None:
        self._rectifier: Rectifier | None = None
        self._survey_due, self._drop = -math.inf, 0.0

    def __call__(self, frame: Frame, subjects: list[Subject], owners: np.ndarray) -> list[Measurement | None]:
        assert frame.rig is not None and frame.right is not None
        if self._rectifier is None or self._rectifier.rig != frame.rig:
            self._rectifier, self._survey_due = Rectifier(frame.rig), -math.inf
        if not subjects and frame.time < self._survey_due:
            return []
        levels = [[cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) for image in (frame.image, frame.right)]]
        if frame.time >= self._survey_due:
            self._survey(self._rectifier, levels[0], frame.time)
        matches: list[_Match] = []
        results = {
            s: _measure(self._rectifier, s, levels, owners, self._drop, matches)
            for s in sorted(subjects, key=lambda s: s.by_size)
        }
        return [results[subject] for subject in subjects]

    def _survey(self, rectifier: Rectifier, greys: list[np.ndarray], time: float) -> None:
        width = min(greys[LEFT].shape[1], SURVEY_WIDTH)
        size = width, max(round(greys[LEFT].shape[0] * width / greys[LEFT].shape[1]), 1)
        verdict, self._drop = rectifier.survey(*(resized(grey, size) for grey in greys)) or (None, 0.0)
        self._survey_due = math.inf if verdict else time + SURVEY_S
        if verdict == "swapped":
            raise EyelineError(SWAPPED)
        if verdict == "misfit":
            raise EyelineError(
                "the rows of the two views do not line up: the rig needs a (new) `eyeline calibrate stereo`"
            )


def _measure(
    rectifier: Rectifier,
    subject: Subject,
    levels: list[list[np.ndarray]],
    owners: np.ndarray,
    drop: float,
    matches: list[_Match],
) -> Measurement | None:
    """Adds to `matches` and, when a large head needs a smaller picture, to `levels`."""
    rig, tall = rectifier.rig, subject.box[3] - subject.box[1]
    level = max(math.ceil(math.log2(max(tall, 1) / LARGEST_HEAD_PX)), 0)
    while len(levels) <= level:
        levels.append([resized(grey, (max(grey.shape[1] // 2, 1), max(grey.shape[0] // 2, 1))) for grey in levels[-1]])
    greys = levels[level]
    cameras = [camera.scaled(*grey.shape[::-1]) for camera, grey in zip(rectifier.cameras, greys, strict=True)]
    step, turned = 1 / cameras[LEFT].fx, rectifier.turns[LEFT] @ subject.ray
    middle = (subject.box[:2] + subject.box[2:]) / 2
    corners = rectifier.points(
        LEFT, middle + tall * np.array([(x * BODY_REACH, y) for x in (-1, 1) for y in (-0.6, BODY_LENGTH)])
    )
    origin, extent = corners.min(axis=0), np.ptp(corners, axis=0) / step
    width, height = np.clip(extent, 1, 8 * LARGEST_HEAD_PX).astype(int).tolist()
    grid = rectifier.grid(LEFT, cameras[LEFT], tuple(origin), step, (width, height))
    parts = _parts(grid, greys[LEFT].shape, owners, subject.key, subject.box / (rig.left.width / cameras[LEFT].width))
    rim = max(round(RIM * tall / 2**level), 1)
    parts *= cv2.erode(np.minimum(parts, 1), np.ones((1, 2 * rim + 1), np.uint8))
    x, product = turned[0] / turned[2], rig.baseline_m / turned[2]  # The latter is z times disparity.
    least, most = (product / subject.by_size / size for size in (SIZE_RANGE[1], SMALLEST_THING))
    for other in matches:
        if subject.by_size < SAME_SIZE * other.by_size:
            passing = x - other.x + other.disparity
            least, most = (least, min(most, passing)) if x > other.x else (max(least, passing), most)
    first, last = math.floor(least / step) - 1, math.ceil(most / step) + 1
    if not 2 <= last - first <= 2 * cameras[RIGHT].width:
        return None
    start = origin[0] - last * step, origin[1]
    strip = rectifier.grid(RIGHT, cameras[RIGHT], (start[0], start[1] + drop), step, (width + last - first, height))
    rows, columns = greys[RIGHT].shape
    visible = (strip[0] >= 0) & (strip[0] <= columns - 1) & (strip[1] >= 0) & (strip[1] <= rows - 1)
    for other in matches:
        _cover(visible, start, step, other.parts, other.origin, other.step)
    own, theirs = (
        cv2.remap(grey, where[0], where[1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        for grey, where in zip(greys, (grid, strip), strict=True)
    )
    scores, counts = _correlations(own, parts, theirs, visible)
    disparities = (last - np.arange(scores.shape[1])) * step
    found = _peak(scores, counts, disparities, product, subject.by_size)
    if found is None:
        return None
    total = weighted = 0.0
    for (disparity, spread), behind, loose in zip(found, (SURFACE_M, CHEST_M), (0.02, LEANING_M), strict=True):
        if disparity > 0:
            z = product / disparity
            weight = 1 / ((z * spread / disparity) ** 2 + loose**2)
            total, weighted = total + weight, weighted + weight * (z + behind / math.hypot(*subject.ray))
    if not total:
        return None
    shift = max(disparity for disparity, _ in found)
    matches.append(_Match(x, shift, subject.by_size, (origin[0] - shift, origin[1]), step, parts))
    return Measurement(weighted / total, total**-0.5)


def _peak(
    scores: np.ndarray, counts: np.ndarray, disparities: np.ndarray, product: float, by_size: float
) -> list[tuple[float, float]] | None:
    """The sub-pixel disparity and its error, for the head and for the body. It is 0 for a part that fails."""
    weights, step = np.sqrt(counts), disparities[0] - disparities[1]
    oddness = np.log(np.maximum(disparities, 1e-9) * by_size / product) ** 2
    both = (scores * weights).sum(axis=0) / np.maximum(weights.sum(axis=0), 0.75 * weights.sum(axis=0).max() + 1e-9)
    best = int((both - np.minimum(0.4 * oddness, 0.12)).argmax())
    if both[best] < 0.85 * LEAST_MATCH:
        return None
    reach = 1 + min(int(2 * LEANING_M * disparities[best] ** 2 / product / step), len(both))
    found = []
    for row, count in zip(scores, counts, strict=True):
        low = max(best - reach, 0)
        top = low + int(row[low : best + reach + 1].argmax())
        before, score, after = row[top - 1 : top + 2].tolist() if 0 < top < len(row) - 1 else (0, 0, 0)
        bend = 2 * score - before - after
        if score < max(LEAST_MATCH, before, after) or bend <= 0 or not count[top - 1 : top + 2].all():
            found.append((0.0, 0.0))
        else:
            spread = math.hypot(math.sqrt(16 * max(1 - score, 0) / bend / count[top]), 0.05)
            found.append((disparities[top] - step * (after - before) / (2 * bend), step * spread))
    return found


@kernel
def _parts(grid: np.ndarray, shape: tuple[int, int], owners: np.ndarray, key: int, head: np.ndarray) -> np.ndarray:
    """For each point of the grid: 1 on the person's head, 2 on the body, and otherwise 0."""
    parts: np.ndarray = np.zeros(grid.shape[1:], np.uint8)
    across, down = owners.shape[1] / shape[1], owners.shape[0] / shape[0]
    for row in range(parts.shape[0]):
        for column in range(parts.shape[1]):
            x, y = grid[0, row, column] + 0.5, grid[1, row, column] + 0.5
            if 0 <= x < shape[1] and 0 <= y < shape[0] and owners[int(y * down), int(x * across)] == key:
                parts[row, column] = 2 if y > head[3] else head[0] <= x <= head[2]
    return parts


@kernel
def _cover(
    visible: np.ndarray,
    start: tuple[float, float],
    step: float,
    parts: np.ndarray,
    origin: tuple[float, float],
    pitch: float,
) -> None:
    """Clear what lies behind `parts`. Their last row stands for the rest of the body."""
    left = (origin[0] - start[0]) / step
    first, last = max(int(left), 0), min(int(left + parts.shape[1] * pitch / step) + 1, visible.shape[1])
    for row in range(visible.shape[0]):
        y = min(round((start[1] + row * step - origin[1]) / pitch), parts.shape[0] - 1)
        for column in range(first, last if y >= 0 else 0):
            x = round((column - left) * step / pitch)
            if 0 <= x < parts.shape[1] and parts[y, x]:
                visible[row, column] = False


@kernel
def _correlations(
    own: np.ndarray, parts: np.ndarray, theirs: np.ndarray, visible: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For the head and the body at each shift: the correlation over the pixels seen in both views, and their number."""
    shifts = theirs.shape[1] - own.shape[1] + 1
    sums, totals = np.zeros((2, 6, shifts), np.float32), np.zeros(2)
    seen, values = np.empty((2, theirs.shape[1]), np.float32)
    for y in range(own.shape[0]):
        if parts.shape[0] > 80 and y % 2:
            continue
        for x in range(theirs.shape[1]):
            seen[x] = visible[y, x]
            values[x] = seen[x] * (np.float32(theirs[y, x]) - np.float32(100))
        for x in range(own.shape[1]):
            if parts[y, x]:
                part, a = 0 if parts[y, x] == 1 else 1, np.float32(own[y, x]) - np.float32(100)
                totals[part] += 1
                n, sa, sb, saa, sbb, sab = (
                    sums[part, 0],
                    sums[part, 1],
                    sums[part, 2],
                    sums[part, 3],
                    sums[part, 4],
                    sums[part, 5],
                )
                on, b = seen[x:], values[x:]
                for s in range(shifts):
                    n[s] += on[s]
                    sa[s] += on[s] * a
                    saa[s] += on[s] * a * a
                for s in range(shifts):
                    sb[s] += b[s]
                    sbb[s] += b[s] * b[s]
                    sab[s] += a * b[s]
    scores, counts = np.zeros((2, shifts)), np.zeros((2, shifts))
    for part in range(2):
        for s in range(shifts):
            count = float(sums[part, 0, s])
            if count >= max(LEAST_PIXELS, LEAST_SEEN * totals[part]):
                mean_a, mean_b = sums[part, 1, s] / count, sums[part, 2, s] / count
                spreads = (sums[part, 3, s] / count - mean_a**2 + 1) * (sums[part, 4, s] / count - mean_b**2 + 1)
                scores[part, s], counts[part, s] = (
                    (sums[part, 5, s] / count - mean_a * mean_b) / math.sqrt(spreads),
                    count,
                )
    return scores, counts
