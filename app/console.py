"""What the commands tell the terminal, and how the terminal stops them."""

import signal
import sys
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import TYPE_CHECKING

import click
from tqdm import tqdm

from ..capture import Source

if TYPE_CHECKING:
    from ..pipeline import Episode

MOST_LINES = 40
tqdm.set_lock(threading.RLock())  # Its own lock starts a process, which warns of a leak when Eyeline is killed.


def say(message: str) -> None:
    """Messages go to standard error, so that standard output holds results alone."""
    tqdm.write(click.format_filename(message), sys.stderr)


def phrase(kind: str, person: int, target: int | str) -> str:
    whom = f"person {target}" if isinstance(target, int) else f"the {target}"
    if kind == "mutual":
        return f"persons {person} and {target} looked at each other"
    return f"person {person} {'looked at' if kind == 'look' else 'joined others in looking at'} {whom}"


def totals(episodes: Iterable[Episode]) -> str:
    """Counts and durations of episodes, by who looked at whom."""
    durations: dict[tuple[str, int, int | str], list[float]] = defaultdict(list)
    for episode in episodes:
        if episode.kind != "joint":
            durations[episode.kind, episode.person, episode.target].append(episode.end - episode.start)
    longest = sorted(durations, key=lambda key: -sum(durations[key]))
    lines = []
    for key in sorted(longest[:MOST_LINES], key=lambda key: (*key[:2], str(key[2]))):
        times = "once" if len(durations[key]) == 1 else f"{len(durations[key])} times"
        lines.append(f"  {phrase(*key):<40}{sum(durations[key]):8.1f} s  {times}")
    if len(longest) > MOST_LINES:
        lines.append(f"  and {len(longest) - MOST_LINES} shorter totals; `eyeline export --format events` has all")
    return "\n".join(lines) or "  nobody looked at another person or at the camera"


def counted(number: int, one: str, many: str) -> str:
    return f"{number:,} {one if number == 1 else many}"


class Stop:
    """Ends the sources that it watches. `signal` is the one that asked for that, if any."""

    def __init__(self) -> None:
        self.signal = 0
        self._sources: list[Source] = []

    def watch(self, *sources: Source) -> None:
        self._sources = list(sources)
        if self.signal:
            self.now()

    def now(self) -> None:
        for source in self._sources:
            source.stop()

    def handle(self, number: int, _: FrameType | None) -> None:
        self.signal = number
        signal.signal(number, signal.SIG_DFL)  # A second one ends the process at once.
        self.now()


@contextmanager
def terminal() -> Iterator[Stop]:
    """Inside, Ctrl-C and SIGTERM end the work cleanly."""
    stop = Stop()
    before = {number: signal.signal(number, stop.handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
