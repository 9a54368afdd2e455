"""Whom each head points at, in three dimensions. It needs one moment's measurements and nothing else."""

import math
from collections.abc import Sequence

import numpy as np

from ..config.settings import AttentionSettings
from .jit import kernel

type Target = int | str
CAMERA, ELSEWHERE, UNKNOWN = "camera", "elsewhere", "unknown"
LARGEST_UNCERTAINTY_DEG, SMALLEST_HEAD_PX = 40.0, 10.0
PITCH_SLACK = 1.35  # The eyes do more of the work up and down than sideways.
TARGET_RADIUS_M = 0.15
# Prior weights beside that of one person, and the solid angle over which other looks spread.
CAMERA_PRIOR, ELSEWHERE_PRIOR, ELSEWHERE_SR = 0.6, 1.6, 4.0
COLUMNS = ("x", "y", "z", "range_error", "yaw", "pitch", "uncertainty", "head_h")


@kernel
def direction(x: float, y: float, z: float, yaw: float, pitch: float) -> tuple[float, float, float]:
    """The unit vector, in the camera's frame, of a head at (x, y, z) whose angles are seen along the ray to it."""
    length, level = math.sqrt(x * x + y * y + z * z), math.hypot(x, z)
    yaw, pitch = math.radians(yaw), math.radians(pitch)
    toward, right, up = math.cos(yaw) * math.cos(pitch), math.sin(yaw) * math.cos(pitch), math.sin(pitch)
    outward = (up * y / level - toward) / length
    return outward * x + right * z / level, -(toward * y + up * level) / length, outward * z - right * x / level


def targets(ids: Sequence[int], heads: np.ndarray, settings: AttentionSettings) -> list[tuple[Target, float]]:
    """Each target, and its probability. `heads` has the `COLUMNS`, and NaN where unseen."""
    names: list[Target] = [*ids, CAMERA, ELSEWHERE]
    chances = _chances(heads, settings.tolerance, CAMERA_PRIOR * settings.camera)
    best = zip(chances.argmax(axis=1).tolist(), chances.max(axis=1).tolist(), strict=True)
    return [(names[index] if chance else UNKNOWN, chance) for index, chance in best]


@kernel
def _chances(heads: np.ndarray, tolerance: float, camera_prior: float) -> np.ndarray:
    """A row for each looker, with a column for each person, the camera and elsewhere. All 0 means unknown."""
    count = len(heads)
    chances = np.zeros((count, count + 2))
    for i in range(count):
        x, y, z = heads[i, 0], heads[i, 1], heads[i, 2]
        if not (heads[i, 6] <= LARGEST_UNCERTAINTY_DEG and heads[i, 7] >= SMALLEST_HEAD_PX):
            continue
        facing = direction(x, y, z, heads[i, 4], heads[i, 5])
        spread = math.radians(math.hypot(0.8 * heads[i, 6], tolerance))
        own_error = heads[i, 3] / math.sqrt(x * x + y * y + z * z)
        for j in range(count):
            if j != i and not math.isnan(heads[j, 0]):
                # Only the ratio of the two ranges changes the line between them, so its error is summed over.
                error = math.hypot(
                    own_error, heads[j, 3] / math.sqrt(heads[j, 0] ** 2 + heads[j, 1] ** 2 + heads[j, 2] ** 2)
                )
                for deviations, weight in ((-2.0, 0.055), (-1.0, 0.245), (0.0, 0.4), (1.0, 0.245), (2.0, 0.055)):
                    ratio = math.exp(deviations * error)
                    line = heads[j, 0] * ratio - x, heads[j, 1] * ratio - y, heads[j, 2] * ratio - z
                    chances[i, j] += weight * _density(facing, line, spread)
        chances[i, count] = camera_prior * _density(facing, (-x, -y, -z), spread)
        chances[i, count + 1] = ELSEWHERE_PRIOR / ELSEWHERE_SR
        total = chances[i].sum()
        for j in range(count + 2):
            chances[i, j] /= total
    return chances


@kernel
def _density(facing: tuple[float, float, float], line: tuple[float, float, float], spread: float) -> float:
    """For each steradian, how likely a head points along `facing` when it attends to the end of `line`."""
    length = math.sqrt(line[0] ** 2 + line[1] ** 2 + line[2] ** 2) + 1e-9
    dx, dy, dz = line[0] / length - facing[0], line[1] / length - facing[1], line[2] / length - facing[2]
    variance = spread**2 + math.atan(TARGET_RADIUS_M / length) ** 2
    miss = (dx * dx + dz * dz + (dy / PITCH_SLACK) ** 2) / variance
    nearness = 1 / (1 + (length / 8) ** 2)  # Of two people in one line, the nearer is likelier.
    return nearness * (1 + miss / 8) ** -5 / (2 * math.pi * variance * PITCH_SLACK)  # Student's t, with 8 degrees.
