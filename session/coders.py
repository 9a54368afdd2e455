"""Reads who looked at whom from a coder's ELAN file or table."""

import csv
import io
import re
import unicodedata
import warnings
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ..config import EyelineError
from ..config.text import read_text

LARGEST_FILE_MB, TITLE_LINES = 50, 40
DELIMITERS = ",;\t|"
HEADS = {  # What a column may be called, the likeliest first.
    "person": ("person", "subject", "tier", "looker", "participant", "who", "name"),
    "target": ("target", "looks at", "modifier", "annotation", "value", "label", "code", "behavior", "behaviour"),
    "start": ("start", "begin", "onset", "from"),
    "end": ("end", "stop", "offset", "to"),
    "kind": ("kind", "code", "behavior", "behaviour"),
    "session": ("session", "observation id", "video", "file"),
    "coder": ("coder", "rater", "observer", "annotator"),
}
NEEDED = ("person", "target", "start", "end")
LOOKING = re.compile(r"(?i)(look|gaz|attent|attend|head|$)")
DERIVED = ("mutual", "joint", "note", "notes", "marker", "down", "downtime")
TIME = re.compile(r"(?:(?:(\d+):)?(\d+):)?([\d.,]+(?:e[+-]?\d+)?) ?(s|sec|ms)?", re.IGNORECASE)


class Coded(NamedTuple):
    """In the coder's own words. `place` says where it stands in the file."""

    person: str
    target: str
    start: float
    end: float
    place: str


def read_coded(path: Path, session: str) -> list[Coded]:
    """Of a table with several sessions, the rows of the one with that name."""
    try:
        text = read_text(path, LARGEST_FILE_MB)
        rows = list(_tiers(path) if path.suffix.lower() == ".eaf" else _table(text, session))
    except (ValueError, csv.Error) as error:
        raise EyelineError(f"cannot use {path}: {error}") from None
    if not rows:
        raise EyelineError(f"{path} holds no looks")
    return rows


def _tiers(path: Path) -> Iterator[Coded]:
    import pympi

    try:
        with warnings.catch_warnings(action="ignore"):
            document = pympi.Eaf(str(path.absolute()))
        tiers = {tier: document.get_annotation_data_for_tier(tier) for tier in document.get_tier_names()}
    except Exception:  # The library raises plain ones.
        raise ValueError("it is not an ELAN file, or it is damaged") from None
    for tier, annotations in tiers.items():
        for start, end, value, *_ in annotations:
            if start is not None and end is not None and tier.partition(":")[0] not in DERIVED:
                yield Coded(tier, value or "", start / 1000, end / 1000, f"the tier {tier!r} at {start / 1000:g} s")


def _table(text: str, session: str) -> Iterator[Coded]:
    delimiter, title_rows, header, columns = _header(text)
    reader, rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True), []
    for row in islice(reader, title_rows + 1, None):
        cells = {name: row[index].strip() if index < len(row) else "" for name, index in columns.items()}
        cells["place"] = f"line {reader.line_num}"
        if (cells["start"] or cells["end"]) and row != header and cells.get("kind", "").casefold() not in DERIVED:
            if any(cell.strip() for cell in row[len(header) :]):
                raise ValueError(f"{cells['place']} has more cells than the header; is a comma in it unquoted?")
            rows.append(cells)
    marks: dict[str, str] = {}
    for cells in _looks_among(rows, session):
        place = cells["place"]
        if not cells["person"]:
            raise ValueError(f"{place} names no person")
        start, end = (_seconds(cells[name], header[columns[name]], place, marks) for name in ("start", "end"))
        if end < start:
            raise ValueError(f"{place} ends at {end:g} s, before its start at {start:g} s")
        yield Coded(cells["person"], cells["target"], start, end, place)


def _looks_among(rows: list[dict[str, str]], session: str) -> list[dict[str, str]]:
    """One coder's rows of one session, without those of other behaviour."""
    rows = [row for row in rows if session in (row.get("session"), Path(row.get("session", "")).stem)] or rows
    for column in ("session", "coder"):
        if len(values := sorted({row.get(column, "") for row in rows} - {""})) > 1:
            raise ValueError(f"it has more than one {column}, such as {values[0]!r} and {values[1]!r}: keep one")
    if not any(row["target"] for row in rows):
        return [row | {"target": row.get("kind", "")} for row in rows]
    looks = [row for row in rows if LOOKING.match(row.get("kind", ""))]
    if not looks and len(kinds := sorted({row["kind"] for row in rows})) > 1:
        raise ValueError(f"it has the behaviours {kinds[:5]}; call the one to compare 'look'")
    return looks or rows


def _header(text: str) -> tuple[str, int, list[str], dict[str, int]]:
    """The delimiter, the number of rows above the header, the header, and where each column is."""
    best: dict[str, int] = {}
    for delimiter in DELIMITERS:
        rows = csv.reader(islice(io.StringIO(text), TITLE_LINES), delimiter=delimiter, skipinitialspace=True)
        for index, row in enumerate(rows):
            columns = _columns([" ".join(_words(cell)) for cell in row])
            if columns.keys() >= {*NEEDED}:
                return delimiter, index, row, columns
            best = max(best, columns, key=len)
    missing = ", ".join(name for name in NEEDED if name not in best)
    raise ValueError(f"it needs a header with the columns person, target, start and end, and lacks {missing}")


def _words(cell: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", cell).casefold())


def _columns(titles: list[str]) -> dict[str, int]:
    """A title may go on after its name, as "start time (s)" does. An exact one wins."""
    columns: dict[str, int] = {}
    for column, names in HEADS.items():
        fits = [
            (rank, title != name, index)
            for rank, name in enumerate(names)
            for index, title in enumerate(titles)
            if re.fullmatch(rf"{name}s?( .*)?", title) and "frame" not in title and index not in columns.values()
        ]
        columns |= {column: min(fits)[2]} if fits else {}
    return columns


def _seconds(cell: str, title: str, place: str, marks: dict[str, str]) -> float:
    """`marks` has the first time with each decimal mark, since a file with both may use one for thousands."""
    if not (found := TIME.fullmatch(unicodedata.normalize("NFKC", cell))) or not re.fullmatch(
        r"\d*[.,]?\d+(e.*)?|\d+[.,]", found[3].lower()
    ):
        raise ValueError(f"{place} has {cell!r} for a time; write seconds as 83.5, or 1:23.5")
    hours, minutes, number, unit = found.groups("")
    marks |= {mark: f"{cell!r} on {place}" for mark in ".," if mark in number and mark not in marks}
    if len(marks) > 1:
        raise ValueError(
            f"its times have both a point and a comma ({' and '.join(marks.values())}); use one decimal mark"
        )
    words = set(_words(title)) if not unit else {unit.lower()}
    in_ms = bool(words & {"ms", "msec", "milliseconds"}) and "ss" not in words and not minutes
    if in_ms and re.fullmatch(r"\d{1,3}[.,]\d{3}", number):
        raise ValueError(f"{place} has {cell!r} milliseconds; write it with no mark for thousands")
    value = float(number.replace(",", ".")) * (60 if words & {"min", "minutes"} and not minutes else 1)
    return 3600 * int(hours or 0) + 60 * int(minutes or 0) + value / (1000 if in_ms else 1)
