"""One self-contained page that sums a session up."""

import math
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta
from itertools import groupby
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from ..calibration.floor import Floor
from ..config.palette import PALETTE
from ..config.places import CAMERA
from ..pipeline import Episode
from ..pipeline.attention import Target
from .job import Job
from .reading import Session
from .totals import clock, seconds_seen, totals, visits

MOST_SHOWN, MOST_PATHS, PATH_STEP_S, PATH_STEPS = 16, 200, 0.5, 4000
HOUR_S, WIDTH = 3600, 1000
THING_COLOURS = ("#475569", "#a16207", "#0f766e", "#9f1239", "#4338ca", "#3f6212")


def report(job: Job) -> None:
    import jinja2

    session, episodes = job.session, job.session.episodes()
    seen, sums = seconds_seen(session.spans), totals(episodes)
    longest = sorted(seen, key=lambda person: -seen[person])
    people = sorted(longest[:MOST_SHOWN])
    looks = [episode for episode in episodes if episode.kind == "look"]
    things = list(
        dict.fromkeys(
            [t.name for t in session.settings.targets] + [e.target for e in looks if isinstance(e.target, str)]
        )
    )
    things += [CAMERA] * (session.settings.attention.camera and CAMERA not in things)

    def colour(who: Target) -> str:
        return (
            PALETTE[(who - 1) % len(PALETTE)]
            if isinstance(who, int)
            else THING_COLOURS[things.index(who) % len(THING_COLOURS)]
        )

    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"clock": clock, "label": session.plan.label, "colour": colour, "lasting": _lasting}
    page = environment.from_string(Path(__file__).with_name("report.html").read_text("utf-8")).render(
        session=session,
        title=session.name,
        source=PureWindowsPath(session.manifest.source).name if session.manifest.path else session.manifest.source,
        up=max(session.duration - sum(gap.end - gap.start for gap in session.gaps), 1e-9),
        people=people,
        things=things,
        seen=seen,
        sure=seconds_seen(session.spans, sure=True),
        sums=sums,
        mutual=sorted(
            ((key, total) for key, total in sums.items() if key[0] == "mutual"), key=lambda item: -item[1].seconds
        ),
        dwell={thing: [look for look in looks if look.target == thing] for thing in things},
        hours=_hours(session, looks, things) if session.duration > HOUR_S else [],
        timeline=_timeline(session, episodes, people),
        plan=_plan(job, set(longest[:MOST_PATHS])),
    )
    job.path.write_text(page, "utf-8", "replace")


def _lasting(seconds: float) -> str:
    return (
        f"{seconds:.1f} s"
        if seconds < 120
        else f"{seconds / 60:.1f} min"
        if seconds < 2 * HOUR_S
        else f"{seconds / HOUR_S:.1f} h"
    )


