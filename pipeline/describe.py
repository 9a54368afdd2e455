"""From tracks in the working picture to the people of a scene: boxes, ellipses, positions and targets."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ..calibration import Camera
from ..config import Settings
from .attention import COLUMNS, UNKNOWN, targets
from .boxes import centre
from .ellipse import fit_ellipse
from .scene import Box, Ellipse, Person
from .track import Track

HEAD_SIZE_SPREAD, HEAD_ERROR_PX = 0.07, 1.2  # How heads differ, and how well their height is measured.


def describe(tracks: list[Track], owners: np.ndarray, camera: Camera, settings: Settings) -> tuple[Person, ...]:
    people = [_person(track, owners, camera, settings.head.height) for track in tracks]
    heads = np.full((len(people), len(COLUMNS)), np.nan)
    for row, person in zip(heads, people, strict=True):
        if person.position and person.head_box:
            row[:] = (
                *person.position,
                person.range_error,
                person.yaw,
                person.pitch,
                person.uncertainty,
                person.head_box[3],
            )
    found = zip(people, targets([person.id for person in people], heads, settings.attention), strict=True)
    return tuple(p if t == UNKNOWN else replace(p, target=t, target_probability=round(c, 3)) for p, (t, c) in found)


def _person(track: Track, owners: np.ndarray, camera: Camera, head_height_m: float) -> Person:
    """Values are rounded far below their error, so that they print and store well."""
    assert track.id is not None
    head, across, down = track.head, camera.width / owners.shape[1], camera.height / owners.shape[0]

    def box(corners: np.ndarray) -> Box:
        left, top, right, bottom = corners.tolist()
        left, right = (min(max(x * across, 0.0), camera.width) for x in (left, right))
        top, bottom = (min(max(y * down, 0.0), camera.height) for y in (top, bottom))
        return round(left, 1), round(top, 1), round(right - left, 1), round(bottom - top, 1)

    if head.box is None or not head.found:
        return Person(track.id, box(track.box), round(float(track.score), 3))
    x, y, radius_x, radius_y, support = fit_ellipse(owners, track.key, head.box)
    ray = camera.unproject(centre(head.box)[None] * (across, down))[0].tolist()
    height_px = head.height * down
    depth = camera.fy * head_height_m * math.hypot(1, ray[1]) / height_px  # A ball looks taller off the axis.
    return Person(
        track.id,
        box(track.box),
        round(float(track.score), 3),
        box(head.box),
        Ellipse(*(round(value, 2) for value in (x * across, y * down, radius_x * across, radius_y * down, support))),
        round(head.yaw, 1),
        round(head.pitch, 1),
        round(head.uncertainty, 1),
        (round(ray[0] * depth, 3), round(ray[1] * depth, 3), round(depth, 3)),
        round(depth * math.hypot(*ray) * math.hypot(HEAD_SIZE_SPREAD, HEAD_ERROR_PX / height_px), 3),
        "estimated",
    )
