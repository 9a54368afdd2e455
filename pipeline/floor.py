"""Keeps one source's floor up to date, from the settings, depth or upright people."""

import math
from collections.abc import Sequence

import numpy as np

from ..calibration import Camera
from ..calibration.floor import Floor, floor_from_people, floor_from_points, standing
from ..capture import Frame
from ..config import Settings
from .scene import Person

WATCH_S, SEARCH_S, CHECK_S = 0.25, 2.0, 20.0
SAMPLED_POINTS, MOST_PEOPLE, MOST_PLACES = 2000, 20, 30
UPRIGHT_HEADS, UPRIGHT_ASPECT = (5.3, 8.5), 2.0  # A whole standing body's height, in heads and in its own widths.


class FloorFinder:
    def __init__(self, settings: Settings) -> None:
        self._tilt, self._height, self._stature = settings.camera.tilt, settings.camera.height, settings.head.stature
        self._floor = None if self._tilt is None else Floor(self._tilt, 0.0, self._height, "given")
        self._places: dict[int, dict[tuple[int, int], list[float]]] = {}
        self._watched = self._searched = -math.inf

    def by_stature(self, person: Person, camera: Camera) -> float | None:
        """The z of the head of someone who stands, if they are of usual stature. It needs the camera's tilt."""
        if self._floor is None or person.position is None or not (ends := upright_ends(person, camera)):
            return None
        tall, far = standing(ends[0], ends[1], person.position[2], math.radians(self._floor.tilt))
        return float(far / tall * self._stature)

    def update(self, frame: Frame, people: Sequence[Person], *, upset: bool) -> Floor | None:
        """`upset` says that the camera may have moved. The last floor stands until another is found."""
        if upset:
            self._places.clear()
        if frame.time - self._watched < WATCH_S or None not in (self._tilt, self._height):
            return self._floor
        self._watched, from_depth = frame.time, self._floor is not None and self._floor.kind == "depth"
        if frame.depth is not None and frame.time - self._searched >= (CHECK_S if from_depth else SEARCH_S):
            self._searched = frame.time
            heads = np.array([p.position for p in people if p.position_kind == "measured"]).reshape(-1, 3)
            if self._tilt is None and (found := floor_from_points(_points(frame, frame.depth), heads)):
                self._floor, from_depth = Floor(found.tilt, found.roll, self._height or found.height, found.kind), True
        if not from_depth and sum(self._note(frame, person) for person in people):
            places = [np.array(list(own.values())) for own in self._places.values()]
            self._floor = floor_from_people(places, self._stature, self._tilt, self._height) or self._floor
        return self._floor

    def _note(self, frame: Frame, person: Person) -> bool:
        """Keep where someone stands whole and upright. Returns whether the place is new."""
        (x, y, width, height), camera = person.box, frame.camera
        if not (person.position and person.range_error and (ends := upright_ends(person, camera))):
            return False
        own = self._places[person.id] = self._places.pop(person.id, {})
        if len(self._places) > MOST_PEOPLE:
            del self._places[next(iter(self._places))]
        cell = int(8 * (x + width / 2) / camera.width), int(30 * (y + height) / camera.height)
        if cell in own or len(own) >= MOST_PLACES:
            return False
        own[cell] = [*ends, person.position[2], person.range_error / math.hypot(*person.position)]
        return True


def upright_ends(person: Person, camera: Camera) -> list[float] | None:
    """y / z of the top of the head and of the toes, if the person stands upright and is wholly in the picture."""
    x, y, width, height = person.box
    whole = min(x, y, camera.width - x - width, camera.height - y - height) > 0.01 * camera.height
    heads = height / person.head_box[3] if person.head_box and person.head_box[3] else 0
    if whole and person.score > 0.7 and UPRIGHT_HEADS[0] < heads < UPRIGHT_HEADS[1] and height > UPRIGHT_ASPECT * width:
        return camera.unproject(np.array([[x + width / 2, y], [x + width / 2, y + height]]))[:, 1].tolist()
    return None


def _points(frame: Frame, depth: np.ndarray) -> np.ndarray:
    step = max(round(math.sqrt(depth.size / SAMPLED_POINTS)), 1)
    pixels = np.mgrid[: depth.shape[1] : step, : depth.shape[0] : step].T
    rays = frame.camera.unproject(pixels.reshape(-1, 2) + 0.5).reshape(*pixels.shape[:2], 3)
    return rays * depth[::step, ::step, None]
