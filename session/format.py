"""How a session is stored. docs/sessions.md describes it."""

import json
import os
import secrets
import zlib
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from ..capture.recorded import DATABASE, MANIFEST, Media, check_format
from ..config import Settings
from ..pipeline import Ellipse, Person, Segment

EDITS, SCORES = "edits.jsonl", "episodes.json"
MEASURED = [f"{name}*" for name in (MANIFEST, DATABASE, SCORES)]
MEASURED += [f"{view}{number}.mp4" for view in ("video", "right", "depth") for number in ("", "-[0-9]*")]
PERSON_COLUMNS = (
    *("person", "x", "y", "z", "range_error", "position_kind", "yaw", "pitch", "uncertainty", "target"),
    *("target_probability", "head_x", "head_y", "head_w", "head_h", "box_x", "box_y", "box_w", "box_h", "score"),
    *("ellipse_x", "ellipse_y", "ellipse_rx", "ellipse_ry", "ellipse_support", "rest_yaw", "rest_pitch"),
)
FLOOR_COLUMNS = ("floor_tilt", "floor_roll", "floor_height", "floor_kind")
FRAME_COLUMNS = ("frame", "time", "captured", "after_gap", "camera", *FLOOR_COLUMNS)
SCHEMA = f"""
CREATE TABLE cameras (id INTEGER PRIMARY KEY, width, height, fx, fy, cx, cy, distortion, fisheye);
CREATE TABLE frames (
    frame INTEGER PRIMARY KEY, time, captured, after_gap, camera REFERENCES cameras, {", ".join(FLOOR_COLUMNS)}
);
CREATE INDEX times ON frames (time);
CREATE TABLE people (frame, {", ".join(PERSON_COLUMNS)}, segments, PRIMARY KEY (frame, person)) WITHOUT ROWID;
CREATE TABLE masks (frame INTEGER PRIMARY KEY, width, height, runs);
CREATE TABLE gaps (start PRIMARY KEY, end, reason);
CREATE TABLE notes (time, text);
CREATE TABLE tracks (person INTEGER PRIMARY KEY, bands, colours);
"""


class Manifest(Media):
    """docs/sessions.md says what each field is."""

    eyeline: str
    created: datetime
    source: str
    titles: tuple[str, ...] = ()
    relative: str | None = None
    size: int | None = None
    offset: float = 0.0
    steady: bool = True
    settings: Settings
    task: str | None = None
    rescore: bool = False
    complete: bool = False

    @classmethod
    def load(cls, folder: Path) -> Manifest:
        """It raises `EyelineError` for a newer format, and `ValueError` if it is damaged."""
        stored = json.loads((folder / MANIFEST).read_bytes())
        if isinstance(stored, dict) and isinstance(stored.get("format"), int):
            check_format(folder, stored["format"])
        return cls.model_validate(stored)

    def refer(self, source: Path, folder: Path) -> None:
        self.path, self.relative = as_text(str(source.resolve())), None
        self.size = source.stat().st_size if source.is_file() else None
        with suppress(ValueError):  # They are on different drives.
            self.relative = as_text(Path(os.path.relpath(source.resolve(), folder.resolve())).as_posix())

    def places(self, folder: Path) -> list[Path]:
        """Where the source may be: where it was, or where it was as seen from the session's folder."""
        return [(folder / place).resolve() for place in (self.path, self.relative) if place]

    def save(self, folder: Path) -> None:
        replace_text(folder / MANIFEST, self.model_dump_json(indent=2) + "\n")


def replace_text(path: Path, text: str) -> None:
    """The file changes whole or not at all."""
    draft = path.with_name(f"{path.name}.{secrets.token_hex(4)}.part")
    try:
        draft.write_text(text, "utf-8")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def is_measured(path: Path) -> bool:
    """Whether recording or analysing makes a file of that name."""
    return any(path.match(name, case_sensitive=False) for name in MEASURED)


def as_text(name: str) -> str:
    """A file name may hold bytes that are no text."""
    return os.fsencode(name).decode("utf-8", "replace")


def person_row(p: Person) -> tuple[Any, ...]:
    """The `PERSON_COLUMNS`, and the segments."""
    position, head, ellipse = p.position or (None,) * 3, p.head_box or (None,) * 4, p.ellipse or (None,) * 5
    where = *position, p.range_error, p.position_kind
    looking = p.yaw, p.pitch, p.uncertainty, p.target, p.target_probability
    segments = json.dumps(p.segments, separators=(",", ":")) if p.segments else None
    return p.id, *where, *looking, *head, *p.box, p.score, *ellipse, p.rest_yaw, p.rest_pitch, segments


def row_person(row: tuple[Any, ...], id: int, target: int | str, chance: float | None) -> Person:
    """A stored row, with the id and the target that it has after the edits."""
    head, position = (None if part[0] is None else part for part in (row[11:15], row[1:4]))
    ellipse = None if row[20] is None else Ellipse(*row[20:25])
    segments = tuple(Segment(*values) for values in json.loads(row[27])) if row[27] else ()
    measured = row[15:19], row[19], head, ellipse, *row[6:9], position, *row[4:6]
    return Person(id, *measured, target, chance, *row[25:27], segments)  # type: ignore


def packed(labels: np.ndarray) -> bytes:
    """The lengths of the runs along the rows, then their labels: little-endian 32-bit integers, deflated."""
    flat = labels.ravel()
    ends = np.append(np.flatnonzero(flat[1:] != flat[:-1]), flat.size - 1)
    return zlib.compress(np.concatenate([np.diff(ends, prepend=-1), flat[ends]]).astype("<u4").tobytes(), 1)


def unpacked(runs: bytes, width: int, height: int) -> np.ndarray:
    """Raises `ValueError` or `zlib.error` if they are damaged."""
    lengths, labels = np.frombuffer(zlib.decompressobj().decompress(runs, 8 * width * height), "<u4").reshape(2, -1)
    if lengths.sum() != width * height:
        raise ValueError("a mask has the wrong size")
    return np.repeat(labels.astype(np.uint16), lengths).reshape(height, width)
