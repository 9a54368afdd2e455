"""Sessions as the commands write them, and what is said of one when it ends."""

import math
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

import click

from ..capture import Source
from ..config import EyelineError, Settings
from ..pipeline import Scene
from ..session import Session, SessionWriter
from ..session.format import EDITS
from ..session.pruning import pruned, size_of
from .console import counted, say
from .outputs import Output
from .summary import summary

ANNOTATED, MOST_SHOWN_NOTES = "annotated.mp4", 50
CHECK_S, PARTS_OF_A_CAP = 2.0, 8


def unused(wanted: Path, suffix: str = "") -> Path:
    """That name, or the first with a number added that nothing has."""
    names = (wanted.with_name(f"{wanted.name}{f'-{number}' * (number > 1)}{suffix}") for number in count(1))
    return next(name for name in names if not name.exists())


def finish(folder: Path) -> str:
    """Join the tracks of a session that has just ended, if its settings ask for that, and sum it up."""
    with Session(folder) as session:
        if (
            (count := session.settings.session.participants)
            and session.people
            and session.manifest.complete
            and not (folder / EDITS).exists()
        ):
            session.edit("participants", count=count)
        return summary(session)


class Recording(Output):
    """One session from start to end. A failure is raised."""

    def __init__(self, writer: SessionWriter) -> None:
        self._writer = writer

    def add(self, scene: Scene) -> None:
        self._writer.add(scene)

    def idle(self) -> None:
        self._writer.flush()

    def close(self, *, failed: bool) -> None:
        self._writer.close(failed=failed)


class Recorder(Output):
    """Sessions inside `home` that any thread may start and stop. A failure stops the recording alone.

    A long recording goes on in new sessions. Each is finished as it ends, on another thread; the newest one's summary
    is kept for `summary`, and those before are said.
    """

    def __init__(self, source: Source, settings: Settings, home: Path) -> None:
        self.failed = False
        self._finishing, self._last = ThreadPoolExecutor(1, "summary"), ""
        self._source, self._settings, self._home = source, settings, home
        self._writer: SessionWriter | None = None
        self._ending: SessionWriter | None = None
        self._notes: list[tuple[float, str]] = []
        self._lock, self._closed, self._news, self._checked = threading.RLock(), False, "", 0.0

    def start(self) -> None:
        with self._lock:
            if self._closed:
                raise EyelineError(f"{self._source.name} has ended")
            self._writer, self._news = self._writer or self._new(), ""

    def stop(self, failure: EyelineError | None = None, *, failed: bool = False) -> None:
        with self._lock:
            writers, self._ending, self._writer = (self._ending, self._writer), None, None
            for writer in filter(None, writers):
                self._close(writer, failure, failed=failed)

    def note(self, text: str, time: float | None) -> None:
        """At that time of the source, or now."""
        with self._lock:
            if not self._writer:
                raise EyelineError("notes go into a recording: start one first")
            at = self._writer.now() if time is None else max(time - self._writer.offset, 0)
            self._writer.note(text, at)
            self._notes = [*self._notes[-MOST_SHOWN_NOTES:], (at + self._writer.offset, text)]

    def state(self) -> dict[str, Any]:
        writer = self._writer
        return {"recording": writer and {"seconds": writer.now()}, "news": self._news, "notes": self._notes}

    def add(self, scene: Scene) -> None:
        with self._writing() as writer:
            if not writer:
                return
            writer.add(scene)
            if ending := self._ending:  # It takes the scenes of frames that came before the new session began.
                if not writer.frames:
                    ending.add(scene)
                    return
                self._ending = None
                self._close(ending)
                self._news = ""
            if writer.seconds >= self._checked + CHECK_S or writer.seconds >= 3600 * self._settings.session.hours:
                self._checked = writer.seconds
                self._tend(writer)

    def idle(self) -> None:
        with self._writing() as writer:
            if writer:
                writer.flush()

    def close(self, *, failed: bool) -> None:
        with self._lock:
            self._closed = True
            self.stop(failed=failed)

    def summary(self) -> str:
        """Of the last whole session, if there is one. Call it when all is over."""
        self._finishing.shutdown()
        return self._last

    def _sum_up(self, folder: Path) -> None:
        try:
            earlier, self._last = self._last, finish(folder)
        except Exception as error:
            say(f"Warning: {folder} is saved, but could not be summed up: {error}")
        else:
            if earlier:
                say(earlier)

    def _new(self) -> SessionWriter:
        folder = unused(self._home / f"{self._source.stem}-{datetime.now():%Y-%m-%d-%H%M%S}")
        writer, self._checked = SessionWriter(folder, self._source, self._settings, video=True), 0.0
        say(f"Recording to {folder}")
        return writer

    def _tend(self, writer: SessionWriter) -> None:
        limits, cap = self._settings.session, (self._settings.session.cap or math.inf) * 1e9
        if writer.seconds >= 3600 * limits.hours or (limits.cap and size_of(writer.folder) > cap / PARTS_OF_A_CAP):
            self._ending, self._writer = writer, self._new()
        for folder in pruned(self._home, self._source, cap, writer.folder) if limits.cap else ():
            say(f"Deleted {folder}, to stay under session.cap")

    def _close(self, writer: SessionWriter, failure: EyelineError | None = None, *, failed: bool = False) -> None:
        try:
            writer.close(failed=failed or failure is not None)
        except EyelineError as error:
            failure = failure or error
        shown = click.format_filename(writer.folder)
        self._news = f"Saved in {shown}. Open it with eyeline review." if writer.frames else ""
        if failure:
            kept = f"; what came before is in {shown}" if writer.frames else ""
            self.failed, self._news = True, f"The recording has stopped: {failure}{kept}"
            say(f"Error: {self._news}")
        elif writer.frames:
            self._finishing.submit(self._sum_up, writer.folder)
        if writer.skipped:
            say(f"Warning: {shown} lacks {counted(writer.skipped, 'picture', 'pictures')}: encoding was too slow")

    @contextmanager
    def _writing(self) -> Iterator[SessionWriter | None]:
        with self._lock:
            try:
                yield self._writer
            except EyelineError as error:
                self.stop(error)
