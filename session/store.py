"""The measurements of a session, as they were stored."""

import json
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ..calibration import Camera
from ..capture.recorded import DATABASE, MANIFEST
from ..config import EyelineError
from .format import Manifest, unpacked


class Store:
    """One thread at a time may use it. A session that is still recording shows what was there when it was opened."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        if not (folder / MANIFEST).is_file():
            inside = sorted(folder.glob(f"*/{MANIFEST}"))
            hint = f"; did you mean {inside[0].parent}?" if inside else ""
            reason = f"it has no {MANIFEST}" if folder.exists() else "it does not exist"
            raise EyelineError(f"{folder} is not a session: {reason}{hint}")
        with self.reading():
            self.manifest = Manifest.load(folder)
            address = f"{(folder / DATABASE).resolve().as_uri()}?mode=ro"
            self._database = sqlite3.connect(address, uri=True, check_same_thread=False)
            try:
                self._database.execute("BEGIN")
                self.cameras = {
                    key: Camera(width, height, fx, fy, cx, cy, tuple(json.loads(lens)), bool(fisheye))
                    for key, width, height, fx, fy, cx, cy, lens, fisheye in self.query("SELECT * FROM cameras")
                }
                self.last_frame: int = self.query("SELECT max(frame) FROM frames")[0][0] or 0
            except BaseException:
                self.close()
                raise

    def query(self, sql: str, *values: object) -> list[tuple[Any, ...]]:
        with self.reading():
            return self._database.execute(sql, values).fetchall()

    def labels(self, frame: int) -> np.ndarray | None:
        """At the cut's size: n for the frame's n-th stored person, and 0 for nobody."""
        found = self.query("SELECT runs, width, height FROM masks WHERE frame = ?", frame)
        with self.reading():
            return unpacked(*found[0]) if found else None

    def close(self) -> None:
        self._database.close()

    @contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise EyelineError(f"cannot read the session {self.folder}: {error.strerror}") from None
        except (sqlite3.Error, zlib.error, ValueError, LookupError, TypeError) as error:
            raise EyelineError(f"the session {self.folder} is damaged: {str(error).splitlines()[0]}") from None
