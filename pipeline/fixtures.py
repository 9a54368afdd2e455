"""Things that pass for a person, though they never leave their place and show no head: clothes on a rack, a tripod.

Flicker and passers-by make them seem to stir. Their places are remembered, or each would soon be found anew.
"""

from dataclasses import dataclass

import numpy as np

from .boxes import centre, extent, overlaps

TRIAL_S, HEADED_S = 1.5, 0.5  # How long a figure is watched, and for how long its head must be found.
TRAVEL = 0.75  # Of its size.
SAME_PLACE, FORGOTTEN_S = 0.4, 10.0


@dataclass(eq=False)
class Trial:
    """What a figure has done to show that it is a person."""

    origin: np.ndarray
    start: float
    headed_s: float = 0.0
    passed: bool = False

    def see(self, box: np.ndarray, headed_s: float) -> None:
        self.headed_s += headed_s
        self.passed |= self.headed_s >= HEADED_S or bool(
            abs(centre(box) - centre(self.origin)).max() > TRAVEL * extent(box).max()
        )

    def failed(self, time: float) -> bool:
        return not self.passed and time - self.start > TRIAL_S


class Fixtures:
    def __init__(self) -> None:
        self._boxes, self._seen = np.zeros((0, 4)), np.zeros(0)

    def add(self, box: np.ndarray, time: float) -> None:
        self._boxes, self._seen = np.vstack([self._boxes, box]), np.append(self._seen, time)

    def among(self, boxes: np.ndarray, time: float) -> np.ndarray:
        """Which of (N, 4) boxes are a fixture's. One that is no longer seen is forgotten."""
        same = overlaps(boxes, self._boxes) > SAME_PLACE
        self._seen[same.any(axis=0)] = time
        kept = time - self._seen < FORGOTTEN_S
        self._boxes, self._seen = self._boxes[kept], self._seen[kept]
        return np.asarray(same.any(axis=1))
