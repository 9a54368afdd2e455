"""A session's totals and its agreement with a coder, in words for the terminal."""

import click

from ..config.places import CAMERA
from ..pipeline.attention import Target
from ..session import Session
from ..session.agreement import Agreement
from ..session.totals import clock, totals
from .console import columns, counted

MOST_LINES, MOST_DIFFERENCES = 40, 10


def phrase(session: Session, kind: str, person: int, target: Target) -> str:
    label = session.plan.label
    if kind == "mutual":
        named = {person, target} & session.names.keys()
        pair = f"{label(person)} and {label(target)}" if named else f"persons {person} and {target}"
        return f"{pair} looked at each other"
    whom = "the camera" if target == CAMERA else label(target)
    return f"{label(person)} {'looked at' if kind == 'look' else 'joined others in looking at'} {whom}"


def summary(session: Session) -> str:
    sums = totals(episode for episode in session.episodes() if episode.kind != "joint")
    longest = set(sorted(sums, key=lambda key: -sums[key].seconds)[:MOST_LINES])
    facts = [
        counted(session.frames, "frame", "frames"),
        f"{session.duration:.1f} s",
        counted(len(session.people), "person", "people"),
    ]
    facts += [f"down for {sum(gap.end - gap.start for gap in session.gaps):.1f} s"] if session.gaps else []
    lines = [f"{click.format_filename(session.folder)}: {', '.join(facts)}"]
    for key, (times, seconds) in sums.items():
        if key in longest:
            lines.append(f"  {phrase(session, *key):<40}{seconds:8.1f} s  {'once' if times == 1 else f'{times} times'}")
    if len(sums) > MOST_LINES:
        lines.append(f"  and {len(sums) - MOST_LINES} shorter totals; `eyeline export --format totals` has all")
    return "\n".join(lines if sums else [*lines, "  nobody looked at another person, a target or the camera"])


def agreement_text(session: Session, found: Agreement) -> str:
    def shown(value: float | None, form: str) -> str:
        return "-" if value is None else format(value, form)

    label = session.plan.label
    rows = [["", "kappa", "agreed", "unsure", "coded", "found", "precision", "recall", "onset error", "onset bias"]]
    for name, f in [*((label(person), own) for person, own in found.people.items()), ("all", found.overall)]:
        time = shown(f.kappa, ".3f"), shown(f.agreed, ".1%"), shown(f.unsure, ".1%")
        looks = str(f.coded_looks), str(f.found_looks), shown(f.precision, ".2f"), shown(f.recall, ".2f")
        rows.append([name, *time, *looks, shown(f.onset_error, ".3f"), shown(f.onset_bias, "+.3f")])
    lines = [
        f"From {clock(found.start)} to {clock(found.end)}. Coded and found count looks; onsets are in seconds.",
        "",
    ]
    lines += columns(rows)
    if longest := sorted(found.differences, key=lambda d: d.start - d.end)[:MOST_DIFFERENCES]:
        lines += ["", f"The longest {len(longest)} of {counted(len(found.differences), 'difference', 'differences')}:"]
    for d in sorted(longest, key=lambda d: d.start):
        lines.append(
            f"  {clock(d.start)} to {clock(d.end)}  {label(d.person)}: coded {label(d.coder)}, found {label(d.eyeline)}"
        )
    return "\n".join(lines)
