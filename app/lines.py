"""Messages as lines of JSON, for readers that may be slow."""

import json
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ..pipeline import Scene
from .messages import Message

MOST_SCENES, MOST_EVENTS = 1000, 100_000


def _encoded(message: Message) -> bytes:
    return json.dumps(message, separators=(",", ":")).encode() + b"\n"


class Backlog:
    """What one reader has yet to take. Past a limit the oldest scenes go, and a line says how many."""

    def __init__(self, arrived: Callable[[], object]) -> None:
        self._arrived, self._lock, self._count, self._skipped = arrived, threading.Lock(), 0, 0
        self._scenes: deque[tuple[int, bytes]] = deque(maxlen=MOST_SCENES)
        self._events: deque[tuple[int, bytes]] = deque(maxlen=MOST_EVENTS)

    def put(self, line: bytes, *, scene: bool) -> None:
        with self._lock:
            waiting = self._scenes if scene else self._events
            self._count, self._skipped = self._count + 1, self._skipped + (len(waiting) == waiting.maxlen)
            waiting.append((self._count, line))
        self._arrived()

    def take(self) -> bytes:
        with self._lock:
            lines = [_encoded({"type": "skipped", "count": self._skipped})] * bool(self._skipped)
            lines += [line for _, line in sorted([*self._scenes, *self._events])]
            self._skipped = 0
            self._scenes.clear()
            self._events.clear()
        return b"".join(lines)


class Lines:
    """Encodes each message once, and only while someone reads."""

    def __init__(self) -> None:
        self._backlogs: list[Backlog] = []

    def scene(self, head: Message, scene: Scene) -> None:
        if self._backlogs:
            self._put(_encoded({"type": "scene", **head, **scene.as_dict()}), scene=True)

    def event(self, message: Message) -> None:
        self._put(_encoded(message), scene=False)

    @contextmanager
    def reading(self, arrived: Callable[[], object]) -> Iterator[Backlog]:
        self._backlogs.append(backlog := Backlog(arrived))
        try:
            yield backlog
        finally:
            self._backlogs.remove(backlog)

    @contextmanager
    def printed(self, gone: Callable[[], object], hurried: Callable[[], object]) -> Iterator[None]:
        """Inside, lines go to standard output. `gone` is called if nobody reads any more, as after `head`.

        At the end it waits for the reader, unless it is `hurried`.
        """
        arrived, ending = threading.Event(), False

        def pump(backlog: Backlog) -> None:
            try:
                while arrived.wait():
                    arrived.clear()
                    last, rest = ending, memoryview(backlog.take())
                    while rest:  # Python's own buffer has a lock, which a blocked thread would hold at exit.
                        rest = rest[os.write(sys.stdout.fileno(), rest) :]
                    if last:
                        return
            except OSError:
                gone()

        with self.reading(arrived.set) as backlog:
            (thread := threading.Thread(target=pump, args=[backlog], name="printing", daemon=True)).start()
            try:
                yield
            finally:
                ending = True
                arrived.set()
                thread.join(0.5)
                while thread.is_alive() and not hurried():
                    thread.join(0.1)

    def _put(self, line: bytes, *, scene: bool) -> None:
        for backlog in self._backlogs.copy():
            backlog.put(line, scene=scene)
