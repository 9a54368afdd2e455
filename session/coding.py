"""A session for the programs that behaviour is coded in: ELAN and BORIS."""

import mimetypes
import os
from contextlib import suppress
from itertools import combinations, groupby
from pathlib import Path

from ..capture.recorded import clip_file
from ..config import EyelineError
from .footage import source_file
from .job import Job
from .reading import Session

NOTE_MS, MOST_PAIRED, MOST_ROWS = 500, 8, 1_048_576


def elan(job: Job) -> None:
    import pympi

    session, label, document = job.session, job.session.plan.label, pympi.Eaf(author="Eyeline")
    tiers: dict[str, list[tuple[int, int, str]]] = {f"look: {label(person)}": [] for person in session.people}
    for first, second in combinations(session.people, 2) if len(session.people) <= MOST_PAIRED else ():
        tiers[f"mutual: {label(first)} & {label(second)}"] = []
    for e in session.episodes():
        partner, value = (f" & {label(e.target)}", "mutual") if e.kind == "mutual" else ("", label(e.target))
        tiers.setdefault(f"{e.kind}: {label(e.person)}{partner}", []).append((_ms(e.start), _ms(e.end), value))
    # ELAN has no points in time, and the annotations of a tier must not overlap.
    notes = [
        (at, "; ".join(text or "marker" for _, text in own)) for at, own in groupby(session.notes, lambda n: _ms(n[0]))
    ]
    nexts = [at for at, _ in notes[1:]] + [1 << 62]
    tiers["notes"] = [(at, min(at + NOTE_MS, limit), text) for (at, text), limit in zip(notes, nexts, strict=False)]
    tiers["downtime"] = [(_ms(gap.start), _ms(gap.end), gap.reason or "down") for gap in session.gaps]
    document.remove_tier("default")
    for tier, annotations in tiers.items():
        document.add_tier(tier)
        for start, end, value in annotations:
            if end > start:
                document.add_annotation(tier, start, end, value)
    if video := _video(session):
        relative = None
        with suppress(ValueError):  # They are on different drives.
            relative = "./" + Path(os.path.relpath(video, job.path.parent)).as_posix()
        origin = 0 if session.manifest.clips else _ms(session.manifest.offset)
        address = "file:///" + video.as_posix().lstrip("/")  # ELAN writes paths as they are, with no escapes.
        document.add_linked_file(address, relative, mimetypes.guess_file_type(video)[0] or "video/*", origin or None)
    with job.path.open("wb") as file:
        file.write(pympi.Elan.to_string(document, encoding="utf-8"))


def boris(job: Job) -> None:
    """A state has a row for its start and one for its end."""
    import xlsxwriter

    session, label = job.session, job.session.plan.label
    states = [(gap.start, gap.end, "", "downtime", "", gap.reason) for gap in session.gaps]
    for e in session.episodes():
        sides = [(e.person, e.target), (e.target, e.person)][: 1 + (e.kind == "mutual")]
        states += [(e.start, e.end, label(subject), e.kind, label(target), "") for subject, target in sides]
    rows = [(_ms(time), 1, "", "note" if text else "marker", "", text) for time, text in session.notes]
    for start, end, subject, code, modifier, comment in states:
        if _ms(end) > _ms(start):
            rows += [(_ms(start), 1, subject, code, modifier, comment), (_ms(end), 0, subject, code, modifier, "")]
    if len(rows) >= MOST_ROWS:
        raise EyelineError(f"{len(rows):,} events are more than a sheet holds; export `events` instead")
    with job.path.open("wb") as file, xlsxwriter.Workbook(file, {"constant_memory": True}) as book:
        sheet = book.add_worksheet("Events")
        sheet.set_column(0, 4, 18)
        sheet.write_row(0, 0, ["Time", "Subject", "Code", "Modifier", "Comment"], book.add_format({"bold": True}))
        for row, (time, _, *texts) in enumerate(sorted(rows), 1):
            sheet.write_number(row, 0, time / 1000)
            for column, text in enumerate(texts, 1):
                sheet.write_string(row, column, text)


def _ms(seconds: float) -> int:
    return round(1000 * seconds)


def _video(session: Session) -> Path | None:
    if session.manifest.clips:
        return clip_file(session.folder.resolve(), "video", 0)
    try:
        found = source_file(session)
    except EyelineError:  # ELAN asks where a file is.
        return Path(session.manifest.path) if session.manifest.path and session.manifest.size else None
    return next((path for path in (found, clip_file(found, "video", 0)) if path.is_file()), None)
