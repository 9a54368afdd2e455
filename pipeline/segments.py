"""The segments of a colour suit in one picture: their pixels, centres and axes."""

import cmath
import math
from typing import NamedTuple

import cv2
import numpy as np

from ..config.suit import FOREARMS, HEAD, LEGS, SEGMENTS, TORSO, UPPER_ARMS
from .jit import kernel
from .suit_colours import BARE, STRAY

type Point = tuple[float, float]
NONE, UNSURE = BARE + 1, BARE + 2
# Each segment hangs on the start (0) or the end (1) of one before it. The torso starts toward the head.
JOINTS = {TORSO: (HEAD, 0), HEAD: (TORSO, 0)} | dict.fromkeys(UPPER_ARMS, (TORSO, 0)) | dict.fromkeys(LEGS, (TORSO, 1))
JOINTS |= {forearm: (upper_arm, 1) for forearm, upper_arm in zip(FOREARMS, UPPER_ARMS, strict=True)}
SCRAP, LEAST_PIXELS, LEAN = 0.08, 12, 0.1


class Segment(NamedTuple):
    """Part of a suit, in pixels. The axis runs through the centre, from `start` to `end`.

    It starts at the neck, shoulder, elbow or hip. All describe what is in view: a hidden part does not count.
    """

    name: str
    x: float
    y: float
    start_x: float
    start_y: float
    end_x: float
    end_y: float
    area: float


def label_body(densities: np.ndarray, mask: np.ndarray, head: np.ndarray, feet: np.ndarray) -> np.ndarray:
    """Each pixel's place in `SEGMENTS`, from 1, or 0. `densities` has a row for each pixel of the mask.

    The head is only where `head` is true, and takes any colour there that is not the suit's. Bare skin is only in
    `feet`.
    """
    mask = np.ascontiguousarray(mask)
    chances, labels = _chances(densities, mask, head, feet)
    # A pixel leans toward its neighbours' choice, which settles dots. Then it leans toward the solid parts near it,
    # which settles edges, where two colours may blur into a third.
    reach = round(math.sqrt(len(chances)) / 40)
    labels = _lean(chances, mask, _solid(_lean(chances, mask, labels, reach)), reach + 2)
    return (labels + 1) * (labels < BARE)


