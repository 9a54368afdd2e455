"""How well a session agrees with a coder: over time, and look by look."""

import os
import re
import statistics
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..config import EyelineError
from ..config.places import ELSEWHERE, UNKNOWN
from ..pipeline import Episode
from ..pipeline.attention import Target, target_names
from .coders import Coded, read_coded
from .export import drafted
from .reading import Session
from .tables import inert, lines, write_table

MATCH_IOU, OVERLAP_S = 0.5, 0.05
SKIP = "skip"
SYNONYMS = {"away": ELSEWHERE, "none": ELSEWHERE, "other": ELSEWHERE, "uncodable": UNKNOWN, "?": UNKNOWN}
PAIR = re.compile(r"(.+?)\s*(?:->|→|>|\blooks? at\b)\s*(.+)", re.IGNORECASE)
DRESSING = re.compile(r"^(?:looks?|gaze|head)[\s:_.-]+|[\s:_.-]+(?:looks?|gaze|head)$")


class Difference(NamedTuple):
    person: int
    start: float
    end: float
    coder: Target
    eyeline: Target


@dataclass(frozen=True)
class Figures:
    """docs/agreement.md defines them. One that the data leave undefined is None."""

    seconds: float
    agreed: float | None
    kappa: float | None
    unsure: float | None
    coded_looks: int
    found_looks: int
    precision: float | None
    recall: float | None
    onset_error: float | None
    onset_bias: float | None


@dataclass(frozen=True)
class Agreement:
    """From `start` to `end`. `skipped` has the tiers of an ELAN file that name nobody."""

    start: float
    end: float
    overall: Figures
    people: dict[int, Figures]
    differences: list[Difference]
    skipped: list[str]


@dataclass
class _Counts:
    seconds: defaultdict[tuple[Target, Target], float]
    unsure: float
    coded: int
    found: int
    onsets: list[float]


def agree(
    session: Session,
    file: str | os.PathLike[str],
    names: Mapping[str, str] | None = None,
    start: float | None = None,
    end: float | None = None,
) -> Agreement:
    """Compare with a coder's .eaf or CSV file, by default from their first annotation to their last.

    `names` says what the coder's words stand for: a person's id or name, a target, or `skip`.
    """
    coded, skipped = _understood(session, read_coded(Path(file), session.name), names or {}, Path(file))
    first, last = min(row[0].start for row in coded.values()), max(row[-1].end for row in coded.values())
    if last > 1.1 * session.duration + 2 and end is None:
        raise EyelineError(
            f"{file} runs to {last:g} s, but the session to {session.duration:.1f} s: is it of another video, or in "
            'milliseconds (then title the columns "start ms" and "end ms")? To compare a part, give --end'
        )
    start, end = max(first if start is None else start, 0), min(last if end is None else end, session.duration)
    if not start < end:
        raise EyelineError(f"there is no time to compare from {start:g} to {end:g} s")
    counts, differences, looks = {}, list[Difference](), [e for e in session.episodes() if e.kind == "look"]
    for person, theirs in sorted(coded.items()):
        ours = [look for look in looks if look.person == person]
        counts[person] = _compare(
            session, person, _within(theirs, start, end), _within(ours, start, end), (start, end), differences
        )
    people = {person: _figures([own]) for person, own in counts.items()}
    differences.sort(key=lambda difference: difference.start)
    return Agreement(start, end, _figures(list(counts.values())), people, differences, skipped)


def write_differences(session: Session, found: Agreement, out: Path) -> None:
    rows = (
        (person, round(start, 3), round(end, 3), *(inert(session.plan.label(who)) for who in (person, coder, eyeline)))
        for person, start, end, coder, eyeline in found.differences
    )
    with drafted(out, [session]) as path:
        write_table(path, lines([("person", "start", "end", "name", "coder", "eyeline"), *rows]))


def _key(word: str) -> str:
    """Letter case and spacing do not count, nor the apostrophe that keeps a spreadsheet from running a name."""
    return re.sub(r"^(\d+)[.,]0+$", r"\1", " ".join(unicodedata.normalize("NFKC", word).casefold().split()).lstrip("'"))


def _understood(
    session: Session, rows: list[Coded], names: Mapping[str, str], file: Path
) -> tuple[dict[int, list[Episode]], list[str]]:
    """Each person's annotations in order, with the session's ids and targets; and the tiers that were left out."""
    known: dict[str, Target] = dict(SYNONYMS)
    known |= {f"{prefix}{person}": person for person in session.people for prefix in ("", "p", "person ", "person")}
    known |= {_key(name): name for name in target_names(session.settings)}
    known |= {_key(name): person for person, name in session.names.items()}
    choices = ", ".join([*map(session.plan.label, session.people[:20]), *target_names(session.settings)])
    for meaning in names.values():
        if _key(meaning) not in known and meaning != SKIP:
            raise EyelineError(f"the session has no {meaning!r}; it has {choices}")
    known |= {_key(word): known.get(_key(meaning), SKIP) for word, meaning in names.items()}

    def meant(word: str) -> Target | None:
        return known.get(_key(word)) or known.get(DRESSING.sub("", _key(word)).lstrip("'"))

    placed, skipped = list[tuple[Episode, str]](), list[str]()
    for row in rows:
        looker, whom = row.person, row.target
        if meant(looker) is None and (pair := PAIR.fullmatch(looker)):
            looker, whom = pair.groups()
        person, target = meant(looker), meant(whom)
        if SKIP in (person, target) or row.end <= row.start:
            continue
        if not isinstance(person, int) and file.suffix.lower() == ".eaf":
            skipped.append(row.person)
        elif not isinstance(person, int) or target is None:
            word = " ".join((whom if isinstance(person, int) else looker).split())
            raise EyelineError(
                f"{file} has {word!r} on {row.place}, but the session has {choices}: name the people in review, or "
                f'say what it stands for, as in --map "{word}={ELSEWHERE if isinstance(person, int) else 1}"'
            )
        else:
            placed.append((Episode("look", person, target, row.start, row.end), row.place))
    if not placed:
        theirs = ", ".join(dict.fromkeys(row.person for row in rows[:1000]))
        raise EyelineError(
            f"{file} codes {theirs}, but the session has {choices}: "
            f'name the people in review, or give --map "{rows[0].person}=1"'
        )
    coded: dict[int, list[Episode]] = {}
    for look, place in sorted(placed, key=lambda item: item[0].start):
        own = coded.setdefault(look.person, [])
        if own and (overlap := own[-1].end - look.start) > 0:
            if look.target == own[-1].target:
                own[-1] = replace(own[-1], end=max(own[-1].end, look.end))
                continue
            if overlap > OVERLAP_S:
                raise EyelineError(f"in {file}, {place} gives someone a second target at {look.start:g} s")
            own[-1] = replace(own[-1], end=look.start)
        own.append(look)
    return coded, list(dict.fromkeys(skipped))


