"""Stores scenes as they come, so that a session opens even after the process was killed."""

import json
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Self

from ..calibration import Camera
from ..capture import Source
from ..config import EyelineError, Settings
from ..pipeline import Scene
from .format import DATABASE, MANIFEST, PERSON_COLUMNS, SCHEMA, VERSION, Manifest, packed, person_row

COMMIT_S = 0.5


def require_new(folder: Path) -> None:
    if folder.exists():
        raise EyelineError(f"{folder} exists, and a session is never overwritten: move it, or choose another folder")


class SessionWriter:
    """Makes a new session at `folder`. Use it in `with`, or call `close`; one thread at a time may call it."""

    def __init__(self, folder: str | os.PathLike[str], source: Source, settings: Settings | None = None) -> None:
        self.folder, self._source = Path(folder), source
        self._manifest = Manifest(
            format=VERSION,
            eyeline=version("eyeline"),
            created=datetime.now().astimezone(),
            source=_text(source.name),
            path=_text(str(source.path.resolve())) if source.path else None,
            settings=settings or Settings(),
        )
        self._cameras: dict[Camera, int] = {}
        self._committed = -COMMIT_S
        with self._writing():
            require_new(self.folder)
            self.folder.mkdir(parents=True)
            self._database = sqlite3.connect(self.folder / DATABASE, check_same_thread=False)
            self._database.executescript(
                f"PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; BEGIN; {SCHEMA} END;"
            )
            self._write_manifest()

    def add(self, scene: Scene) -> None:
        run, number = self._database.execute, scene.number
        with self._writing():
            if scene.camera not in self._cameras:
                self._cameras[scene.camera] = key = len(self._cameras) + 1
                *pinhole, distortion, fisheye = astuple(scene.camera)
                run(f"INSERT INTO cameras VALUES (?{', ?' * 8})", (key, *pinhole, json.dumps(distortion), fisheye))
            frame = number, scene.time, scene.captured, scene.after_gap, self._cameras[scene.camera]
            run(
                f"INSERT INTO frames VALUES (?{', ?' * 8})",
                frame + (astuple(scene.floor) if scene.floor else (None,) * 4),
            )
            if scene.people:
                rows = [(number, *person_row(person)) for person in scene.people]
                self._database.executemany(f"INSERT INTO people VALUES (?{', ?' * len(PERSON_COLUMNS)})", rows)
                run("INSERT INTO masks VALUES (?, ?, ?, ?)", (number, *scene.labels.shape[::-1], packed(scene.labels)))
        if time.monotonic() - self._committed >= COMMIT_S:
            self.flush()

    def flush(self) -> None:
        with self._writing():
            self._database.commit()
        self._committed = time.monotonic()

    def close(self, *, failed: bool = False) -> None:
        try:
            self.flush()
            with self._writing():
                self._manifest.complete = not failed and (self._source.live or self._source.exhausted)
                self._write_manifest()
                self._database.execute("PRAGMA busy_timeout = 0")
                try:  # One file, which opens from a read-only place too.
                    self._database.execute("PRAGMA journal_mode = DELETE")
                except sqlite3.OperationalError as error:
                    if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:  # Someone is reading it.
                        raise
        finally:
            self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        self.close(failed=failure is not None)

    def _write_manifest(self) -> None:
        draft = self.folder / f"{MANIFEST}.part"
        draft.write_text(self._manifest.model_dump_json(indent=2) + "\n", "utf-8")
        draft.replace(self.folder / MANIFEST)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.OperationalError) as error:
            raise EyelineError(f"cannot write the session {self.folder}: {getattr(error, 'strerror', error)}") from None


def _text(name: str) -> str:
    """A file name may hold bytes that are no text."""
    return os.fsencode(name).decode("utf-8", "replace")
