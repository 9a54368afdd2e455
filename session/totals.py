"""How often and how long: the sums that tables, reports and summaries share."""

from collections.abc import Iterable
from typing import NamedTuple

from ..pipeline import Episode
from ..pipeline.attention import Target
from .tally import Span


class Total(NamedTuple):
    times: int = 0
    seconds: float = 0.0


def totals(episodes: Iterable[Episode]) -> dict[tuple[str, int, Target], Total]:
    """By kind, person and target, in that order."""
    sums: dict[tuple[str, int, Target], Total] = {}
    for e in episodes:
        times, seconds = sums.get(key := (e.kind, e.person, e.target), Total())
        sums[key] = Total(times + 1, seconds + e.end - e.start)
    return dict(sorted(sums.items(), key=lambda item: (*item[0][:2], isinstance(item[0][2], str), item[0][2])))


def seconds_seen(spans: Iterable[Span], *, sure: bool = False) -> dict[int, float]:
    """For each person. With `sure`, only the time in which their target was known."""
    seen: dict[int, float] = {}
    for span in spans:
        seen[span.person] = seen.get(span.person, 0.0) + (span.end - span.start) * (span.sure or not sure)
    return seen


def visits(spans: Iterable[Span]) -> dict[int, list[list[float]]]:
    """The start and end of each stretch in which each person was seen."""
    joined: dict[int, list[list[float]]] = {}
    for span in spans:
        own = joined.setdefault(span.person, [])
        if own and own[-1][1] >= span.start:
            own[-1][1] = span.end
        else:
            own.append([span.start, span.end])
    return joined


def clock(seconds: float) -> str:
    """As 1:02:03.4, with no hours in the first one."""
    minutes, tenths = divmod(round(10 * seconds), 600)
    return (f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else str(minutes)) + f":{tenths / 10:04.1f}"
