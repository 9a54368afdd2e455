"""Two views at a time: from two readers paired by time, or from the halves of one picture."""

import queue
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace

import numpy as np

from ..config import EyelineError
from .clock import Clock
from .reader import Picture, Reader

AHEAD, CLOSE_WAIT_S = 4, 0.5
LARGEST_OFFSET = 0.6  # Of the step between frames. Pictures further apart make no pair.
type Timed = tuple[float, Picture]


class _Wrapper(Reader):
    """Takes its names and timing from the left view's reader."""

    def __init__(self, left: Reader) -> None:
        self._left, self.name, self.stem, self.path = left, left.name, left.stem, left.path
        self.patience_s = left.patience_s

    @property
    def titles(self) -> tuple[str, ...]:
        return self._left.titles

    def open(self) -> None:
        self._left.open()
        self.live, self.fps, self.length = self._left.live, self._left.fps, self._left.length

    def close(self) -> None:
        self._left.close()


class SideBySide(_Wrapper):
    def pictures(self) -> Iterator[Picture]:
        for picture in self._left.pictures():
            if not (half := picture.image.shape[1] // 2):
                raise EyelineError(f"{self.name} is one pixel wide, too narrow to hold two views")
            left, right = (np.ascontiguousarray(part) for part in (picture.image[:, :half], picture.image[:, -half:]))
            yield replace(picture, image=left, right=right)
        self.warning = self._left.warning


class Paired(_Wrapper):
    """Each left picture with the right one nearest in time, if that is near enough.

    Files count from their first frames. The clocks of two live sources are unrelated, so these pair by arrival.
    """

    def __init__(self, left: Reader, right: Reader) -> None:
        super().__init__(left)
        self._right, self._ahead = right, list[_ReadAhead]()
        self.patience_s = min(left.patience_s, right.patience_s)

    def open(self) -> None:
        super().open()
        try:
            self._right.open()
            if self._right.live != self.live:
                raise EyelineError(f"{self.name} and {self._right.name} make no pair: only one of them is live")
        except EyelineError:
            self.close()
            raise

    def pictures(self) -> Iterator[Picture]:
        lefts, rights = self._ahead = [_ReadAhead(self._left), _ReadAhead(self._right)]
        near: deque[Timed] = deque(maxlen=2)
        count, single, more = 0, 0, True
        limit = LARGEST_OFFSET / min(self.fps, self._right.fps)
        while left := lefts.take(newest=self.live):
            at, picture = left
            # One that comes later is worth waiting for only while it could be nearer.
            while more and (not near or near[-1][0] < at):
                wait = at + min(at - near[-1][0], limit) - time.monotonic() if self.live and near else None
                try:
                    right = rights.take(timeout=wait)
                except queue.Empty:
                    break
                near.extend([right] if right else [])
                more = right is not None
            if self.live and not more:
                raise EyelineError(f"{self._right.name} ended")
            offset, other = min(((abs(t - at), p) for t, p in near), key=lambda pair: pair[0])
            count, single = count + 1, single + (offset > limit)
            yield replace(picture, right=other.image if offset <= limit else None)
        lonely = f"{self._right.name} has no picture for {single} of {count} frames" if single > 1 else None
        self.warning = self._left.warning or self._right.warning or lonely

    def close(self) -> None:
        if not self._ahead:
            self._left.close()
            self._right.close()
        for ahead in self._ahead:
            ahead.close()
        self._ahead = []


class _ReadAhead:
    """A reader on a thread of its own, which closes it."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._queue: queue.Queue[Timed | Exception | None] = queue.Queue(AHEAD)
        self._thread = threading.Thread(target=self._run, name=f"view {reader.name}", daemon=True)
        self._thread.start()

    def take(self, *, timeout: float | None = None, newest: bool = False) -> Timed | None:
        """The next picture with its time, or None at the end. Raises `queue.Empty`, or what the reader raised."""
        item = self._queue.get(timeout=None if timeout is None else max(timeout, 0))
        while newest and not self._queue.empty():
            item = self._queue.get()
        if isinstance(item, Exception):
            raise item
        return item

    def close(self) -> None:
        self._queue.shutdown()
        self._thread.join(CLOSE_WAIT_S)

    def _run(self) -> None:
        reader, clock = self._reader, Clock()
        with closing(reader), suppress(queue.ShutDown):
            try:
                for picture in reader.pictures():
                    at = time.monotonic() if reader.live else clock.tick(picture.stamp, 1 / reader.fps, live=False)
                    self._queue.put((at, picture))
                self._queue.put(None)
            except Exception as error:
                self._queue.put(error)
