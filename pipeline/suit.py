"""Labels a colour suit's segments on the people of every frame."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from ..config.suit import TORSO
from .scene import Person
from .segments import label_body, measure
from .sizes import resized
from .suit_colours import BARE, STRAY, SuitColours, better_gain

MOST_PIXELS, SAMPLES = 24_000, 300  # Of one body.
FIRST_STEPS, LATER_STEPS = (0.16, 0.16, 0.16, 0.08, 0.08, 0.08, 0.03, 0.03), (0.03,)
MARGIN, ROOM_DISTANCE = 6, 36
LEAST_SEGMENTS, LEAST_CLOTH, CLOTH = 3, 0.45, 10 * STRAY


class SuitLabeller:
    """It follows the light on each wearer, so one calibration serves in other rooms."""

    def __init__(self, folder: Path) -> None:
        self._colours = SuitColours.load(folder)
        self._gains: dict[int, np.ndarray] = {}

    def __call__(
        self, image: np.ndarray, bodies: np.ndarray, people: Sequence[Person]
    ) -> tuple[tuple[Person, ...], np.ndarray]:
        """The people with their segments, and each pixel's place in `SEGMENTS` from 1. `bodies` is a scene's labels."""
        zoom = np.divide(image.shape[1::-1], bodies.shape[::-1])
        image, labels = resized(image, bodies.shape[::-1]), np.zeros(bodies.shape, np.uint8)
        before, self._gains, found = self._gains, {}, list(people)
        for index, person in enumerate(people):
            body = bodies == index + 1
            x, y, width, height = cv2.boundingRect(body.view(np.uint8))
            left, top, step = (
                max(x - MARGIN, 0),
                max(y - MARGIN, 0),
                int(np.sqrt(np.count_nonzero(body) / MOST_PIXELS)) + 1,
            )
            part = np.s_[top : y + height + MARGIN, left : x + width + MARGIN]
            crop, mask = image[part][::step, ::step], body[part][::step, ::step]
            gain = self._gain(crop, mask, before.get(person.id))
            if gain is None:
                continue
            mask = _worn(crop, mask)
            rows, columns = np.ogrid[: mask.shape[0], : mask.shape[1]]
            zones = _zones(person, (left + step * columns + 0.5) * zoom[0], (top + step * rows + 0.5) * zoom[1])
            own = label_body(
                self._colours.densities(crop.reshape(-1, 3).compress(mask.ravel(), axis=0), gain), mask, *zones
            )
            segments = measure(own, (left / step, top / step), tuple(zoom * step))
            if sum(segment.name != "head" for segment in segments) >= LEAST_SEGMENTS:
                labels[part] += cv2.resize(own, body[part].shape[::-1], interpolation=cv2.INTER_NEAREST) * body[part]
                self._gains[person.id], found[index] = gain, replace(person, segments=segments)
        labels.flags.writeable = False
        return tuple(found), labels

    def _gain(self, crop: np.ndarray, mask: np.ndarray, before: np.ndarray | None) -> np.ndarray | None:
        """The BGR factors that undo the change of light since calibration, or None for someone in other clothes."""
        every = int(np.sqrt(np.count_nonzero(mask) / SAMPLES)) + 1
        few, gain = crop[::every, ::every][mask[::every, ::every]], np.ones(3) if before is None else before
        for step in FIRST_STEPS if before is None else LATER_STEPS:
            gain = better_gain(gain, step, partial(self._colours.likelihood, few))
        cloth = self._colours.densities(few, gain)[:, TORSO:BARE].max(axis=1) > CLOTH
        return gain if cloth.sum() > LEAST_CLOTH * len(few) else None


def _zones(person: Person, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where the head with its neck and hair can be, and where bare feet can."""
    feet = (y > person.box[1] + 0.75 * person.box[3]).repeat(x.size, axis=1)
    left, top, width, height = person.head_box or (0, 0, 0, 0)
    return (abs(x - left - width / 2) < 0.8 * width) & (abs(y - top - 0.7 * height) < height), feet


def _worn(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The mask without the pixels along its outline that have the colour of the room just outside."""
    outside, window = (~mask).view(np.uint8), (2 * MARGIN + 1,) * 2
    rim = np.nonzero(cv2.dilate(outside, np.ones((5, 5), np.uint8)).view(bool) & mask)
    counts = cv2.boxFilter(outside, cv2.CV_32F, window, normalize=False)[rim]
    sums = cv2.boxFilter(cv2.copyTo(image, outside), cv2.CV_32F, window, normalize=False)[rim]
    worn = mask.copy()
    worn[rim] = np.linalg.norm(sums / counts[:, None] - image[rim], axis=1) > ROOM_DISTANCE
    return worn
