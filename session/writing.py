"""Stores scenes as they come, so that a session opens even after the process was killed."""

import json
import math
import os
import shutil
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import astuple
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Self

import numpy as np

from ..calibration import Camera
from ..capture import Frame, Source
from ..capture.recorded import DATABASE, VERSION
from ..capture.source import SILENCE_S
from ..config import EyelineError, Settings
from ..config.files import changed, plain_values
from ..pipeline import Scene
from .edits import SCORING, checked
from .format import PERSON_COLUMNS, SCHEMA, Manifest, as_text, packed, person_row
from .media import MediaWriter
from .plan import Plan
from .tally import Tally

COMMIT_S = 0.5


class SessionWriter:
    """Makes a new session at `folder`. Use it in `with`, or call `close`; one thread at a time may call it.

    It stores the source's pictures if `video` is true or the source is no file, and otherwise refers to the file.
    If the source is already running, the session's times and frames count from the next frame. A session that gets no
    scene is removed again. `task` is kept in the manifest, to know the same analysis by.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        source: Source,
        settings: Settings | None = None,
        *,
        video: bool = False,
        task: str | None = None,
    ) -> None:
        self.folder, self.frames, self.seconds, self._source = Path(folder), 0, 0.0, source
        self._manifest = manifest = Manifest(
            format=VERSION,
            fps=source.fps,
            eyeline=version("eyeline"),
            created=datetime.now().astimezone(),
            source=as_text(source.name),
            titles=tuple(map(as_text, source.titles)),
            settings=settings or Settings(),
            task=task,
        )
        self._cameras: dict[Camera, int] = {}
        self._colours: dict[int, np.ndarray] = {}
        self._origin: tuple[int, float] | None = None if source.hurried and source.latest else (0, 0.0)
        self._committed, self._saving = -COMMIT_S, threading.Lock()
        self._down: str | None = None
        self._scored_with: Settings | None = None
        self._media: MediaWriter | None = None
        with self._writing():
            if self.folder.exists():
                raise EyelineError(f"{folder} exists, and a session is never overwritten: move it, or choose another")
            self.folder.mkdir(parents=True)
            if source.path:
                manifest.refer(source.path, self.folder)
            self._database = sqlite3.connect(self.folder / DATABASE, check_same_thread=False)
            self._database.executescript(
                f"PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; BEGIN; {SCHEMA} END;"
            )
            self._save_manifest()
        if manifest.settings.session.pictures and (video or not source.path):
            self._media = MediaWriter(self.folder, source.fps, manifest.clips, self._save_manifest)
        source.listeners.append(self._hear)

    @property
    def offset(self) -> float:
        """The source's time at the session's start."""
        return self._manifest.offset

    @property
    def skipped(self) -> int:
        """The pictures that are missing from the video, because the encoder had no time for them."""
        return self._media.skipped if self._media else 0

    def add(self, scene: Scene) -> None:
        if self._origin is None or scene.number <= self._origin[0]:
            return
        run, number, at = self._database.execute, scene.number - self._origin[0], scene.time - self._origin[1]
        after_gap = scene.after_gap and self.frames > 0
        if scene.settings is not self._scored_with:
            self._adopt(scene.settings)
        with self._writing():
            if scene.camera not in self._cameras:
                self._cameras[scene.camera] = key = len(self._cameras) + 1
                *pinhole, distortion, fisheye = astuple(scene.camera)
                run(f"INSERT INTO cameras VALUES (?{', ?' * 8})", (key, *pinhole, json.dumps(distortion), fisheye))
            if after_gap or self._down is not None:  # With no gap, the source failed while this scene was analysed.
                self._store_gap(at if after_gap else None)
            frame = number, at, scene.captured, after_gap, self._cameras[scene.camera]
            run(
                f"INSERT INTO frames VALUES (?{', ?' * 8})",
                frame + (astuple(scene.floor) if scene.floor else (None,) * 4),
            )
            rows = [(number, *person_row(person)) for person in scene.people]
            self._database.executemany(f"INSERT INTO people VALUES (?{', ?' * len(PERSON_COLUMNS)}, ?)", rows)
            if rows and self._manifest.settings.session.pictures:
                run("INSERT INTO masks VALUES (?, ?, ?, ?)", (number, *scene.labels.shape[::-1], packed(scene.labels)))
        colours = np.zeros((len(rows), 1, 1)) if scene.colours is None else scene.colours
        self._colours.update(zip((person.id for person in scene.people), colours, strict=False))
        self._tally.add(at, {person.id: person.target for person in scene.people}, after_gap=after_gap)
        self.frames, self.seconds, self._last, self._down = self.frames + 1, at, number, None
        if time.monotonic() - self._committed >= COMMIT_S:
            self.flush()

    def now(self) -> float:
        """The session's time, which runs on while a live source is down."""
        latest = self._source.latest
        if latest and latest.captured and self._origin:
            return max(latest.time - self._origin[1] + time.time() - latest.captured, self.seconds)
        return self.seconds

    def note(self, text: str = "", time: float | None = None) -> None:
        """A note, or with no text a marker, at that time of the session or else now."""
        note = checked({"kind": "note", "time": self.now() if time is None else time, "text": text}).model_dump()
        with self._writing():
            self._database.execute("INSERT INTO notes VALUES (?, ?)", (round(note["time"], 3), note["text"]))
        self.flush()

    def flush(self) -> None:
        """Call it now and then while no scenes come, so that downtime is stored as it lasts."""
        source = self._source
        with self._writing():
            silence = time.time() - source.latest.captured if source.latest and source.latest.captured else 0
            if (
                self.frames
                and source.live
                and not source.stopped
                and (source.trouble or silence > SILENCE_S + 1 / source.fps)
            ):
                self._down = source.trouble or self._down or ""
                self._store_gap(self.now())
            colours = [(who, len(own), own.astype("<f2").tobytes()) for who, own in self._colours.items()]
            self._database.executemany("INSERT OR REPLACE INTO tracks VALUES (?, ?, ?)", colours)
            self._database.commit()
        self._colours.clear()
        self._committed = time.monotonic()
        if self._manifest.steady and not source.steady:
            self._manifest.steady = False
            self._save_manifest()
        if self._media:
            self._media.check()

    def close(self, *, failed: bool = False) -> None:
        self._source.listeners.remove(self._hear)
        with ExitStack() as stack:
            if not self.frames:
                stack.callback(shutil.rmtree, self.folder, ignore_errors=True)
            stack.callback(self._database.close)
            try:
                if self._media:
                    self._media.close()
            finally:
                self.flush()
            manifest = self._manifest
            manifest.complete = not failed and (self._source.hurried or self._source.exhausted)
            self._save_manifest()
            if self.frames and not manifest.rescore:
                self._tally.scores(Plan(manifest).key(self._last)).save(self.folder)
            self._database.execute("PRAGMA busy_timeout = 0")
            with self._writing():
                try:  # One file, which opens from a read-only place too.
                    self._database.execute("PRAGMA journal_mode = DELETE")
                except sqlite3.OperationalError as error:
                    if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:  # Someone is reading it.
                        raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        self.close(failed=failure is not None)

    def _hear(self, frame: Frame) -> None:
        if self._origin is None:
            self._manifest.offset, self._origin = frame.time, (frame.number - 1, frame.time)
        if self._media:
            self._media.add(frame, frame.time - self._origin[1], wait=not self._source.hurried)

    def _adopt(self, settings: Settings) -> None:
        """The last targets hold for the whole session, so earlier scenes are scored again when it is read."""
        manifest, values, self._scored_with = self._manifest, plain_values(settings, SCORING), settings
        if not self.frames:
            self._tally = Tally(settings.attention)
        if values != plain_values(manifest.settings, SCORING):
            manifest.settings, manifest.rescore = changed(manifest.settings, values), self.frames > 0
            self._save_manifest()

    def _store_gap(self, end: float | None) -> None:
        """From the last scene up to `end`, in place of what was stored of it so far."""
        self._database.execute("DELETE FROM gaps WHERE start > ?", (self.seconds,))
        if end is not None and end > self.seconds:
            start = max(self._tally.down_from(end), math.nextafter(self.seconds, end))
            self._database.execute("INSERT INTO gaps VALUES (?, ?, ?)", (start, end, as_text(self._down or "")))

    def _save_manifest(self) -> None:
        with self._saving, self._writing():
            self._manifest.save(self.folder)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.OperationalError) as error:
            raise EyelineError(f"cannot write the session {self.folder}: {getattr(error, 'strerror', error)}") from None