def _hours(session: Session, looks: list[Episode], things: list[str]) -> list[dict[str, Any]]:
    """By the clock's hours if the source was live, and otherwise by the session's. A look counts where it starts."""
    first = session.moment_at(0)
    began = first.captured and datetime.fromtimestamp(first.captured - first.time, session.manifest.created.tzinfo)
    lead = (began - began.replace(minute=0, second=0, microsecond=0)).total_seconds() if began else 0.0
    hours: list[dict[str, Any]] = [
        {
            "name": f"{began + timedelta(hours=index):%d %b, %H}:00" if began else f"hour {index + 1}",
            "people": set(),
            "down": 0.0,
            "times": dict.fromkeys(things, 0),
            "seconds": dict.fromkeys(things, 0.0),
        }
        for index in range(math.ceil((lead + session.duration) / HOUR_S))
    ]

    def shares(start: float, end: float) -> list[tuple[dict[str, Any], float]]:
        start, end = start + lead, end + lead
        indices = range(int(start // HOUR_S), min(math.ceil(end / HOUR_S), len(hours)))
        return [(hours[i], min(end, (i + 1) * HOUR_S) - max(start, i * HOUR_S)) for i in indices]

    for span in session.spans:
        for hour, _ in shares(span.start, span.end):
            hour["people"].add(span.person)
    for gap in session.gaps:
        for hour, seconds in shares(gap.start, gap.end):
            hour["down"] += seconds
    for look in (look for look in looks if isinstance(look.target, str)):
        for index, (hour, seconds) in enumerate(shares(look.start, look.end)):
            hour["times"][look.target] += not index
            hour["seconds"][look.target] += seconds
    return hours


def _timeline(session: Session, episodes: list[Episode], people: list[int]) -> dict[str, Any]:
    """Each row of bars is one SVG path, to be stroked."""
    scale = WIDTH / max(session.duration, 1e-9)

    def bars(spans: Iterable[Iterable[float]]) -> str:
        return "".join(f"M{start * scale:.2f} 0H{end * scale:.2f}" for start, end in spans)

    grouped: dict[int, dict[tuple[str, Target], list[tuple[float, float]]]] = defaultdict(lambda: defaultdict(list))
    for e in episodes:
        for person in (e.person, e.target) if e.kind == "mutual" and isinstance(e.target, int) else (e.person,):
            grouped[person][e.kind, e.target if e.kind == "look" else ""].append((e.start, e.end))
    present = visits(session.spans)
    steps = (0.1, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, HOUR_S, 3 * HOUR_S)
    step = next(
        (step for step in steps if session.duration <= 12 * step), HOUR_S * math.ceil(session.duration / 12 / HOUR_S)
    )
    return {
        "lanes": [(p, bars(present[p]), {key: bars(spans) for key, spans in grouped[p].items()}) for p in people],
        "down": bars(gap[:2] for gap in session.gaps),
        "ticks": [(time * scale, clock(time).removesuffix(".0")) for time in np.arange(0, session.duration, step)],
        "notes": [(time * scale, text) for time, text in session.notes],
    }


def _plan(job: Job, people: set[int]) -> dict[str, Any] | None:
    """Paths along the floor as it was last known, or else as seen by a level camera. SVG's y is minus forward."""
    session = job.session
    step, parts = max(PATH_STEP_S, session.duration / PATH_STEPS), []
    for block in session.blocks():
        job.reached(block.times[0])
        rows = np.column_stack([block.ids, block.times[block.at[block.kept]] // step, block.numbers(("x", "y", "z"))])
        rows = rows[~np.isnan(rows[:, 2]) & np.isin(block.ids, list(people))]
        cells, which, counts = np.unique(
            rows[:, 0] * 2 * PATH_STEPS + rows[:, 1], return_inverse=True, return_counts=True
        )
        sums = np.zeros((len(cells), 5))
        np.add.at(sums, which, rows)
        parts += (sums / counts[:, None]).tolist()
    if not parts:
        return None
    floor = session.moment_at(math.inf).floor
    points = np.array(sorted(parts))
    places = points[:, 2:] @ np.array((floor or Floor(0, 0, None, "")).axes[:2]).T * (1, -1)
    low = np.floor(np.minimum(np.percentile(places, 0.5, axis=0), 0) - 0.3)
    high = np.ceil(np.maximum(np.percentile(places, 99.5, axis=0), 0) + 0.3)
    jumps = np.diff(points[:, 1], prepend=-9) > 2.5
    paths = {}
    for person, own in groupby(range(len(points)), lambda index: int(points[index, 0])):
        rows_of = list(own)
        moves = (
            f"{'M' if jumps[i] or i == rows_of[0] else 'L'}{places[i, 0]:.2f} {places[i, 1]:.2f}h0" for i in rows_of
        )
        paths[person] = "".join(moves), places[rows_of[-1]].clip(low, high)
    side = float((high - low).max())
    return {
        "low": low,
        "size": high - low,
        "unit": side / 100,
        "grid": math.ceil(side / 20),
        "paths": paths,
        "floor": floor,
    }
