"""Where named targets are, and who is inside a region to ignore."""

import numpy as np

from ..calibration import Camera
from ..calibration.floor import Floor
from ..config import Settings
from ..config.places import NamedTarget

MOST_PIECES, INSIDE_SHARE = 4, 0.8


def centre_of(target: NamedTarget, settings: Settings, camera: Camera) -> np.ndarray | None:
    """In the camera's frame. A drawn target with no distance has none."""
    if target.room:
        right, forward, up = target.room
        axes = np.array(Floor(settings.camera.tilt or 0.0, 0.0, None, "given").axes)
        return np.array([right, forward, up - (settings.camera.height or 0.0)]) @ axes
    if target.area:
        x, y, width, height = pixels_of(target.area, camera)
        ray = camera.unproject(np.array([[x + width / 2, y + height / 2]]))[0]
        return ray * target.distance / np.linalg.norm(ray) if target.distance else None
    return np.array(target.position)


def pixels_of(area: tuple[float, ...], camera: Camera) -> np.ndarray:
    return np.multiply(area, (camera.width, camera.height) * 2)


def distance_in(area: tuple[float, ...], depth: np.ndarray | None, camera: Camera) -> float | None:
    """The distance of what a depth map shows in that area, if it shows anything."""
    x, y, width, height = pixels_of(area, camera)
    if depth is None or not np.isfinite(part := depth[int(y) : int(y + height) + 1, int(x) : int(x + width) + 1]).any():
        return None
    ray = camera.unproject(np.array([[x + width / 2, y + height / 2]]))[0]
    return round(float(np.nanmedian(part) * np.linalg.norm(ray)), 2)


def pieces(settings: Settings, camera: Camera) -> np.ndarray:
    """The targets as balls, several for a long area: x, y, z, radius, whether it is placed, and its target's index.

    One that is not placed is given at z = 1.
    """
    rows = []
    for index, target in enumerate(settings.targets):
        centre = centre_of(target, settings, camera)
        if centre is not None and not target.area:
            rows.append([*centre, target.radius, 1, index])
        elif target.area:
            corner, size = pixels_of(target.area, camera).reshape(2, 2)
            counts = np.clip(np.round(size / size.min()), 1, MOST_PIECES).astype(int)
            middles = corner + (np.indices(counts).reshape(2, -1).T + 0.5) * size / counts
            z = 1.0 if centre is None else centre[2]
            radius = np.sqrt((size / counts / (camera.fx, camera.fy)).prod()) / 2 * z
            rows += [[*ray * z, radius, centre is not None, index] for ray in camera.unproject(middles)]
    return np.array(rows, float).reshape(-1, 6)


def ignored(boxes: np.ndarray, settings: Settings, camera: Camera) -> np.ndarray:
    """Which bodies' boxes lie within a region to ignore. Someone who passes in front of it sticks out, and stays."""
    inside = np.zeros(len(boxes), bool)
    for region in settings.ignore:
        corner, size = pixels_of(region.area, camera).reshape(2, 2)
        shared = np.minimum(boxes[:, :2] + boxes[:, 2:], corner + size) - np.maximum(boxes[:, :2], corner)
        inside |= shared.clip(min=0).prod(axis=1) > INSIDE_SHARE * boxes[:, 2:].prod(axis=1)
    return inside
