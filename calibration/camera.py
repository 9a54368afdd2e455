"""Cameras and stereo rigs. A camera's frame has x to the right, y down and z forward."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..config import EyelineError

USUAL_FOV_DEG = 65.0  # Across the image's longer side: between a 4:3 and a 16:9 webcam.
UNDISTORTING = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 1e-4)
SHAPE_TOLERANCE = 0.02
type Size = tuple[int, int]
type Vector = tuple[float, float, float]
SWAPPED = "the cameras are swapped: the view given as left is the right camera's; exchange the two"


def same_shape(first: Size, second: Size) -> bool:
    return abs(first[0] * second[1] - first[1] * second[0]) <= SHAPE_TOLERANCE * first[1] * second[0]


@dataclass(frozen=True)
class Camera:
    """Image size, focal lengths and principal point, all in pixels.

    The image's corner is (0, 0), so `cx` and `cy` are 0.5 more than OpenCV's. `distortion` holds OpenCV's coefficients:
    none, or 4, 5, 8, 12 or 14 of its usual model, or with `fisheye` the 4 of that model.
    """

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = ()
    fisheye: bool = False

    @classmethod
    def from_fov(cls, width: int, height: int, fov_deg: float | None = None) -> Camera:
        """A camera with that horizontal field of view, or with a usual webcam's lens."""
        span, angle = (max(width, height), USUAL_FOV_DEG) if fov_deg is None else (width, fov_deg)
        if not 0 < angle < 180:
            raise EyelineError(f"a field of view must be between 0 and 180 degrees, not {angle}")
        focal = span / 2 / math.tan(math.radians(angle) / 2)
        return cls(width, height, focal, focal, width / 2, height / 2)

    @property
    def matrix(self) -> np.ndarray:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]], float)

    @property
    def fov_deg(self) -> float:
        left, right = self.unproject(np.array([[0, self.cy], [self.width, self.cy]]))[:, 0]
        return math.degrees(math.atan(right) - math.atan(left))

    def opencv_lens(self) -> tuple[np.ndarray, np.ndarray]:
        """The camera matrix and the distortion, with (0, 0) at the centre of the first pixel."""
        centred = replace(self, cx=self.cx - 0.5, cy=self.cy - 0.5)
        return centred.matrix, np.array([self.distortion or (0,) * 4], float)

    def scaled(self, width: int, height: int) -> Camera:
        """The same camera, for its whole image at another size."""
        x, y = width / self.width, height / self.height
        return replace(self, width=width, height=height, fx=self.fx * x, fy=self.fy * y, cx=self.cx * x, cy=self.cy * y)

    def unproject(self, pixels: np.ndarray) -> np.ndarray:
        """The points at z = 1 that (N, 2) pixels show."""
        points = np.ones((len(pixels), 3))
        if len(pixels) and (self.fisheye or any(self.distortion)):
            undistort = cv2.fisheye.undistortPoints if self.fisheye else cv2.undistortPoints
            given = np.ascontiguousarray(pixels, float)[:, None]
            points[:, :2] = undistort(given, self.matrix, np.array(self.distortion), criteria=UNDISTORTING).reshape(
                -1, 2
            )
        else:
            points[:, :2] = (pixels - (self.cx, self.cy)) / (self.fx, self.fy)
        return points

    def project(self, points: np.ndarray) -> np.ndarray:
        """The pixels that show (N, 3) points in front of the camera."""
        if len(points) and (self.fisheye or any(self.distortion)):
            project = cv2.fisheye.projectPoints if self.fisheye else cv2.projectPoints
            given, still = np.ascontiguousarray(points, float)[:, None], np.zeros(3)
            return project(given, still, still, self.matrix, np.array(self.distortion))[0].reshape(-1, 2)
        return points[:, :2] / points[:, 2:] * (self.fx, self.fy) + (self.cx, self.cy)


@dataclass(frozen=True)
class Rig:
    """Two cameras. As in OpenCV, a point p of the left one's frame is at R p + `translation` metres in the right one's.

    `rotation` is R's axis times its angle in radians. A parallel rig has the translation (-baseline, 0, 0).
    """

    left: Camera
    right: Camera
    rotation: Vector
    translation: Vector

    @classmethod
    def parallel(cls, camera: Camera, baseline_m: float) -> Rig:
        return cls(camera, camera, (0.0, 0.0, 0.0), (-baseline_m, 0.0, 0.0))

    @property
    def baseline_m(self) -> float:
        return math.hypot(*self.translation)
