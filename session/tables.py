"""A session as rows of text, the first being the header."""

import csv
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import astuple
from functools import cache, lru_cache
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

from ..calibration.floor import Floor
from ..config import EyelineError
from ..config.places import CAMERA
from ..pipeline import Segment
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


class _Echo:
    write = staticmethod(str)


def lines(rows: Iterable[Iterable[Any]]) -> Iterator[str]:
    return map(csv.writer(_Echo, lineterminator="\n").writerow, rows)


def line(*cells: Any) -> str:
    """The cells as a part of a row, with no line end."""
    return next(lines([(*cells, "")]))[:-2]


def write_table(path: Path, text: Iterable[str]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(text)


def table(rows_of: Callable[[Job], Rows]) -> Callable[[Job], Iterator[str]]:
    return lambda job: lines(rows_of(job))


def _cells(session: Session) -> Callable[[Target], tuple[Target, str]]:
    """Gives a person's or a target's own cell, and that of its name."""

    @cache
    def cells(who: Target) -> tuple[Target, str]:
        return (who, inert(session.names.get(who, ""))) if isinstance(who, int) else (inert(who), inert(who))

    return cells


def frames(job: Job) -> Iterator[str]:
    """It has millions of numbers, so SQLite writes most of them, and text is quoted once for each name."""
    measured = "person", *LEADING, "facing", "target", *HEAD, *OTHERS, "target_probability"
    measured += "room_right", "room_forward", "room_up", "name", "target_name"
    yield from lines([("frame", "time", *measured, "captured", "after_gap", *FLOOR_COLUMNS)])
    session, named, nobody = job.session, _cells(job.session), "," * (len(measured) - 1)
    quoted, way = cache(lambda who: [line(cell) for cell in named(who)]), lru_cache(4096)(facing)
    texts = [f"printf('{','.join(['%s'] * len(part))}', {', '.join(part)})" for part in (LEADING, HEAD + OTHERS)]

    @lru_cache(1)
    def floor_of(*stored: Any) -> tuple[Floor | None, str]:
        return (floor := session.floor(*stored)), line(*astuple(floor)) if floor else ",,,"

    for block in session.blocks():
        job.reached(block.times[0])
        rows = block.rows(("x", "y", "z", "yaw", *texts))
        people, bounds = list(zip(block.ids.tolist(), block.targets, block.chances, rows, strict=True)), block.bounds
        for frame, (first, last) in zip(block.frames, pairwise(bounds.tolist()), strict=True):
            floor, ground = floor_of(*frame[5:])
            start, end = f"{frame[0]},{round(frame[1], 6)}", f"{frame[2] or ''},{frame[3]},{ground}\n"
            if first == last:
                yield f"{start},{nobody},{end}"
            for person, target, chance, row in people[first:last]:
                whom, called = quoted(target)
                looking = f"{row[4]},{'' if row[3] is None else way(row[3])},{whom},{row[5]},{chance or ''}"
                yield f"{start},{person},{looking},{_room(floor, row)},{quoted(person)[1]},{called},{end}"


def _room(floor: Floor | None, position: Any) -> str:
    if floor is None or position[0] is None:
        return ",,"
    right, forward, up = floor.place(position)
    return f"{right:.3f},{forward:.3f}," if up is None else f"{right:.3f},{forward:.3f},{up:.3f}"


@table
def events(job: Job) -> Rows:
    yield "kind", "person", "target", "start", "end", "duration", "name", "target_name"
    cells = _cells(job.session)
    for e in job.session.episodes():
        times, (whom, called) = (round(time, 6) for time in (e.start, e.end, e.end - e.start)), cells(e.target)
        yield e.kind, e.person, whom, *times, cells(e.person)[1], called


@table
def sums(job: Job) -> Rows:
    """Every look that could have been is listed, with zeros, unless there are very many people."""
    yield "kind", "person", "target", "count", "seconds", "seen", "sure", "name", "target_name"
    session, cells = job.session, _cells(job.session)
    seen, sure = seconds_seen(session.spans), seconds_seen(session.spans, sure=True)
    others: list[Target] = [*session.people * (len(seen) <= 100), *[CAMERA] * session.settings.attention.camera]
    others += [target.name for target in session.settings.targets]
    zeros: dict[tuple[str, int, Target], tuple[int, float]] = {
        ("look", person, other): (0, 0.0) for person in seen for other in others if other != person
    }
    for (kind, person, target), (count, seconds) in (zeros | totals(session.episodes())).items():
        times = (round(time, 3) for time in (seconds, seen.get(person, 0), sure.get(person, 0)))
        yield kind, person, cells(target)[0], count, *times, cells(person)[1], cells(target)[1]


@table
def notes(job: Job) -> Rows:
    yield "kind", "start", "end", "text"
    written = (("note" if text else "marker", time, time, text) for time, text in job.session.notes)
    for kind, start, end, text in sorted(
        chain(written, (("down", *gap) for gap in job.session.gaps)), key=lambda row: row[1]
    ):
        yield kind, round(start, 6), round(end, 6), inert(text)


@table
def segments(job: Job) -> Rows:
    if not job.session.store.query("SELECT 1 FROM people WHERE segments IS NOT NULL LIMIT 1"):
        raise EyelineError(f"no colour suit was labelled in {job.session.folder}; analyse with --suit DIR")
    yield "frame", "time", "person", "segment", *Segment._fields[1:]
    for moment in job.moments():
        for person in moment.people:
            for name, *place in person.segments:
                yield moment.number, round(moment.time, 6), person.id, inert(str(name)), *place


@table
def mot(job: Job) -> Rows:
    """MOTChallenge counts pixels from 1, and has no header."""
    for block in job.session.blocks():
        job.reached(block.times[0])
        for person, (frame, x, y, *rest) in zip(block.ids.tolist(), block.rows(("frame", *BOX, "score")), strict=True):
            yield frame, person, round(x + 1, 1), round(y + 1, 1), *rest, -1, -1, -1
