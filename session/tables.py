"""A session as rows of text, the first being the header."""

import csv
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

from ..pipeline.attention import Target
from ..pipeline.orientation import facing
from .blocks import BOX
from .format import FLOOR_COLUMNS, PERSON_COLUMNS
from .job import Job
from .reading import Session
from .totals import seconds_seen, totals

type Rows = Iterator[Sequence[Any]]
LEADING, HEAD = ("x", "y", "z", "yaw", "pitch"), ("head_x", "head_y", "head_w", "head_h")
OTHERS = tuple(
    name for name in PERSON_COLUMNS if name not in ("person", "target", "target_probability", *LEADING, *HEAD)
)
FORMULA_SIGNS = ("=", "+", "-", "@", "\t", "\r")


def inert(text: str) -> str:
    """With an apostrophe before what a spreadsheet would run."""
    return f"'{text}" if text.startswith(FORMULA_SIGNS) else text


def write_table(path: Path, rows: Iterable[Iterable[Any]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


def _cells(session: Session) -> Callable[[Target], tuple[Target, str]]:
    """Gives a person's or a target's own cell, and that of its name."""

    @cache
    def cells(who: Target) -> tuple[Target, str]:
        return (who, inert(session.names.get(who, ""))) if isinstance(who, int) else (inert(who), inert(who))

    return cells


def frames(job: Job) -> Rows:
    measured = "person", *LEADING, "facing", "target", *HEAD, *OTHERS, "target_probability"
    measured += "room_right", "room_forward", "room_up", "name", "target_name"
    yield "frame", "time", *measured, "captured", "after_gap", *FLOOR_COLUMNS
    cells, floor_of, nobody = _cells(job.session), lru_cache(1)(job.session.floor), (None,) * len(measured)
    for block in job.session.blocks():
        job.reached(block.times[0])
        people = list(
            zip(block.ids.tolist(), block.targets, block.chances, block.rows((*LEADING, *HEAD, *OTHERS)), strict=True)
        )
        bounds = block.bounds.tolist()
        for frame, first, last in zip(block.frames, bounds, bounds[1:], strict=False):
            floor = floor_of(*frame[5:])
            start = frame[0], round(frame[1], 6)
            end = *frame[2:4], *((floor.tilt, floor.roll, floor.height, floor.kind) if floor else (None,) * 4)
            if first == last:
                yield *start, *nobody, *end
            for person, target, chance, row in people[first:last]:
                place = (
                    [value and round(value, 3) for value in floor.place(row)]
                    if floor and row[0] is not None
                    else nobody[:3]
                )
                way, (whom, called) = None if row[3] is None else facing(row[3]), cells(target)
                yield *start, person, *row[:5], way, whom, *row[5:], chance, *place, cells(person)[1], called, *end


def events(job: Job) -> Rows:
    yield "kind", "person", "target", "start", "end", "duration", "name", "target_name"
    cells = _cells(job.session)
    for e in job.session.episodes():
        times, (whom, called) = (round(time, 6) for time in (e.start, e.end, e.end - e.start)), cells(e.target)
        yield e.kind, e.person, whom, *times, cells(e.person)[1], called


def sums(job: Job) -> Rows:
    """Every look that could have been is listed, with zeros, unless there are very many people."""
    yield "kind", "person", "target", "count", "seconds", "seen", "sure", "name", "target_name"
    session, cells = job.session, _cells(job.session)
    seen, sure = seconds_seen(session.spans), seconds_seen(session.spans, sure=True)
    others: list[Target] = [*session.people * (len(seen) <= 100), *["camera"] * session.settings.attention.camera]
    others += [target.name for target in session.settings.targets]
    zeros: dict[tuple[str, int, Target], tuple[int, float]] = {
        ("look", person, other): (0, 0.0) for person in seen for other in others if other != person
    }
    for (kind, person, target), (count, seconds) in (zeros | totals(session.episodes())).items():
        times = (round(time, 3) for time in (seconds, seen.get(person, 0), sure.get(person, 0)))
        yield kind, person, cells(target)[0], count, *times, cells(person)[1], cells(target)[1]


def notes(job: Job) -> Rows:
    yield "kind", "start", "end", "text"
    written = (("note" if text else "marker", time, time, text) for time, text in job.session.notes)
    for kind, start, end, text in sorted(
        chain(written, (("down", *gap) for gap in job.session.gaps)), key=lambda row: row[1]
    ):
        yield kind, round(start, 6), round(end, 6), inert(text)


def mot(job: Job) -> Rows:
    """MOTChallenge counts pixels from 1, and has no header."""
    for block in job.session.blocks():
        job.reached(block.times[0])
        for person, (frame, x, y, *rest) in zip(block.ids.tolist(), block.rows(("frame", *BOX, "score")), strict=True):
            yield frame, person, round(x + 1, 1), round(y + 1, 1), *rest, -1, -1, -1
