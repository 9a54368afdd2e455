"""Whom or what each head points at, in three dimensions. It needs one moment's measurements and nothing else."""

import math
from collections.abc import Sequence

import numpy as np

from ..calibration import Camera
from ..config import Settings
from ..config.places import CAMERA, ELSEWHERE, UNKNOWN
from .jit import kernel
from .places import pieces

type Target = int | str
LARGEST_UNCERTAINTY_DEG, SMALLEST_HEAD_PX = 40.0, 10.0
PITCH_SLACK = 1.35  # The eyes do more of the work up and down than sideways.
TARGET_RADIUS_M = 0.15
# Prior weights beside that of one person, and the solid angle over which other looks spread.
CAMERA_PRIOR, THING_PRIOR, ELSEWHERE_PRIOR, ELSEWHERE_SR = 0.6, 0.6, 1.6, 4.0
# In this share of looks the head makes only this part of the turn from its rest, and the eyes make up to so much more.
SHORT_SHARE, HEAD_SHARE, EYES_DEG = 0.4, 0.7, 30.0
UNKNOWN_RANGE_SPREAD = 0.35  # Of the logarithm of a drawn target's distance over the looker's.
COLUMNS = ("x", "y", "z", "range_error", "yaw", "pitch", "uncertainty", "head_h", "rest_yaw", "rest_pitch")


@kernel
def direction(x: float, y: float, z: float, yaw: float, pitch: float) -> tuple[float, float, float]:
    """The unit vector, in the camera's frame, of a head at (x, y, z) whose angles are seen along the ray to it."""
    length, level = math.sqrt(x * x + y * y + z * z), math.hypot(x, z)
    yaw, pitch = math.radians(yaw), math.radians(pitch)
    toward, right, up = math.cos(yaw) * math.cos(pitch), math.sin(yaw) * math.cos(pitch), math.sin(pitch)
    outward = (up * y / level - toward) / length
    return outward * x + right * z / level, -(toward * y + up * level) / length, outward * z - right * x / level


def target_names(settings: Settings) -> list[str]:
    """The targets that are no people. In arrays a person is their id, and the n-th of these is -n, from 0."""
    return [UNKNOWN, ELSEWHERE, CAMERA, *(target.name for target in settings.targets)]


