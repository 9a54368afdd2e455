"""The background: a mean colour and a deviation for each pixel, learned only where nobody is.

A pixel differs when it is further than twice its deviation plus a constant from its mean (Park and Aggarwal). Here that
distance becomes bounded log-odds, so that the cut can weigh it against the person net.
"""

import cv2
import numpy as np
from numba import float32

from .jit import kernel

ODDS_STEP = 1 / 32  # The unit of the evidence's eight bits.
MOST_FOR, MOST_AGAINST = 2.6, 3.0
MARGIN = 5.0  # The constant, in grey levels.
DARKEST_SHADOW, SHADOW_TINT = 0.45, 0.12  # A shadow is lit by other light, so it shifts the colour a little.
FIRST_VARIANCE, LARGEST_VARIANCE = 9.0, 400.0
TRUSTED_AGE_S, LEARNING_STEP_S = 0.4, 0.09
# Shares of the free pixels that differ: up to the first all is well, and from the second all is learned anew.
CALM, UPSET = 0.06, 0.25


class Background:
    """Pictures are (3, H, W) planes. `empty` is a picture of the room with nobody in it."""

    def __init__(self, size: tuple[int, int], memory_s: float, empty: np.ndarray | None = None) -> None:
        self._memory_s, shape = memory_s, size[::-1]
        self._mean = np.zeros((3, *shape), np.float32) if empty is None else empty.astype(np.float32)
        self._variance = np.full(shape, FIRST_VARIANCE, np.float32)
        self._age = np.full(shape, 0 if empty is None else memory_s, np.float32)
        self.occupied: np.ndarray = np.zeros((shape[0] // 2, shape[1] // 2), np.uint8)
        self._learned: float | None = None
        self.weight = 1.0
        """How far the model fits the scene, from 0 after the camera moved or the light jumped, to 1."""

    def evidence(self, planes: np.ndarray) -> np.ndarray:
        """The log-odds of foreground in `ODDS_STEP`s, as int8: 0 where the background is unknown."""
        gain = _gain(planes, self._mean, self._age, self.occupied)
        if abs(gain - 1).max() > 0.008:  # Exposure changes also what people hide.
            self._mean *= gain[:, None, None]
        evidence = _compare(planes, self._mean, self._variance, self._age)
        free = evidence[::8, ::8][self.occupied[::4, ::4] == 0]
        differing = np.count_nonzero(free > 1 / ODDS_STEP) / max(np.count_nonzero(free), 0.2 * free.size, 1)
        self.weight = min(max(float(UPSET - differing) / (UPSET - CALM), 0.0), 1.0)
        return evidence

    def learn(self, planes: np.ndarray, time: float, occupied: np.ndarray) -> None:
        """`occupied`, at half size, is not 0 where someone may be."""
        self.occupied = cv2.dilate(occupied, np.ones((5, 5), np.uint8))
        if self.weight == 0:
            self._age[:] = 0
        passed = LEARNING_STEP_S if self._learned is None else time - self._learned
        if passed >= LEARNING_STEP_S:
            self._learned = time
            _learn(planes, self.occupied, self._mean, self._variance, self._age, min(passed, 0.5), self._memory_s)

    def forget(self, part: tuple[slice, slice]) -> None:
        self._age[part] = 0


@kernel
def _gain(planes: np.ndarray, mean: np.ndarray, age: np.ndarray, occupied: np.ndarray) -> np.ndarray:
    """The median factor by which each channel has changed, from a histogram of a sample of the free pixels."""
    counts, total = np.zeros((3, 1024), np.int32), 0
    for y in range(4, age.shape[0], 12):
        for x in range(4, age.shape[1], 12):
            if age[y, x] > 0 and not occupied[y >> 1, x >> 1] and 25 < mean[1, y, x] < 235:
                total += 1
                for channel in range(3):
                    counts[
                        channel, min(int(512 * (planes[channel, y, x] + 1) / (mean[channel, y, x] + 1) + 0.5), 1023)
                    ] += 1
    gain = np.ones(3, np.float32)
    for channel in range(3 if total > 50 else 0):
        level, below = 0, counts[channel, 0]
        while 2 * below < total:
            level += 1
            below += counts[channel, level]
        gain[channel] = max(level / 512, 0.5)
    return gain


@kernel
def _compare(planes: np.ndarray, mean: np.ndarray, variance: np.ndarray, age: np.ndarray) -> np.ndarray:
    evidence = np.empty(age.shape, np.int8)
    blue, green, red = planes[0].ravel(), planes[1].ravel(), planes[2].ravel()
    blues, greens, reds = mean[0].ravel(), mean[1].ravel(), mean[2].ravel()
    variances, ages, result, third = variance.ravel(), age.ravel(), evidence.ravel(), float32(1 / 3)
    for p in range(len(result)):
        b, g, r = float32(blue[p]) - blues[p], float32(green[p]) - greens[p], float32(red[p]) - reds[p]
        power = blues[p] * blues[p] + greens[p] * greens[p] + reds[p] * reds[p] + float32(1)
        along, distance = b * blues[p] + g * greens[p] + r * reds[p], b * b + g * g + r * r
        brighter = along / power
        tint = max(distance - along * brighter, float32(0))  # What a change of brightness does not explain.
        per_limit = float32(1) / (float32(2) * np.sqrt(variances[p]) + float32(MARGIN))
        odds = float32(4.5) * (np.sqrt((distance + tint) * third) * per_limit - float32(1))
        if (brighter < 0) & (brighter > float32(DARKEST_SHADOW - 1)):  # A shadow or dull clothes: the net decides.
            stain = np.sqrt(tint) - float32(SHADOW_TINT) * np.sqrt(distance)
            odds = min(odds, max(float32(4.5) * (stain * per_limit - float32(1)), float32(-0.3)))
        odds = min(max(odds, float32(-MOST_AGAINST)), float32(MOST_FOR))
        result[p] = np.int32(odds * min(ages[p] * float32(1 / TRUSTED_AGE_S), float32(1)) * float32(1 / ODDS_STEP))
    return evidence


@kernel
def _learn(
    planes: np.ndarray,
    occupied: np.ndarray,
    mean: np.ndarray,
    variance: np.ndarray,
    age: np.ndarray,
    passed: float,
    memory: float,
) -> None:
    """A pixel's mean is the plain average of what it has seen, until that spans `memory` seconds."""
    height, width = age.shape
    step, longest = float32(passed), float32(memory)
    steps, rates, distances = np.empty((3, width), np.float32)
    for y in range(height):
        if y % 2 == 0:
            for x in range(width // 2):
                steps[2 * x] = steps[2 * x + 1] = float32(0) if occupied[y >> 1, x] else step
        ages, variances = age[y], variance[y]
        for x in range(width):
            rates[x], distances[x] = steps[x] / (ages[x] + step), 0
        for channel in range(3):
            seen, means = planes[channel, y], mean[channel, y]
            for x in range(width):
                difference = float32(seen[x]) - means[x]
                means[x] += rates[x] * difference
                distances[x] += difference * difference * float32(1 / 3)
        for x in range(width):
            # A thing that was put down is no noise, so one picture can raise the variance only so far.
            moved = variances[x] + rates[x] * (min(distances[x], float32(6) * variances[x] + float32(4)) - variances[x])
            variances[x] = min(moved, float32(LARGEST_VARIANCE)) if ages[x] > 0 else float32(FIRST_VARIANCE)
            ages[x] = min(ages[x] + steps[x], longest)
