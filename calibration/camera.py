"""The pinhole camera. Its frame has x to the right, y down and z forward; the image's corner is (0, 0)."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

USUAL_FOV_DEG = 65.0  # Across the image's longer side: between a 4:3 and a 16:9 webcam.


@dataclass(frozen=True)
class Camera:
    """Image size, focal lengths and principal point, all in pixels."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float

    @classmethod
    def from_fov(cls, width: int, height: int, fov_deg: float | None = None) -> Camera:
        """A camera with that horizontal field of view, or with a usual webcam's lens."""
        span, angle = (max(width, height), USUAL_FOV_DEG) if fov_deg is None else (width, fov_deg)
        focal = span / 2 / math.tan(math.radians(angle) / 2)
        return cls(width, height, focal, focal, width / 2, height / 2)

    @property
    def fov_deg(self) -> float:
        return math.degrees(math.atan(self.cx / self.fx) + math.atan((self.width - self.cx) / self.fx))

    def unproject(self, pixels: np.ndarray) -> np.ndarray:
        """The points at z = 1 that (N, 2) pixels show."""
        points = np.ones((len(pixels), 3))
        points[:, :2] = (pixels - (self.cx, self.cy)) / (self.fx, self.fy)
        return points
