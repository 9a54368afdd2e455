"""The overlay's layers for the pose and the contour segments."""

from typing import TYPE_CHECKING

import cv2
import numpy as np

from ..boxes import extent
from ..pens import INK, SHIFT, Colour, line_unit
from .outline import find_outline
from .parts import corners_of
from .segments import SHAPE, find_segments

if TYPE_CHECKING:
    from ..scene import Person, Scene

SHOWN = (0.7, 0.8, 0.87, 0.94)  # Quantiles of a person's contour pixels, one for each shade.


def paint_pose(image: np.ndarray, scene: Scene, person: Person, colour: Colour) -> None:
    zoom = image.shape[1] / scene.camera.width
    corners = [part.corners * zoom for part in scene.parts(person) or () if part.visible]
    _lines(image, corners, INK, 2.6)
    _lines(image, corners, colour, 1.2)


def paint_contours(image: np.ndarray, scene: Scene, person: Person, colour: Colour) -> None:
    """The outline in the person's colour, and over it the likely segments, yellower the likelier they are."""
    found, zoom = (
        find_segments(scene.image, corners_of(person.box), scene.settings.cut.contour_norm),
        image.shape[1] / scene.camera.width,
    )
    _lines(image, [find_outline(found, corners_of(person.head_box) if person.head_box else None) * zoom], colour, 2)
    step = extent(found.region) / SHAPE[::-1]
    levels = np.quantile(np.append(found.likelihood.take(found.contours.pixels), 0), SHOWN)
    for shade, level in enumerate(levels, 1):
        likely = (found.likelihood > level).view(np.uint8)
        paths = cv2.findContours(likely, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
        points = [(found.region[:2] + (path[:, 0] + 0.5) * step) * zoom for path in paths]
        _lines(image, points, (40, 255 * shade // len(SHOWN), 255), 0.8)


def _lines(image: np.ndarray, paths: list[np.ndarray], colour: Colour, width: float) -> None:
    fixed = [np.rint((path - 0.5) * (1 << SHIFT)).astype(np.int32) for path in paths]
    thickness = max(round(width * line_unit(*image.shape[1::-1])), 1)
    cv2.polylines(image, fixed, True, colour, thickness, cv2.LINE_AA, SHIFT)


PAINTERS = {"contours": paint_contours, "pose": paint_pose}
