"""Turns a source's stamps, which may be missing, jump or run backwards, into times that start at 0 and always rise."""

LARGEST_LEAD_S = 2.0
SHORTEST_STEP_S = 1e-4


class Clock:
    """It is `steady` while every time is its stamp less the first one."""

    def __init__(self) -> None:
        self.steady = True
        self._time: float | None = None
        self._stamp: float | None = None
        self._offset = 0.0

    def tick(self, stamp: float | None, assumed_step: float, *, live: bool) -> float:
        """The next picture's time. `assumed_step` stands in for a bad stamp: live, it is the time that passed."""
        assumed = 0.0 if self._time is None else self._time + max(assumed_step, SHORTEST_STEP_S)
        self.steady &= stamp is not None and (self._time is None or (self._stamp is not None and stamp > self._stamp))
        if stamp is None:
            self._time = assumed
        else:
            step = 0.0 if self._stamp is None else stamp - self._stamp
            if step <= 0 or (live and step > assumed_step + LARGEST_LEAD_S):
                repeated = step == 0 and self._stamp is not None and not live
                if repeated:  # The stamps that follow are still right, so the offset stays.
                    self._time = (self._time or 0.0) + SHORTEST_STEP_S
                    return self._time
                self._offset = assumed - stamp
            self._time = max(stamp + self._offset, 0.0 if self._time is None else self._time + SHORTEST_STEP_S / 10)
        self._stamp = stamp
        return self._time

    def interrupt(self) -> None:
        """Say that the next stamp has nothing to do with the last."""
        self._stamp = None