class Chooser:
    """Chooses targets for the heads that one camera sees."""

    def __init__(self, settings: Settings, camera: Camera) -> None:
        self.settings, self.camera = settings, camera
        self._names, self._pieces = target_names(settings), pieces(settings, camera)

    def __call__(self, ids: Sequence[int], heads: np.ndarray) -> list[tuple[Target, float]]:
        """Each target of one moment, and its probability. `heads` has the `COLUMNS`, and NaN where unseen."""
        codes, chances = self.codes(np.array(ids, np.int64), heads, np.array([0, len(ids)]))
        found = zip(codes.tolist(), chances.tolist(), strict=True)
        return [(code if code > 0 else self._names[-code], chance) for code, chance in found]

    def codes(self, ids: np.ndarray, heads: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The same as arrays, for many moments. Moment i has the rows from `bounds[i]` up to `bounds[i + 1]`."""
        attention = self.settings.attention
        codes, chances = np.zeros(len(ids), np.int64), np.zeros(len(ids))
        _choose(ids, heads, bounds, self._pieces, attention.tolerance, CAMERA_PRIOR * attention.camera, codes, chances)
        return codes, chances


@kernel
def _choose(
    ids: np.ndarray,
    heads: np.ndarray,
    bounds: np.ndarray,
    things: np.ndarray,
    tolerance: float,
    camera_prior: float,
    codes: np.ndarray,
    chances: np.ndarray,
) -> None:
    for moment in range(len(bounds) - 1):
        for i in range(bounds[moment], bounds[moment + 1]):
            if not (heads[i, 6] <= LARGEST_UNCERTAINTY_DEG and heads[i, 7] >= SMALLEST_HEAD_PX):
                continue
            x, y, z, yaw, pitch = heads[i, 0], heads[i, 1], heads[i, 2], heads[i, 4], heads[i, 5]
            further = _by_the_eyes((yaw - heads[i, 8] + 180) % 360 - 180), _by_the_eyes(pitch - heads[i, 9])
            aims = direction(x, y, z, yaw, pitch), direction(x, y, z, yaw + further[0], pitch + further[1])
            spread = math.radians(math.hypot(0.8 * heads[i, 6], tolerance))
            own_error = heads[i, 3] / math.sqrt(x * x + y * y + z * z)
            code, best = -1, ELSEWHERE_PRIOR / ELSEWHERE_SR
            weight = camera_prior * _density(aims, (-x, -y, -z), spread, 0.0)
            total = best + weight
            if weight > best:
                code, best = -2, weight
            for j in range(bounds[moment], bounds[moment + 1]):
                if j != i and not math.isnan(heads[j, 0]):
                    other = heads[j, 0], heads[j, 1], heads[j, 2]
                    error = math.hypot(
                        own_error, heads[j, 3] / math.sqrt(other[0] ** 2 + other[1] ** 2 + other[2] ** 2)
                    )
                    weight = _over_ranges(aims, (x, y, z), other, error, spread, 0.0)
                    total += weight
                    if weight > best:
                        code, best = ids[j], weight
            weight = 0.0
            for k in range(len(things)):
                weight = max(weight, _thing(aims, (x, y, z), things[k], own_error, spread))
                if k + 1 == len(things) or things[k + 1, 5] != things[k, 5]:
                    total += weight
                    if weight > best:
                        code, best = -3 - int(things[k, 5]), weight
                    weight = 0.0
            codes[i], chances[i] = code, best / total


@kernel
def _by_the_eyes(turned_deg: float) -> float:
    return min(max(turned_deg * (1 / HEAD_SHARE - 1), -EYES_DEG), EYES_DEG)


type _Point = tuple[float, float, float]


@kernel
def _thing(aims: tuple[_Point, _Point], head: _Point, piece: np.ndarray, own_error: float, spread: float) -> float:
    if piece[4]:
        return THING_PRIOR * _over_ranges(aims, head, (piece[0], piece[1], piece[2]), own_error, spread, piece[3])
    total = 0.0
    for third in (-1, 0, 1):  # So wide an error needs finer steps.
        z = head[2] * math.exp(third * UNKNOWN_RANGE_SPREAD / 3)
        total += _over_ranges(aims, head, (piece[0] * z, piece[1] * z, z), UNKNOWN_RANGE_SPREAD, spread, piece[3] * z)
    return total / 3


@kernel
def _over_ranges(
    aims: tuple[_Point, _Point], head: _Point, other: _Point, error: float, spread: float, radius: float
) -> float:
    """Only the ratio of the two ranges changes the line between them, so its error is summed over."""
    total = 0.0
    for deviations, weight in ((-2.0, 0.055), (-1.0, 0.245), (0.0, 0.4), (1.0, 0.245), (2.0, 0.055)):
        ratio = math.exp(deviations * error)
        line = other[0] * ratio - head[0], other[1] * ratio - head[1], other[2] * ratio - head[2]
        total += weight * _density(aims, line, spread, radius * ratio)
    return total


@kernel
def _density(aims: tuple[_Point, _Point], line: _Point, spread: float, radius: float) -> float:
    """For each steradian, how likely these aims are when someone attends to a ball at the end of `line`.

    The aims are the head's direction, and that of the eyes if they turn further.
    """
    length = math.sqrt(line[0] ** 2 + line[1] ** 2 + line[2] ** 2) + 1e-9
    variance, total = spread**2 + math.atan(TARGET_RADIUS_M / length) ** 2, 0.0
    for aim, share in ((aims[0], 1 - SHORT_SHARE), (aims[1], SHORT_SHARE)):
        dx, dy, dz = line[0] / length - aim[0], line[1] / length - aim[1], line[2] / length - aim[2]
        miss = max(math.sqrt(dx * dx + dz * dz + (dy / PITCH_SLACK) ** 2) - radius / math.hypot(length, radius), 0.0)
        total += share * (1 + miss * miss / variance / 8) ** -5  # Student's t, with 8 degrees.
    nearness = 1 / (1 + (length / 8) ** 2)  # Of two people in one line, the nearer is likelier.
    return nearness * total / (2 * math.pi * variance * PITCH_SLACK)
