"""What a depth map adds to the cut: log-odds and edges."""

import math

import cv2
import numpy as np
from numba import float32

from .background import LEARNING_STEP_S, TRUSTED_AGE_S, UPSET
from .belief import Belief
from .depth import NOISE_M, NOISE_PER_M, quantile
from .jit import kernel

BODY_DEPTH_M, AT_BODY, BEYOND_BODY = 0.55, 0.5, -5.0
NEARER, SAME = 3.0, -2.5  # Log-odds in front of the background, and on it.
STEP_SHARE = 0.35  # What remains of the cost of parting two pixels at a step in depth.


class DepthCue:
    """A background of depths, learned where nobody is, and each body's own depth. It works at the working size."""

    def __init__(self, size: tuple[int, int], memory_s: float | None) -> None:
        """Without `memory_s`, no background is kept."""
        self._size, self._memory_s, self._learned = size, memory_s, -math.inf
        self._mean, self._age = np.zeros((2, *size[::-1]), np.float32)
        self._depth, self._bodies = np.zeros(size[::-1], np.float32), np.zeros((0, 2))
        self._keys = np.zeros((0, 0), np.int32)

    def see(self, depth: np.ndarray, belief: Belief, keys: list[int]) -> None:
        same = depth.shape[::-1] == self._size
        self._depth = (
            np.ascontiguousarray(depth)
            if same
            else cv2.resize(depth, self._size, interpolation=cv2.INTER_NEAREST_EXACT)
        )
        self._keys = belief.owners
        self._bodies = _body_depths(self._depth, belief.odds, belief.owners, np.array(keys, np.int32))

    def add(self, left: int, top: int, odds: np.ndarray, right: np.ndarray, down: np.ndarray) -> None:
        """Change a window's log-odds and parting costs in place."""
        _add(self._depth, self._mean, self._age, self._keys, self._bodies, left, top, odds, right, down)

    def learn(self, time: float, occupied: np.ndarray) -> None:
        if self._memory_s and (passed := time - self._learned) >= LEARNING_STEP_S:
            self._learned = time
            if _learn(self._depth, occupied, self._mean, self._age, min(passed, 0.2), self._memory_s) > UPSET:
                self._age[:] = 0

    def forget(self, part: tuple[slice, slice]) -> None:
        self._age[part] = 0


@kernel
def _body_depths(depth: np.ndarray, odds: np.ndarray, owners: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """For each key, a row of the key and the nearer and further depths between which most of the body lies."""
    bodies, values = np.empty((len(keys), 3)), np.empty((len(keys), 256))
    counts = np.zeros(len(keys), np.int64)
    for y in range(1, owners.shape[0], 3):
        for x in range(1, owners.shape[1], 3):
            if odds[y, x] > 1.5 and depth[2 * y, 2 * x] > 0:
                for i in range(len(keys)):
                    if keys[i] == owners[y, x]:
                        counts[i] += 1
                        # A fixed scramble of the count keeps an even sample, as a reservoir does.
                        place = (
                            counts[i] - 1
                            if counts[i] <= 256
                            else (counts[i] * 2654435761 >> 7) ** 2 % 65521 * counts[i] // 65521
                        )
                        if place < 256:
                            values[i, place] = depth[2 * y, 2 * x]
    for i in range(len(keys)):
        count = min(counts[i], 256)
        bodies[i, 0], bodies[i, 1], bodies[i, 2] = (
            keys[i],
            quantile(values[i], count, 0.25),
            quantile(values[i], count, 0.7),
        )
    return bodies


@kernel
def _add(
    depth: np.ndarray,
    mean: np.ndarray,
    age: np.ndarray,
    keys: np.ndarray,
    bodies: np.ndarray,
    left: int,
    top: int,
    odds: np.ndarray,
    right: np.ndarray,
    down: np.ndarray,
) -> None:
    height, width = odds.shape
    nearest, furthest = np.empty((2, width), np.float32)
    for y in range(height):
        key, near, far = -1, np.nan, np.nan
        for x in range(width // 2 if y % 2 == 0 else 0):
            if keys[(top + y) >> 1, (left >> 1) + x] != key:
                key, near, far = keys[(top + y) >> 1, (left >> 1) + x], np.nan, np.nan
                for i in range(len(bodies)):
                    if bodies[i, 0] == key:
                        near, far = bodies[i, 1], bodies[i, 2]
            nearest[2 * x], nearest[2 * x + 1], furthest[2 * x], furthest[2 * x + 1] = near, near, far, far
        here, means, ages, row = depth[top + y, left:], mean[top + y, left:], age[top + y, left:], odds[y]
        for x in range(width):
            z = here[x]
            noise = float32(NOISE_M) + float32(NOISE_PER_M) * z * z
            # A hand reaches further toward the camera than anything of a body lies behind it.
            off = (max(z - furthest[x], (nearest[x] - z) * float32(0.6)) - noise) * float32(1 / BODY_DEPTH_M)
            body = max(min(float32(AT_BODY), float32(BEYOND_BODY) * (off - float32(0.7))), float32(BEYOND_BODY))
            change = min(max(float32(3) * (abs(means[x] - z) / noise - float32(1.3)), float32(SAME)), float32(NEARER))
            change = change if z < means[x] + noise else float32(0)
            change *= min(ages[x] * float32(1 / TRUSTED_AGE_S), float32(1))
            if z > 0:
                row[x] += change + (body if furthest[x] > 0 else float32(0))
        for costs, there, count in (
            (right[y], depth[top + y, left + 1 :], width - 1),
            (down[y], depth[top + min(y + 1, height - 1), left:], width),
        ):
            for x in range(count):
                if abs(here[x] - there[x]) > float32(0.05) * here[x]:
                    costs[x] = np.int32(costs[x] * float32(STEP_SHARE))


@kernel
def _learn(
    depth: np.ndarray, occupied: np.ndarray, mean: np.ndarray, age: np.ndarray, passed: float, memory: float
) -> float:
    """What lies further is believed at once. Returns the share of the known pixels that differ."""
    known, differing, step = 0, 0, float32(passed)
    free = np.empty(depth.shape[1], np.bool_)
    for y in range(depth.shape[0]):
        for x in range(depth.shape[1] // 2 if y % 2 == 0 else 0):
            free[2 * x] = free[2 * x + 1] = occupied[y >> 1, x] == 0
        here, means, ages = depth[y], mean[y], age[y]
        for x in range(depth.shape[1]):
            z, usable = here[x], free[x] & (here[x] > 0) & (here[x] < float32(1000))
            limit = float32(3) * (float32(NOISE_M) + float32(NOISE_PER_M) * z * z)
            known += usable & (ages[x] > 0)
            differing += usable & (ages[x] > 0) & (abs(z - means[x]) > limit)
            seen = float32(0) if z > means[x] + limit else ages[x]
            means[x] = means[x] + (z - means[x]) * step / (seen + step) if usable else means[x]
            ages[x] = min(seen + step, float32(memory)) if usable else ages[x]
    return differing / max(known, 0.1 * depth.size)
