"""The direction that each head rests in: the mean of where it has lately pointed."""

import cmath
import math

MEMORY_S = 30.0


class Rest:
    def __init__(self) -> None:
        self._heading, self._pitch, self._seconds = 0j, 0.0, 0.0

    def update(self, yaw: float, pitch: float, passed: float) -> tuple[float, float]:
        """The resting yaw and pitch, once this reading has joined the others."""
        passed = min(passed, 1.0)
        self._seconds = min(self._seconds + passed, MEMORY_S)
        self._heading += (cmath.rect(1, math.radians(yaw)) - self._heading) * passed / self._seconds
        self._pitch += (pitch - self._pitch) * passed / self._seconds
        return round(math.degrees(cmath.phase(self._heading)), 1), round(self._pitch, 1)
