"""How far away one person's head is: as measured while there are measurements, and otherwise from its size."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

SURFACE_M, CHEST_M = 0.08, 0.11  # From what a sensor sees of a head, or of the body below it, to the head's centre.
LEANING_M = 0.15  # How far that guess from the chest is usually off, as people lean and cameras tilt.
# Heights that a measurement may imply for a head, as shares of the usual one. A smaller "head" is a hand or a picture.
SIZE_RANGE, SMALLEST_THING = (0.58, 1.75), 0.3
STATURE_WEIGHT, STATURE_S = 0.6, 0.5  # Statures differ a little less than heads do.
FRESH_S, STEADY_S, SIZE_S = 0.25, 0.12, 2.0
HEAD_SIZE_SPREAD, OWN_SIZE_SPREAD, HEAD_ERROR_PX = 0.07, 0.03, 1.2


def is_head_sized(share: float) -> bool:
    return SIZE_RANGE[0] < share < SIZE_RANGE[1]


@dataclass(frozen=True, eq=False)
class Subject:
    """A head to measure: its track's key, its box in the frame, its ray at z = 1, and its z if of usual size."""

    key: int
    box: np.ndarray
    ray: np.ndarray
    by_size: float


class Measurement(NamedTuple):
    """The z of a head's centre and its standard deviation, in metres."""

    z: float
    error: float


@dataclass(eq=False)
class Distance:
    """`size` is this head's own height as a share of the usual one, as far as that is known."""

    last: Measurement | None = None
    measured_at: float = -math.inf
    size: float = 1.0
    count: int = 0
    _judged: int = 0
    _small_head: float = 0.0
    _small_body: float = 0.0

    @property
    def no_head(self) -> bool:
        """Whether most recent measurements make it too small for a head."""
        return self._small_head > 0.5

    @property
    def no_person(self) -> bool:
        """Whether its body is too small as well, as that of a doll, a picture or a lone hand is."""
        return self.no_head and self._small_body > 0.5 and not self.count

    def judge(self, *, small_head: bool, small_body: bool) -> None:
        self._judged += 1
        gain = max(1 / self._judged, 0.3)
        self._small_head += gain * (small_head - self._small_head)
        self._small_body += gain * (small_body - self._small_body)

    def observe(self, found: Measurement, by_size: float, time: float) -> None:
        """`by_size` is the z at which a usual head would look as large as this one."""
        passed, self.measured_at, self.count = time - self.measured_at, time, self.count + 1
        if self.last is not None and passed <= FRESH_S:
            gain = 1 - math.exp(-passed / STEADY_S - ((found.z - self.last.z) / (3 * found.error)) ** 2)
            found = Measurement(self.last.z + gain * (found.z - self.last.z), found.error)
        self.last = found = Measurement(*map(float, found))
        self.size += (found.z / by_size - self.size) * max(1 / self.count, min(passed / SIZE_S, 0.3))

    def weigh_stature(self, ratio: float, passed: float) -> None:
        """Until the head is measured, a standing body helps. `ratio` is its z by stature over the z last estimated."""
        if not self.count and is_head_sized(ratio):
            self.size *= ((ratio * self.size) ** STATURE_WEIGHT / self.size) ** min(passed / STATURE_S, 0.5)

    def now(self, by_size: float, height_px: float, time: float) -> tuple[Measurement, str]:
        if self.last is not None and time - self.measured_at <= FRESH_S:
            return self.last, "measured"
        share = math.hypot(OWN_SIZE_SPREAD if self.count else HEAD_SIZE_SPREAD, HEAD_ERROR_PX / height_px)
        return Measurement(by_size * self.size, by_size * self.size * share), "estimated"
