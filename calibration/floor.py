"""The floor, and how to find it among a sensor's points or from people who stand on it."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from .camera import Vector

PLANE_TRIES, LEAST_FLOOR_SHARE, MOST_BENEATH = 16, 0.04, 0.03
STEEPEST_DEG, MOST_ROLL_DEG = 60, 15
HEAD_HEIGHTS_M = (0.85, 2.1)  # Seated to tall. Above a table, heads are lower.
STATURE_SPREAD, STRIDE_SPREAD, TOE_M = 0.055, 0.025, 0.1
TILTS, HEIGHTS_M = np.radians(np.arange(-25, 70.1, 0.5)), np.geomspace(0.25, 25, 160)
USUAL_TILT_DEG, USUAL_TILT_SPREAD_DEG, LARGEST_TILT_ERROR_DEG = 10, 20, 4.5


@dataclass(frozen=True)
class Floor:
    """The camera points `tilt` degrees below the horizon, leans `roll` degrees to its right, and is `height` metres up.

    `kind` says where that is from: `given`, `depth` or `people`.
    """

    tilt: float
    roll: float
    height: float | None
    kind: str

    @cached_property
    def axes(self) -> tuple[Vector, Vector, Vector]:
        """In the camera's frame: to the right and forward along the floor, and up."""
        tilt, roll = math.radians(self.tilt), math.radians(self.roll)
        down, forward = math.cos(tilt), -math.sin(tilt)
        sin, cos = math.sin(roll), math.cos(roll)
        return (cos, -sin, 0.0), (forward * sin, forward * cos, down), (-down * sin, -down * cos, forward)

    def place(self, point: Vector) -> tuple[float, float, float | None]:
        """Metres to the right and forward from the spot below the camera, and above the floor if `height` is known."""
        right, forward, up = [a * point[0] + b * point[1] + c * point[2] for a, b, c in self.axes]
        return right, forward, None if self.height is None else self.height + up


def floor_from_points(grid: np.ndarray, heads: np.ndarray) -> Floor | None:
    """The largest nearly level surface that has nothing beneath it and the (M, 3) heads well above it.

    `grid` holds the (H, W, 3) points of a coarse depth map, with NaN for those to leave out.
    """
    normals = np.cross(grid[2:, 1:-1] - grid[:-2, 1:-1], grid[1:-1, 2:] - grid[1:-1, :-2]).reshape(-1, 3)
    lengths = np.linalg.norm(normals, axis=1)
    points = grid[1:-1, 1:-1].reshape(-1, 3)
    known = (lengths > 0) & (points[:, 2] > 0)
    points, normals = points[known], -normals[known] / lengths[known, None]  # They point away from the camera.
    tries = np.flatnonzero((normals[:, 1] > math.cos(math.radians(STEEPEST_DEG))) & (abs(normals[:, 0]) < 0.35))
    slack, best, most = 0.02 + 0.008 * points[:, 2], None, max(LEAST_FLOOR_SHARE * len(points), 30)
    for index in tries[:: len(tries) // PLANE_TRIES + 1]:
        down, middle = normals[index], points[index]
        for looseness in (4, 2, 1):
            on = (abs((points - middle) @ down) < looseness * slack) & (normals @ down > 0.87)
            if on.sum() < most / 2:
                break
            spreads, directions = np.linalg.eigh(np.cov(points[on].T))
            down, middle = directions[:, 0] * np.sign(directions[1, 0]), points[on].mean(axis=0)
        else:
            height, beneath = float(down @ middle), ((points - middle) @ down > 4 * slack).mean()
            tilt, roll = math.degrees(math.asin(down[2])), math.degrees(math.atan2(down[0], down[1]))
            level = abs(tilt) < STEEPEST_DEG and abs(roll) < MOST_ROLL_DEG and spreads[1] > 0.15**2
            above = np.median(height - heads @ down) if len(heads) else HEAD_HEIGHTS_M[0]
            if on.sum() > most and level and beneath < MOST_BENEATH and HEAD_HEIGHTS_M[0] <= above <= HEAD_HEIGHTS_M[1]:
                best, most = Floor(round(tilt, 1), round(roll, 1) + 0.0, round(height, 2), "depth"), on.sum()
    return best


def standing(top: ArrayLike, toe: ArrayLike, rough_z: ArrayLike, tilt: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """For each metre of the camera's height: an upright person's stature, and the z of their head.

    `top` and `toe` are y / z of the top of the head and of the toes. `tilt` is in radians.
    """
    above, below = (np.clip(np.add(tilt, np.arctan(slope)), -1.5, 1.5) for slope in (top, toe))
    below = np.maximum(below - TOE_M * np.sin(below) / np.multiply(rough_z, np.hypot(1, toe)), 1e-3)
    return np.maximum(1 - np.tan(above) / np.tan(below), 1e-3), np.cos(np.arctan(top)) / np.tan(below) / np.cos(above)


def floor_from_people(
    people: list[np.ndarray], stature_m: float, tilt: float | None = None, height: float | None = None
) -> Floor | None:
    """The tilt and height at which standing people are about `stature_m` tall, if they settle it.

    Each array is one person's, with a row for each place they stood in: y / z of the top of the head and of the toes,
    the head's z, and that z's error as a share of it. A known `tilt` or `height` is kept. Roll is taken as 0.
    """
    tilts = TILTS if tilt is None else np.radians([tilt])
    heights = HEIGHTS_M if height is None else np.array([height])
    costs = (
        np.zeros((len(tilts), len(heights)))
        + ((np.degrees(tilts[:, None]) - USUAL_TILT_DEG) / USUAL_TILT_SPREAD_DEG) ** 2 / 2
    )
    for places in people:
        top, toe, z, error = places.T
        tall, far = standing(top, toe, z, tilts[:, None])
        stature, depth = np.log(tall / stature_m), np.log(far / z)
        misfit = (len(places) ** 0.7 * stature.var(axis=1) / STRIDE_SPREAD**2)[:, None]
        for ratio, spread in ((stature, STATURE_SPREAD), (depth, math.hypot(error.mean(), 0.04))):
            misfit = misfit + ((ratio.mean(axis=1, keepdims=True) + np.log(heights)) / spread) ** 2
        costs += (6 + len(places) ** 0.7) / 2 * np.log1p(misfit / 6)  # Heavy tails, for children and wrong boxes.
    chances = np.exp(costs.min() - costs)
    chances /= chances.sum()
    mean = chances.sum(axis=1) @ np.degrees(tilts)
    if not people or chances.sum(axis=1) @ (np.degrees(tilts) - mean) ** 2 > LARGEST_TILT_ERROR_DEG**2:
        return None
    kind = "people" if tilt is None else "given"
    return Floor(round(float(mean), 1), 0.0, round(float(chances.sum(axis=0) @ heights), 2), kind)
