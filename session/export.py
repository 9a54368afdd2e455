"""The formats that a session is written in, and how an export reaches the disk."""

import glob
import os
import secrets
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from ..capture.recorded import MANIFEST
from ..config import EyelineError
from ..config.files import plain_values
from ..config.saving import rewritten
from . import annotated, coding, masks, tables
from .edits import SCORING
from .format import EDITS, as_text, is_measured
from .job import Job
from .reading import Session
from .report import report

STALE_S = 600
TABLES = {"csv": tables.frames, "events": tables.events, "totals": tables.sums, "notes": tables.notes}


class Format(NamedTuple):
    """One with no suffix is a folder."""

    write: Callable[[Job], None]
    suffix: str
    title: str


def _table(rows: Callable[[Job], Iterator[str]]) -> Callable[[Job], None]:
    return lambda job: tables.write_table(job.path, rows(job))


def _settings(job: Job) -> None:
    """A recording brings its own lens, so it goes without the field of view."""
    names = SCORING if job.session.manifest.clips else (*SCORING, "camera.fov")
    job.path.write_text(rewritten("", plain_values(job.session.settings, names), None, job.path), "utf-8")


FORMATS = {
    "csv": Format(_table(TABLES["csv"]), ".csv", "Every frame (CSV)"),
    "events": Format(_table(TABLES["events"]), ".csv", "Episodes (CSV)"),
    "totals": Format(_table(TABLES["totals"]), ".csv", "Totals (CSV)"),
    "notes": Format(_table(TABLES["notes"]), ".csv", "Notes and downtime (CSV)"),
    "elan": Format(coding.elan, ".eaf", "ELAN"),
    "boris": Format(coding.boris, ".xlsx", "BORIS event sheet"),
    "video": Format(annotated.video, ".mp4", "Annotated video"),
    "mot": Format(_table(tables.mot), ".txt", "MOTChallenge boxes"),
    "masks": Format(masks.pictures, "", "Masks (PNG)"),
    "coco": Format(masks.coco, ".json", "Masks (COCO)"),
    "dataset": Format(masks.data_set, "", "Accepted masks, as a data set"),
    "segments": Format(_table(tables.segments), ".csv", "Colour suit segments (CSV)"),
    "settings": Format(_settings, ".toml", "Targets and settings, for other runs"),
    "report": Format(report, ".html", "Report"),
}


def export(
    sessions: Session | Sequence[Session],
    format: str,
    out: str | os.PathLike[str],
    *,
    blur: bool = False,
    reached: Callable[[float], object] = lambda _: None,
) -> None:
    """Write one of `FORMATS`. It appears whole or not at all. A file is replaced; a folder must be new or empty.

    A list of sessions gives one table, whose first column names the session. `blur` hides the heads in a video.
    `reached` is told, now and then, how many seconds of the session are done.
    """
    if format not in FORMATS:
        raise EyelineError(f"there is no format {format!r}; these exist: {', '.join(FORMATS)}")
    if blur and format != "video":
        raise EyelineError(f"heads can be blurred in a video only, not in {format}")
    if not isinstance(sessions, Session) and format not in TABLES:
        raise EyelineError(f"several sessions go into one file only as {', '.join(TABLES)}")
    listed = [sessions] if isinstance(sessions, Session) else sessions
    with drafted(Path(out), listed, folder=not FORMATS[format].suffix) as path:
        jobs = [Job(session, path, blur, reached) for session in listed]
        if isinstance(sessions, Session):
            FORMATS[format].write(jobs[0])
        else:
            tables.write_table(path, _stacked(jobs, TABLES[format]))


def _stacked(jobs: list[Job], rows_of: Callable[[Job], Iterator[str]]) -> Iterator[str]:
    names = [job.session.name for job in jobs]
    for job, name in zip(jobs, names, strict=True):
        rows = rows_of(job)
        header, cell = next(rows), name if len(set(names)) == len(names) else str(job.session.folder)
        start = tables.line(tables.inert(as_text(cell)))
        yield from [f"session,{header}"] * (job is jobs[0])
        yield from (f"{start},{row}" for row in rows)


@contextmanager
def drafted(out: Path, sessions: Sequence[Session], *, folder: bool = False) -> Iterator[Path]:
    """A place to write to, which becomes `out` if all goes well."""
    try:
        if out.exists() and not out.is_file() and not out.is_dir() and not folder:
            yield out  # A pipe or a device.
            return
        path = out.resolve()
        _check(sessions, path, folder=folder)
        path.parent.mkdir(parents=True, exist_ok=True)
        for stale in path.parent.glob(f".{glob.escape(path.name[:50])}.*.part"):  # Those of a killed export.
            if time.time() - stale.stat().st_mtime > STALE_S:
                _remove(stale)
        draft = path.with_name(f".{path.name[:50]}.{secrets.token_hex(4)}.part")
        try:
            yield draft
            if path.is_dir():
                for file in draft.iterdir():
                    file.rename(path / file.name)
            else:
                draft.replace(path)
        finally:
            _remove(draft)
    except OSError as error:
        raise EyelineError(f"cannot write {out}: {error.strerror}") from None


def _remove(draft: Path) -> None:
    shutil.rmtree(draft) if draft.is_dir() else draft.unlink(missing_ok=True)


def _check(sessions: Sequence[Session], path: Path, *, folder: bool) -> None:
    if (is_measured(path) or path.name.lower() == EDITS) and (path.parent / MANIFEST).exists():
        raise EyelineError(f"{path} is part of a session; choose another name")
    for session in sessions:
        if path.is_file() and any(path.is_relative_to(place) for place in session.manifest.places(session.folder)):
            raise EyelineError(f"{path} is the session's source; choose another name")
    if folder and path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise EyelineError(f"{path} exists; this export needs a new or empty folder")
    if not folder and path.is_dir():
        raise EyelineError(f"{path} is a folder; give the name of a file")
