"""Reads a stored session."""

import json
import os
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, Self

import numpy as np

from ..calibration import Camera
from ..calibration.floor import Floor
from ..config import EyelineError
from ..pipeline import Episode, Person
from ..pipeline.episodes import episodes_of
from ..pipeline.scene import id_mask
from .format import DATABASE, FLOOR_COLUMNS, MANIFEST, PERSON_COLUMNS, VERSION, Manifest, row_person, unpacked


@dataclass(frozen=True)
class Moment:
    """A stored scene, without its pictures."""

    number: int
    time: float
    captured: float | None
    after_gap: bool
    camera: Camera
    floor: Floor | None
    people: tuple[Person, ...]


class Session:
    """Iterate over it for `Moment`s. It may still be recording; it then shows what was there when it was opened."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder)
        if not (self.folder / MANIFEST).is_file():
            inside = sorted(self.folder.glob(f"*/{MANIFEST}"))
            hint = f"; did you mean {inside[0].parent}?" if inside else ""
            reason = f"it has no {MANIFEST}" if self.folder.exists() else "it does not exist"
            raise EyelineError(f"{self.folder} is not a session: {reason}{hint}")
        with self._reading():
            stored = json.loads((self.folder / MANIFEST).read_bytes())
            if stored["format"] > VERSION:
                raise EyelineError(
                    f"{self.folder} is from a newer Eyeline (format {stored['format']}): upgrade to open it"
                )
            self.manifest = Manifest.model_validate(stored)
            self._database = sqlite3.connect(f"{(self.folder / DATABASE).resolve().as_uri()}?mode=ro", uri=True)
            self._database.execute("BEGIN")
            self._cameras = {
                key: Camera(width, height, fx, fy, cx, cy, tuple(json.loads(distortion)), bool(fisheye))
                for key, width, height, fx, fy, cx, cy, distortion, fisheye in self._database.execute(
                    "SELECT * FROM cameras"
                )
            }

    def __iter__(self) -> Iterator[Moment]:
        rows = self.rows("frame", "time", "captured", "after_gap", "camera", *FLOOR_COLUMNS, *PERSON_COLUMNS)
        for (number, time, captured, after_gap, camera, *floor), group in groupby(rows, itemgetter(slice(9))):
            people = tuple(row_person(row[9:]) for row in group if row[9] is not None)
            yield Moment(
                number,
                time,
                captured,
                bool(after_gap),
                self._cameras[camera],
                Floor(*floor) if floor[-1] else None,
                people,
            )

    def rows(self, *columns: str) -> Iterator[tuple[Any, ...]]:
        """Stored columns: a row for each frame and person, and one with None for the person of a frame with nobody."""
        names = ", ".join("[" + column.replace("]", "") + "]" for column in columns)
        with self._reading():
            query = f"SELECT {names} FROM frames LEFT JOIN people USING (frame) ORDER BY frame, person"
            for row in self._database.execute(query):  # noqa: UP028 (`yield from` would close a closed cursor.)
                yield row

    def episodes(self) -> list[Episode]:
        frames = groupby(self.rows("time", "after_gap", "person", "target"), itemgetter(0, 1))
        moments = ((time, {row[2]: row[3] for row in rows if row[2]}, gap) for (time, gap), rows in frames)
        return episodes_of(moments, self.manifest.settings.attention)

    def mask(self, moment: Moment) -> np.ndarray:
        """The id of the person at each pixel of the image, and 0 elsewhere."""
        size = moment.camera.width, moment.camera.height
        if not moment.people:
            return np.zeros(size[::-1], np.int32)
        with self._reading():
            found = self._database.execute("SELECT runs, width, height FROM masks WHERE frame = ?", (moment.number,))
            return id_mask(unpacked(*found.fetchone()), [person.id for person in moment.people], size)

    def close(self) -> None:
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise EyelineError(f"cannot read the session {self.folder}: {error.strerror}") from None
        except (sqlite3.Error, zlib.error, ValueError, LookupError, TypeError) as error:
            raise EyelineError(f"the session {self.folder} is damaged: {str(error).splitlines()[0]}") from None
