"""Where scenes go. Outputs run on a thread of their own, so that they overlap decoding and analysis."""

import json
import os
import queue
import sys
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

from ..capture import Source
from ..pipeline import Scene

QUEUE_LENGTH, IDLE_S = 4, 0.25


class Output:
    def add(self, scene: Scene) -> None:
        raise NotImplementedError

    def idle(self) -> None:
        """No scene has come for a while."""

    def close(self, *, failed: bool) -> None:
        """No more will come."""


class JsonLines(Output):
    def __init__(self, source: Source, number: int) -> None:
        self._source, self._head = source, {"source": number, "name": source.name}
        self._down = False

    def add(self, scene: Scene) -> None:
        self._down = False
        self._print({"type": "scene", **self._head, **scene.as_dict()})

    def idle(self) -> None:
        if (trouble := self._source.trouble) and not self._down:
            self._down = True
            self._print({"type": "down", **self._head, "reason": trouble})

    def _print(self, line: dict[str, object]) -> None:
        try:
            sys.stdout.write(json.dumps(line, separators=(",", ":")) + "\n")
            sys.stdout.flush()
        except BrokenPipeError:  # The reader has had enough, as `head` does.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            self._source.stop()


def deliver(scenes: Iterable[Scene], outputs: Sequence[Output], source: Source) -> None:
    """Give every scene to every output, then close them. A failing output stops the source, and its error is raised."""
    waiting: queue.Queue[Scene] = queue.Queue(QUEUE_LENGTH)

    def serve() -> None:
        try:
            while True:
                try:
                    scene = waiting.get(timeout=IDLE_S)
                except queue.Empty:
                    for output in outputs:
                        output.idle()
                    continue
                except queue.ShutDown:
                    return
                for output in outputs:
                    output.add(scene)
        except BaseException:
            waiting.shutdown()
            source.stop()
            raise

    with ExitStack() as stack:
        for output in outputs:
            stack.push(lambda failure, *_, output=output: output.close(failed=failure is not None))  # type: ignore
        served = stack.enter_context(ThreadPoolExecutor(1, "output")).submit(serve)
        try:
            for scene in scenes:
                with suppress(queue.ShutDown):
                    waiting.put(scene)
        finally:
            waiting.shutdown()
        served.result()
