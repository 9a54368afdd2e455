"""One person's head over time: where it is, how large, and a direction that is steady yet follows a turn at once."""

import math
from dataclasses import dataclass

import numpy as np

from .boxes import around, centre, extent, overlap
from .orientation import Reading, wrapped

CLEAR_SCORE, LEAST_PRESENCE = 0.3, 0.4
# On a body that reaches the picture's top, a collar passes for a head. These scores find one there, and keep it.
CUT_OFF_SHARE, CUT_OFF_SCORES = 0.03, (0.52, 0.3)
STEADY_S, SIZE_S = 0.22, 0.5  # Time constants of the direction at rest and of the size.
FLIP_DEG = 75  # No neck turns so far between readings, so the next one must agree.


@dataclass(eq=False)
class Head:
    """`box` is where to look next. The other values hold while `found` is set; `height` is the steadied height."""

    box: np.ndarray | None = None
    found: bool = False
    yaw: float = 0.0
    pitch: float = 0.0
    uncertainty: float = 90.0
    height: float = 0.0
    read_at: float = -math.inf
    readings: int = 0
    doubts: int = 0
    flip: float | None = None

    def lose(self) -> None:
        self.box, self.found = None, False

    def anchor(self, detected: np.ndarray | None, score: float, body: np.ndarray) -> None:
        """Take in what the person net says, so that the box cannot wander off to something else."""
        if self.box is not None:
            slack = extent(self.box) / 4
            if (centre(self.box) < body[:2] - slack).any() or (centre(self.box) > body[2:] + slack).any():
                self.lose()
        if body[1] < CUT_OFF_SHARE * extent(body)[1] and score < CUT_OFF_SCORES[self.found]:
            self.lose()
            return
        if detected is None:
            return
        if self.box is None or not self.found:
            self.box = detected
        elif overlap(self.box, detected) > 0.25:
            self.box = self.box + (detected - self.box) * min(score, 0.5)
        elif score > CLEAR_SCORE:
            self.box, self.found = detected, False

    def observe(self, reading: Reading, time: float) -> None:
        passed, self.read_at, self.readings = time - self.read_at, time, self.readings + 1
        if reading.presence < LEAST_PRESENCE:
            self.doubts += 1
            if not self.found or self.doubts > 1:
                self.lose()
            return
        self.doubts, height = 0, float(extent(reading.box)[1])
        if not self.found or self.box is None:
            self.box, self.found, self.height, self.flip = reading.box, True, height, None
            self.yaw, self.pitch, self.uncertainty = reading.yaw, reading.pitch, reading.uncertainty
            return
        self.height *= (height / self.height) ** (
            1 - math.exp(-passed / SIZE_S - 4 * math.log(height / self.height) ** 2)
        )
        self.box = around(centre(reading.box), (extent(reading.box) + extent(self.box)) / 2)
        turn, nod = wrapped(reading.yaw - self.yaw), reading.pitch - self.pitch
        if abs(turn) > FLIP_DEG and passed < 0.25 and (self.flip is None or abs(wrapped(reading.yaw - self.flip)) > 50):
            self.flip = reading.yaw
            return
        # A change well above the net's noise is a turn, and is taken whole.
        surprise = (math.hypot(turn, nod) / (6 + 0.8 * reading.uncertainty)) ** 2
        gain = 1 - math.exp(-passed / STEADY_S - surprise)
        self.yaw, self.pitch, self.flip = wrapped(self.yaw + gain * turn), self.pitch + gain * nod, None
        self.uncertainty += gain * (reading.uncertainty - self.uncertainty)
