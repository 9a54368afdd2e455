"""From tracks in the working picture to the people of a scene: boxes, ellipses, positions and targets."""

from dataclasses import replace
from itertools import compress
from weakref import WeakKeyDictionary

import numpy as np

from ..calibration import Camera
from ..config import Settings
from .attention import COLUMNS, Chooser
from .ellipse import fit_ellipse
from .jit import kernel
from .locate import Location
from .places import ignored
from .rest import Rest
from .scene import Box, Ellipse, Person
from .track import Track

RUN = 64


class Describer:
    def __init__(self) -> None:
        self._rests: WeakKeyDictionary[Track, Rest] = WeakKeyDictionary()
        self._chooser: Chooser | None = None

    def __call__(
        self,
        tracks: list[Track],
        locations: dict[Track, Location],
        owners: np.ndarray,
        camera: Camera,
        settings: Settings,
        passed: float,
    ) -> dict[Track, Person]:
        """The person of each track that is outside the regions to ignore."""
        people = {track: _person(track, locations.get(track), owners, camera) for track in tracks}
        if settings.ignore and people:
            inside = ignored(np.array([person.box for person in people.values()]), settings, camera)
            people = dict(compress(people.items(), ~inside))
        heads = np.full((len(people), len(COLUMNS)), np.nan)
        for row, (track, p) in zip(heads, people.items(), strict=True):
            if p.position and p.head_box and p.yaw is not None and p.pitch is not None:
                rest = self._rests.setdefault(track, Rest()).update(p.yaw, p.pitch, passed)
                row[:] = *p.position, p.range_error, p.yaw, p.pitch, p.uncertainty, p.head_box[3], *rest
        if not (self._chooser and self._chooser.settings is settings and self._chooser.camera == camera):
            self._chooser = Chooser(settings, camera)
        found = self._chooser([person.id for person in people.values()], heads)
        for track, (target, chance), (yaw, pitch) in zip(people, found, heads[:, -2:].tolist(), strict=True):
            if people[track].position:
                probability = round(chance, 3) if chance else None
                people[track] = replace(
                    people[track], target=target, target_probability=probability, rest_yaw=yaw, rest_pitch=pitch
                )
        return people


def _person(track: Track, location: Location | None, owners: np.ndarray, camera: Camera) -> Person:
    """Values are rounded far below their error, so that they print and store well."""
    assert track.id is not None
    head, across, down = track.head, camera.width / owners.shape[1], camera.height / owners.shape[0]

    def box(corners: np.ndarray) -> Box:
        left, top, right, bottom = corners.tolist()
        left, right = (min(max(x * across, 0.0), camera.width) for x in (left, right))
        top, bottom = (min(max(y * down, 0.0), camera.height) for y in (top, bottom))
        return round(left, 1), round(top, 1), round(right - left, 1), round(bottom - top, 1)

    if head.box is None or location is None:
        return Person(track.id, box(track.box), round(float(track.score), 3))
    x, y, radius_x, radius_y, support = fit_ellipse(owners, track.key, head.box)
    return Person(
        track.id,
        box(track.box),
        round(float(track.score), 3),
        box(head.box),
        Ellipse(*(round(value, 2) for value in (x * across, y * down, radius_x * across, radius_y * down, support))),
        round(head.yaw, 1),
        round(head.pitch, 1),
        round(head.uncertainty, 1),
        location.position,
        location.range_error,
        location.kind,
    )


def labels_of(tracks: list[Track], owners: np.ndarray) -> np.ndarray:
    """For each pixel, its track's place in the list, from 1; or 0."""
    labels = _places(owners, np.array([track.key for track in tracks], np.int32))
    labels.flags.writeable = False
    return labels


@kernel
def _places(owners: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Most runs of pixels are nobody's, and vector instructions tell that at once."""
    places, key, place = np.zeros(owners.shape, np.uint16), 0, 0
    before, after = owners.ravel(), places.ravel()
    for start in range(0, len(before), RUN):
        run, owned = range(np.uint64(start), np.uint64(min(start + RUN, len(before)))), np.int32(0)
        for p in run:
            owned |= before[p]
        if not owned:
            continue
        for p in run:
            if before[p] != key:
                key, place = before[p], 0
                for index in range(len(keys) if key else 0):
                    place = index + 1 if keys[index] == key else place
            after[p] = place
    return places
