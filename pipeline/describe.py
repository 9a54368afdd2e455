"""From tracks in the working picture to the people of a scene: boxes, ellipses, positions and targets."""

from dataclasses import replace

import numpy as np

from ..calibration import Camera
from ..config.settings import AttentionSettings
from .attention import COLUMNS, UNKNOWN, targets
from .ellipse import fit_ellipse
from .jit import kernel
from .locate import Location
from .scene import Box, Ellipse, Person
from .track import Track


def describe(
    tracks: list[Track],
    locations: dict[Track, Location],
    owners: np.ndarray,
    camera: Camera,
    settings: AttentionSettings,
) -> tuple[Person, ...]:
    people = [_person(track, locations.get(track), owners, camera) for track in tracks]
    heads = np.full((len(people), len(COLUMNS)), np.nan)
    for row, p in zip(heads, people, strict=True):
        if p.position and p.head_box:
            row[:] = *p.position, p.range_error, p.yaw, p.pitch, p.uncertainty, p.head_box[3]
    found = zip(people, targets([person.id for person in people], heads, settings), strict=True)
    return tuple(p if t == UNKNOWN else replace(p, target=t, target_probability=round(c, 3)) for p, (t, c) in found)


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
    places, key, place = np.zeros(owners.shape, np.uint16), 0, 0
    for y in range(owners.shape[0]):
        for x in range(owners.shape[1]):
            if owners[y, x] != key:
                key, place = owners[y, x], 0
                for index in range(len(keys) if key else 0):
                    place = index + 1 if keys[index] == key else place
            places[y, x] = place
    return places