@kernel
def _chances(
    densities: np.ndarray, mask: np.ndarray, head: np.ndarray, feet: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A row of chances for each pixel of the mask, none under `LEAN`, and the likeliest label by colour alone."""
    chances, labels, row = np.empty((len(densities), UNSURE), np.float32), np.full(mask.shape, UNSURE, np.uint8), 0
    for y in range(mask.shape[0]):
        for x in range(mask.shape[1]):
            if mask[y, x]:
                own = chances[row]
                for index in range(NONE):
                    own[index] = densities[row, index]
                own[HEAD], own[BARE], own[NONE] = (own[HEAD] + 2 * STRAY) * head[y, x], own[BARE] * feet[y, x], STRAY
                if head[y, x]:
                    own[LEGS[0]] = own[LEGS[1]] = 0
                labels[y, x], share = own.argmax(), 1 / own.sum()
                for index in range(UNSURE):
                    own[index] = own[index] * share + LEAN
                row += 1
    return chances, labels


def _solid(labels: np.ndarray) -> np.ndarray:
    """The labels of parts that are not thin, nor scraps beside the largest of their kind. The rest is `UNSURE`."""
    square = np.ones((3, 3), np.uint8)
    cores = cv2.erode(labels, square) == cv2.dilate(labels, square)
    cores &= (labels != NONE) | (cv2.erode(cores.view(np.uint8), square) > 0)
    count, parts, stats, _ = cv2.connectedComponentsWithStats(cores.view(np.uint8), connectivity=4)
    kinds, largest, areas = np.full(count, UNSURE, np.uint8), np.zeros(UNSURE + 1), stats[:, cv2.CC_STAT_AREA]
    kinds[parts[cores]] = labels[cores]
    np.maximum.at(largest, kinds, areas)
    kinds[(areas < np.maximum(SCRAP * largest[kinds], LEAST_PIXELS / 2)) & (kinds != NONE)] = UNSURE
    return cv2.erode(kinds[parts], square)


@kernel
def _lean(chances: np.ndarray, mask: np.ndarray, labels: np.ndarray, reach: int) -> np.ndarray:
    """For each pixel of the mask, the best product of its own chance and of the votes within reach."""
    height, width = mask.shape
    chosen, row = np.full((height, width), UNSURE, np.uint8), 0
    columns, votes = np.zeros((width, UNSURE + 1), np.int32), np.zeros(UNSURE + 1, np.int32)
    for y in range(-reach, height):
        for x in range(width):
            if y + reach < height:
                columns[x, labels[y + reach, x]] += 1
            if y > reach:
                columns[x, labels[y - reach - 1, x]] -= 1
        votes[:] = 0
        for x in range(-reach, width if y >= 0 else -reach):
            for index in range(UNSURE):
                votes[index] += columns[x + reach, index] if x + reach < width else 0
                votes[index] -= columns[x - reach - 1, index] if x > reach else 0
            if x >= 0 and mask[y, x]:
                chosen[y, x], best = NONE, 0.0
                for index in range(UNSURE):
                    score = chances[row, index] * votes[index] * votes[index]
                    if score > best:
                        chosen[y, x], best = index, score
                row += 1
    return chosen


def measure(labels: np.ndarray, corner: Point = (0, 0), zoom: Point = (1, 1)) -> tuple[Segment, ...]:
    """The segments in labels that begin at `corner` of a picture, which `zoom` then enlarges."""
    rows = _axes(np.ascontiguousarray(labels)).tolist()
    centres = {index: complex(*row[1:3]) for index, row in enumerate(rows) if row[0] >= LEAST_PIXELS}
    ends: dict[int, list[complex]] = {}
    for index, (parent, joint) in JOINTS.items():
        if index in centres:
            _, _, _, angle, *reaches = rows[index]
            own = [centres[index] + cmath.rect(reach, angle) for reach in reaches]
            held_at = ends[parent][joint] if parent in ends else centres.get(HEAD, centres[index] - 1j)
            ends[index] = own if abs(own[0] - held_at) <= abs(own[1] - held_at) else own[::-1]
    segments = []
    for index, centre in centres.items():
        points = [
            ((p.real + 0.5 + corner[0]) * zoom[0], (p.imag + 0.5 + corner[1]) * zoom[1]) for p in (centre, *ends[index])
        ]
        values = *(value for point in points for value in point), rows[index][0] * math.prod(zoom)
        segments.append(Segment(SEGMENTS[index], *(round(float(value), 1) for value in values)))
    return tuple(segments)


@kernel
def _axes(labels: np.ndarray) -> np.ndarray:
    """For each segment: its area, centre, the angle of its longest spread, and its least and most along that."""
    sums, result = np.zeros((BARE + 1, 6)), np.zeros((BARE + 1, 6))
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            for index, term in enumerate((1, x, y, x * x, x * y, y * y)):
                sums[labels[y, x], index] += term
    for own in range(1, BARE + 1):
        _, middle_x, middle_y, xx, xy, yy = sums[own] / max(sums[own, 0], 1)
        angle = math.atan2(2 * (xy - middle_x * middle_y), xx - middle_x**2 - yy + middle_y**2) / 2
        result[own, 0], result[own, 1], result[own, 2], result[own, 3] = sums[own, 0], middle_x, middle_y, angle
    cosines, sines = np.cos(result[:, 3]), np.sin(result[:, 3])
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            if labels[y, x]:
                own = labels[y, x]
                along = (x - result[own, 1]) * cosines[own] + (y - result[own, 2]) * sines[own]
                result[own, 4], result[own, 5] = min(result[own, 4], along), max(result[own, 5], along)
    return result[1:]
