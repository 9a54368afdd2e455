"""A session in the formats that other programs read."""

import csv
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ..calibration.floor import Floor
from ..config import EyelineError
from ..pipeline.orientation import facing
from .format import DATABASE, FLOOR_COLUMNS, MANIFEST, PERSON_COLUMNS
from .reading import Session

LEADING = ("frame", "time", "person", "x", "y", "z", "yaw", "pitch")
TRAILING = ("target", "head_x", "head_y", "head_w", "head_h")
TRAILING += (*(name for name in PERSON_COLUMNS if name not in LEADING + TRAILING), "captured", "after_gap")  # type: ignore


def write_mask(path: Path, mask: np.ndarray) -> None:
    """A grey PNG of person numbers: 8 bits deep if they fit, and otherwise 16."""
    highest = mask.max()
    if highest > 0xFFFF:
        raise EyelineError(f"cannot write {path.name}: person {highest} is past the 65,535 that a PNG holds")
    path.write_bytes(cv2.imencode(".png", mask.astype(np.uint8 if highest <= 0xFF else np.uint16))[1].data)


def _table(path: Path, header: Sequence[str], rows: Iterable[Iterable[Any]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerows([header] if header else [])
        writer.writerows(rows)


def _csv(session: Session, path: Path) -> None:
    floor_of = lru_cache(1)(Floor)

    def rows() -> Iterator[tuple[Any, ...]]:
        for row in session.rows(*LEADING, *TRAILING, *FLOOR_COLUMNS):
            place = (None,) * 3 if None in (row[3], row[-1]) else floor_of(*row[-4:]).place(row[3:6])
            derived = None if row[6] is None else facing(row[6]), *(value and round(value, 3) for value in place)
            yield row[0], round(row[1], 6), *row[2:8], derived[0], *row[8:], *derived[1:]

    _table(path, (*LEADING, "facing", *TRAILING, *FLOOR_COLUMNS, "room_right", "room_forward", "room_up"), rows())


def _events(session: Session, path: Path) -> None:
    rows = (
        (e.kind, e.person, e.target, *(round(time, 6) for time in (e.start, e.end, e.end - e.start)))
        for e in session.episodes()
    )
    _table(path, ("kind", "person", "target", "start", "end", "duration"), rows)


def _mot(session: Session, path: Path) -> None:
    """MOTChallenge counts pixels from 1."""
    stored = session.rows("frame", "person", "box_x", "box_y", "box_w", "box_h", "score")
    _table(path, (), ((*r[:2], round(r[2] + 1, 1), round(r[3] + 1, 1), *r[4:], -1, -1, -1) for r in stored if r[1]))


def _masks(session: Session, path: Path) -> None:
    path.mkdir()
    for moment in session:
        write_mask(path / f"{moment.number:06}.png", session.mask(moment))


FORMATS: dict[str, Callable[[Session, Path], None]] = {"csv": _csv, "events": _events, "mot": _mot, "masks": _masks}


def export(session: Session, format: str, out: str | os.PathLike[str]) -> None:
    """Write one of `FORMATS`. It appears whole or not at all. A file is replaced; a folder must be new or empty."""
    if format not in FORMATS:
        raise EyelineError(f"there is no format {format!r}; these exist: {', '.join(FORMATS)}")
    path = Path(out)
    try:
        if path.exists() and not path.is_file() and not path.is_dir() and format != "masks":
            FORMATS[format](session, path)  # A pipe or a device.
            return
        path = path.resolve()
        _check(session, path, folder=format == "masks")
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{path.name}.{os.getpid()}.part")
        try:
            FORMATS[format](session, draft)
            if path.is_dir():
                for file in draft.iterdir():
                    file.rename(path / file.name)
            else:
                draft.replace(path)
        finally:
            shutil.rmtree(draft) if draft.is_dir() else draft.unlink(missing_ok=True)
    except OSError as error:
        raise EyelineError(f"cannot write {out}: {error.strerror}") from None


def _check(session: Session, path: Path, *, folder: bool) -> None:
    if (path.name == MANIFEST or path.name.startswith(DATABASE)) and (path.parent / MANIFEST).exists():
        raise EyelineError(f"{path} is part of a session; choose another name")
    if session.manifest.path and path.is_file() and path.is_relative_to(session.manifest.path):
        raise EyelineError(f"{path} is the session's source; choose another name")
    if folder and path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise EyelineError(f"{path} exists; masks need a new or empty folder")
    if not folder and path.is_dir():
        raise EyelineError(f"{path} is a folder; give the name of a file")
