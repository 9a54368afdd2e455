"""The picture at any time of a file, a folder or a session."""

from collections.abc import Generator

from .clock import Clock
from .reader import SAME_TIME_S, Picture, Reader

NEAR_S = 1.0  # Up to this far ahead, reading on is quicker than seeking.


class Playback:
    """Times are those that a `Source` gave. Only if its clock was `steady` can they be found from the stamps alone."""

    def __init__(self, reader: Reader, *, steady: bool) -> None:
        self._reader, self._first = reader, None
        self._pictures = self._timed(0.0)
        self.time, self._picture = next(self._pictures)
        self._asked, self._first = 0.0, self._picture.stamp if steady else None

    def at(self, time: float) -> Picture:
        """The first picture from that time on, or else the last one that was read."""
        if time < self._asked - SAME_TIME_S or (
            self._first is not None and time > max(self.time, self._asked) + NEAR_S
        ):
            self._pictures.close()
            self._pictures, self.time = self._timed(time), -1.0
        self._asked = time
        while self.time < time - SAME_TIME_S and (found := next(self._pictures, None)):
            self.time, self._picture = found
        return self._picture

    def close(self) -> None:
        self._pictures.close()

    def _timed(self, start: float) -> Generator[tuple[float, Picture]]:
        reader, clock, first = self._reader, Clock(), self._first
        reader.open()
        try:
            reader.seek(0.0 if first is None or not start else first + start)
            for picture in reader.pictures():
                if first is None or picture.stamp is None:
                    yield clock.tick(picture.stamp, 1 / reader.fps, live=False), picture
                else:
                    yield picture.stamp - first, picture
        finally:
            reader.close()
