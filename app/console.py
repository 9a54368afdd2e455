"""What the commands tell the terminal, and how the terminal stops them."""

import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from types import FrameType
from typing import Any

import click
from tqdm import tqdm

from ..capture import Source

tqdm.set_lock(threading.RLock())  # Its own lock starts a process, which warns of a leak when Eyeline is killed.


def say(message: str) -> None:
    """Messages go to standard error, so that standard output holds results alone."""
    tqdm.write(click.format_filename(message), sys.stderr)


def progress(**options: Any) -> tqdm:
    """A bar, which a log gets only every ten seconds."""
    return tqdm(mininterval=0.1 if sys.stderr.isatty() else 10, maxinterval=60, **options)


def columns(rows: Sequence[Sequence[str]], texts: int = 1) -> list[str]:
    """The lines of a table whose first columns are text, and whose others are numbers."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(f"{cell:{'<>'[i >= texts]}{widths[i]}}" for i, cell in enumerate(row)) for row in rows]


def counted(number: int, one: str, many: str) -> str:
    return f"{number:,} {one if number == 1 else many}"


class Stopped(Exception):
    """The user has asked for the end."""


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

    def check(self) -> None:
        if self.signal:
            raise Stopped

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