def _within(looks: list[Episode], start: float, end: float) -> list[Episode]:
    return [
        replace(e, start=max(e.start, start), end=min(e.end, end)) for e in looks if e.end > start and e.start < end
    ]


def _covering(spans: Sequence[tuple[float, float]], times: np.ndarray) -> np.ndarray:
    """The index of the span that holds each time, or -1. The spans are in order and apart."""
    starts, ends = np.array([*spans, (np.inf, -np.inf)]).T
    index = np.searchsorted(starts, times, "right") - 1
    return np.where(times < ends[index], index, -1)


def _compare(
    session: Session,
    person: int,
    theirs: list[Episode],
    ours: list[Episode],
    window: tuple[float, float],
    differences: list[Difference],
) -> _Counts:
    """Time is cut wherever anything changes, so the sums are exact."""
    down = [(gap.start, gap.end) for gap in session.gaps]
    sure = [(span.start, span.end) for span in session.spans if span.person == person and span.sure]
    layers = [[(e.start, e.end) for e in theirs], [(e.start, e.end) for e in ours], down, sure]
    edges = np.unique(np.clip([*window, *(time for spans in layers for span in spans for time in span)], *window))
    indices = (_covering(spans, (edges[:-1] + edges[1:]) / 2).tolist() for spans in layers)
    counts, shared = _Counts(defaultdict(float), 0.0, 0, 0, []), defaultdict[tuple[int, int], float](float)
    for (start, end), i, j, gap, known in zip(pairwise(edges.tolist()), *indices, strict=True):
        pair = theirs[i].target if i >= 0 else ELSEWHERE, ours[j].target if j >= 0 else ELSEWHERE
        if gap >= 0 or pair[0] == UNKNOWN:
            continue
        counts.seconds[pair] += end - start
        counts.unsure += (end - start) * (known < 0 and j < 0)
        shared[i, j] += end - start
        if pair[0] != pair[1] and end - start > 0.001:  # Less is rounding.
            now = Difference(person, start, end, pair[0], UNKNOWN if known < 0 and j < 0 else pair[1])
            if differences and differences[-1] == now._replace(start=differences[-1].start, end=start):
                now = now._replace(start=differences.pop().start)
            differences.append(now)
    coded, found = defaultdict[int, float](float), defaultdict[int, float](float)
    for (i, j), both in shared.items():
        coded[i] += both
        found[j] += both
    counts.coded = sum(i >= 0 and theirs[i].target != ELSEWHERE for i in coded)
    counts.found = sum(j >= 0 for j in found)
    for (i, j), both in shared.items():  # Over a half, no look can match two.
        if min(i, j) >= 0 and theirs[i].target == ours[j].target and both > MATCH_IOU * (coded[i] + found[j] - both):
            counts.onsets.append(ours[j].start - theirs[i].start)
    return counts


def kappa(tables: Iterable[Mapping[tuple[Target, Target], float]]) -> float | None:
    """Cohen's kappa, pooled: chance agreement is worked out within each person's table, and then summed."""
    agreed = chance = total = 0.0
    for table in tables:
        rows, columns = dict[Target, float](), dict[Target, float]()
        for (first, second), seconds in table.items():
            rows[first], columns[second] = rows.get(first, 0) + seconds, columns.get(second, 0) + seconds
            agreed += seconds * (first == second)
        total += (own := sum(rows.values()))
        chance += sum(seconds * columns.get(target, 0) / own for target, seconds in rows.items())
    return (agreed - chance) / (total - chance) if total - chance > 1e-9 else None


def _figures(people: list[_Counts]) -> Figures:
    def share(part: float, whole: float) -> float | None:
        return part / whole if whole else None

    total = sum(seconds for own in people for seconds in own.seconds.values())
    agreed = sum(seconds for own in people for (first, second), seconds in own.seconds.items() if first == second)
    coded, found = sum(own.coded for own in people), sum(own.found for own in people)
    onsets = [onset for own in people for onset in own.onsets]
    return Figures(
        total,
        share(agreed, total),
        kappa(own.seconds for own in people),
        share(sum(own.unsure for own in people), total),
        coded,
        found,
        share(len(onsets), found),
        share(len(onsets), coded),
        statistics.median(map(abs, onsets)) if onsets else None,
        statistics.fmean(onsets) if onsets else None,
    )
