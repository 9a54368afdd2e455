"""A reader on a thread of its own, behind a bounded queue."""

import logging
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Self

from ..config import EyelineError
from .clock import Clock
from .frame import Frame
from .geometry import Geometry
from .reader import Reader

QUEUE_LENGTH, UNHURRIED_FRAMES = 4, 3
POLL_S, CLOSE_WAIT_S = 0.1, 1.0
FIRST_RETRY_S, LONGEST_RETRY_S = 0.5, 8.0
SILENCE_S, HUNG = 2.0, 12  # The latter is in times a reader's patience.

log = logging.getLogger(__name__)


class Source:
    """Iterate over it for `Frame`s; close it, or use it in `with`. `open_source` makes one.

    From a file every frame comes, unless it is `paced`. Live or paced, the newest frame wins and `dropped` counts the
    others. A live source that fails is opened again until it works, and `trouble` says meanwhile what is wrong.
    """

    def __init__(self, reader: Reader, geometry: Geometry, *, paced: bool = False, patient: bool = False) -> None:
        self._trouble: str | None = None
        try:
            reader.open()
        except EyelineError as error:
            if not patient or reader.path:
                raise
            log.warning("%s; waiting for it", error)
            reader.live, self._trouble = True, str(error)
        self._awaited = bool(self._trouble)
        self.dropped = 0
        self.exhausted = False
        """Whether the last frame of a file has been handed out."""
        self.latest: Frame | None = None
        """The last frame that was read."""
        self.listeners: list[Callable[[Frame], None]] = []
        """Each is given every frame on the reading thread, also those that are then dropped."""
        self._clock, self._done, self._heard, self._stopped_at = Clock(), 0, 0.0, math.inf
        self._reader, self._geometry, self._paced = reader, geometry, paced and not reader.live
        self._frames: deque[Frame] = deque()
        self._changed = threading.Condition()
        self._stopping = self._ended = False
        self._error: Exception | None = None
        self._thread = threading.Thread(target=self._run, name=f"source {reader.name}", daemon=True)

    @property
    def name(self) -> str:
        return self._reader.name

    @property
    def stem(self) -> str:
        return self._reader.stem

    @property
    def titles(self) -> tuple[str, ...]:
        return self._reader.titles

    @property
    def path(self) -> Path | None:
        return self._reader.path

    @property
    def live(self) -> bool:
        return self._reader.live

    @property
    def fps(self) -> float:
        """The rate that the source claims. Frame times do not rest on it."""
        return self._reader.fps

    @property
    def length(self) -> int | None:
        """About how many frames a file has."""
        return self._reader.length

    @property
    def warning(self) -> str | None:
        """What was wrong with a file that could be read only in part."""
        return self._reader.warning

    @property
    def trouble(self) -> str | None:
        return self._trouble or (
            f"{self.name} sends no pictures" if self._silence_s() > self._reader.patience_s else None
        )

    @property
    def steady(self) -> bool:
        """Whether the times so far follow the source's own stamps, with no jump."""
        return self._clock.steady

    @property
    def hurried(self) -> bool:
        """Whether frames come at their own pace, and cannot wait."""
        return self.live or self._paced

    @property
    def stopped(self) -> bool:
        return self._stopping

    def __iter__(self) -> Iterator[Frame]:
        if self._thread.ident is None and not self._stopping:
            self._heard = time.monotonic()
            self._thread.start()
        while not self._stopping:
            with self._changed:
                if not self._frames:
                    if self._error is not None:
                        raise self._error
                    if self._ended:
                        self.exhausted = not self._stopping
                        return
                    if (silence_s := self._silence_s()) > HUNG * self._reader.patience_s:  # Only a new process helps.
                        raise EyelineError(f"the driver of {self.name} has hung for {silence_s:.0f} s")
                    self._changed.wait(POLL_S)
                    continue
                frame = self._frames.popleft()
                self._changed.notify_all()
            yield frame
            self._done += 1

    def upcoming(self) -> tuple[Frame, ...]:
        """The frames that are read already and will surely come next."""
        with self._changed:
            return () if self.hurried else tuple(self._frames)

    def stop(self) -> None:
        """End the iteration soon. It takes no lock, so a signal handler or another thread may call it."""
        self._stopping, self._stopped_at = True, min(self._stopped_at, time.monotonic())

    def close(self) -> None:
        self.stop()
        with self._changed:
            self._changed.notify_all()
        if self._thread.ident is None:
            self._reader.close()
        else:
            self._reader.abort()
            self._thread.join(
                max(self._stopped_at + CLOSE_WAIT_S - time.monotonic(), POLL_S)
            )  # A driver may block for ever.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _silence_s(self) -> float:
        """How long the reader has been neither delivering nor failing."""
        return time.monotonic() - self._heard if self._thread.ident and not self._ended else 0.0

    def _run(self) -> None:
        try:
            self._read()
        except Exception as error:
            self._error = error
        finally:
            self._reader.close()
            with self._changed:
                self._ended = True
                self._changed.notify_all()

    def _read(self) -> None:
        reader, clock, number, retry_s = self._reader, self._clock, 0, FIRST_RETRY_S
        at, started = 0.0, (arrived := time.monotonic())
        while not self._stopping:
            try:
                if self._trouble:
                    reader.open()
                for picture in reader.pictures():
                    if self._stopping:
                        return
                    now, self._awaited = time.monotonic(), False  # From here on, a fault is no absence.
                    camera, rig = self._geometry(picture)
                    passed, arrived, self._heard, number = now - arrived, now, now, number + 1
                    if self._trouble:  # A stream may have handed over its last pictures only as it timed out.
                        passed = max(passed, now - started - at)
                    before, at = (
                        at,
                        clock.tick(picture.stamp, passed if reader.live else 1 / reader.fps, live=reader.live),
                    )
                    started = now if number == 1 else started
                    if self._paced and number <= UNHURRIED_FRAMES:  # The first take long, as kernels are loaded.
                        while self._done < number - 1 and not self._stopping:
                            time.sleep(POLL_S / 20)
                        started = max(started, (now := time.monotonic()) - at)
                    if self._paced:
                        self._sleep(started + at - now)
                    after_gap = (
                        number > 1 and reader.live and bool(self._trouble or at - before > SILENCE_S + 1 / reader.fps)
                    )
                    if self._trouble:
                        log.warning("reconnected after this: %s", self._trouble)
                        self._trouble, retry_s = None, FIRST_RETRY_S
                    captured = time.time() if self.hurried else None
                    self._put(
                        Frame(
                            picture.image,
                            number,
                            at,
                            camera,
                            captured,
                            after_gap or picture.after_gap,
                            picture.right,
                            rig,
                            picture.depth,
                            picture.depth_scale,
                            picture.depth_unit,
                        )
                    )
                if reader.live and not self._stopping:
                    raise EyelineError(f"{reader.name} ended")
                return
            except EyelineError as error:
                if not reader.live or (number == 0 and not self._awaited):
                    raise
                if self._trouble is None:
                    log.warning("%s; reconnecting", error)
                self._trouble = str(error)
                clock.interrupt()
                reader.close()
                self._sleep(retry_s)
                self._heard = time.monotonic()
                retry_s = min(2 * retry_s, LONGEST_RETRY_S)

    def _put(self, frame: Frame) -> None:
        self.latest = frame
        for listener in self.listeners.copy():
            listener(frame)
        with self._changed:
            if self._frames and self.hurried:
                self.dropped += 1
                if self._frames.pop().after_gap:
                    frame = replace(frame, after_gap=True)
            while len(self._frames) >= QUEUE_LENGTH and not self._stopping:
                self._changed.wait(POLL_S)
            self._frames.append(frame)
            self._changed.notify_all()

    def _sleep(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while not self._stopping and (left := until - time.monotonic()) > 0:
            time.sleep(min(left, POLL_S))
