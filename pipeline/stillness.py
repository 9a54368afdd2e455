"""What has not stirred lately. A coat on a chair never does, and a person who sits still soon does."""

import cv2
import numpy as np

from .boxes import around, centre, extent, window
from .sizes import resized

CHANGE = 12  # In grey levels.
WATCHED_S, STIRRED_S = 1.0, 3.0  # How long it takes to call something still, and how long a change counts.
LIVELY_SHARE = 0.12  # Of the middle of a box.


class Stillness:
    def __init__(self, grey: np.ndarray, time: float) -> None:
        self._size = (max(grey.shape[1] // 2, 1), max(grey.shape[0] // 2, 1))
        self._seen = resized(grey, self._size).copy()
        self._changed = np.full(self._seen.shape, -np.inf)
        self._since = self._time = time

    def see(self, grey: np.ndarray, time: float) -> None:
        """A pixel is compared with its value when it last changed, so that slow movement counts too."""
        small = resized(grey, self._size)
        changed = cv2.absdiff(small, self._seen) > CHANGE
        np.copyto(self._seen, small, where=changed)
        np.copyto(self._changed, time, where=changed)
        self._time = time

    def of(self, box: np.ndarray) -> float:
        """From 0 for a box in which something stirs, or that was not watched long enough, to 1."""
        changed = self._changed[window(around(centre(box), 0.8 * extent(box)) / 2, self._changed.shape)]
        stirred = np.count_nonzero(changed > self._time - STIRRED_S) / max(changed.size, 1)
        return max(1 - stirred / LIVELY_SHARE, 0) * min((self._time - self._since) / WATCHED_S, 1)
