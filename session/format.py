"""How a session is stored. docs/sessions.md describes it."""

import zlib
from datetime import datetime
from typing import Any

import numpy as np
from pydantic import BaseModel

from ..config import Settings
from ..pipeline import Ellipse, Person

VERSION = 1
MANIFEST, DATABASE = "manifest.json", "session.sqlite"
PERSON_COLUMNS = (
    *("person", "x", "y", "z", "range_error", "position_kind", "yaw", "pitch", "uncertainty", "target"),
    *("target_probability", "head_x", "head_y", "head_w", "head_h", "box_x", "box_y", "box_w", "box_h", "score"),
    *("ellipse_x", "ellipse_y", "ellipse_rx", "ellipse_ry", "ellipse_support", "rest_yaw", "rest_pitch"),
)
FLOOR_COLUMNS = ("floor_tilt", "floor_roll", "floor_height", "floor_kind")
SCHEMA = f"""
CREATE TABLE cameras (id INTEGER PRIMARY KEY, width, height, fx, fy, cx, cy, distortion, fisheye);
CREATE TABLE frames (
    frame INTEGER PRIMARY KEY, time, captured, after_gap, camera REFERENCES cameras, {", ".join(FLOOR_COLUMNS)}
);
CREATE TABLE people (frame, {", ".join(PERSON_COLUMNS)}, PRIMARY KEY (frame, person)) WITHOUT ROWID;
CREATE TABLE masks (frame INTEGER PRIMARY KEY, width, height, runs);
"""


class Manifest(BaseModel):
    """`source` holds no password. `path` is set for a file or folder, and `complete` at a clean end."""

    format: int
    eyeline: str
    created: datetime
    source: str
    path: str | None
    settings: Settings
    complete: bool = False


def person_row(p: Person) -> tuple[Any, ...]:
    position, head, ellipse = p.position or (None,) * 3, p.head_box or (None,) * 4, p.ellipse or (None,) * 5
    looking = p.yaw, p.pitch, p.uncertainty, p.target, p.target_probability
    return (
        p.id,
        *position,
        p.range_error,
        p.position_kind,
        *looking,
        *head,
        *p.box,
        p.score,
        *ellipse,
        p.rest_yaw,
        p.rest_pitch,
    )


def row_person(row: tuple[Any, ...]) -> Person:
    head, position = (None if part[0] is None else part for part in (row[11:15], row[1:4]))
    ellipse = None if row[20] is None else Ellipse(*row[20:25])
    return Person(row[0], row[15:19], row[19], head, ellipse, *row[6:9], position, *row[4:6], *row[9:11], *row[25:27])  # type: ignore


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
