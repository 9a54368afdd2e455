"""Sessions as the commands write them, and what is said of one when it ends."""

import threading
from collections.abc import Callable
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

import click

from ..capture import Source
from ..config import EyelineError, Settings
from ..pipeline import Scene
from ..session import Session, SessionWriter
from .console import counted, say
from .outputs import Output
from .summary import summary

ANNOTATED, MOST_SHOWN_NOTES = "annotated.mp4", 50


def unused(wanted: Path, suffix: str = "") -> Path:
    """That name, or the first with a number added that nothing has."""
    names = (wanted.with_name(f"{wanted.name}{f'-{number}' * (number > 1)}{suffix}") for number in count(1))
    return next(name for name in names if not name.exists())


def finish(folder: Path) -> str:
    """Join the tracks of a session that has just ended, if its settings ask for that, and sum it up."""
    with Session(folder) as session:
        if (count := session.settings.session.participants) and session.people:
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
    """Sessions inside `home` that any thread may start and stop. A failure stops the recording alone, and is kept."""

    def __init__(self, source: Source, settings: Settings, home: Path) -> None:
        self.failure: EyelineError | None = None
        self.sessions: list[Path] = []
        self._source, self._settings, self._home = source, settings, home
        self._writer: SessionWriter | None = None
        self._notes: list[tuple[float, str]] = []
        self._lock, self._closed, self._news = threading.RLock(), False, ""

    def start(self) -> None:
        with self._lock:
            if self._closed:
                raise EyelineError(f"{self._source.name} has ended")
            if not self._writer:
                folder = unused(self._home / f"{self._source.stem}-{datetime.now():%Y-%m-%d-%H%M%S}")
                self._writer, self._news = SessionWriter(folder, self._source, self._settings, video=True), ""
                say(f"Recording to {folder}")

    def stop(self, failure: EyelineError | None = None, *, failed: bool = False) -> None:
        with self._lock:
            if not (writer := self._writer):
                return
            self._writer = None
            try:
                writer.close(failed=failed or failure is not None)
            except EyelineError as error:
                failure = failure or error
            shown = click.format_filename(writer.folder)
            self._news = f"Saved in {shown}. Open it with eyeline review." if writer.frames else ""
            if failure:
                kept = f"; what came before is in {shown}" if writer.frames else ""
                self.failure = EyelineError(f"the recording has stopped: {failure}{kept}")
                say(news := f"T{str(self.failure)[1:]}")
                self._news = news
            elif writer.frames:
                self.sessions.append(writer.folder)
            if writer.skipped:
                say(f"Warning: {shown} lacks {counted(writer.skipped, 'picture', 'pictures')}: encoding was too slow")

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
        self._try(lambda writer: writer.add(scene))

    def idle(self) -> None:
        self._try(SessionWriter.flush)

    def close(self, *, failed: bool) -> None:
        with self._lock:
            self._closed = True
            self.stop(failed=failed)

    def _try(self, step: Callable[[SessionWriter], None]) -> None:
        with self._lock:
            try:
                if self._writer:
                    step(self._writer)
            except EyelineError as error:
                self.stop(error)
