"""Where scenes go. Outputs run on a thread of their own, so that they overlap decoding and analysis."""

import queue
import traceback
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import replace

from ..capture import Source
from ..config import EyelineError
from ..pipeline import Pipeline, Scene
from .console import say

QUEUE_LENGTH, IDLE_S, MOST_FAILURES = 4, 0.25, 10


class Output:
    def add(self, scene: Scene) -> None:
        raise NotImplementedError

    def idle(self) -> None:
        """No scene has come for a while."""

    def close(self, *, failed: bool) -> None:
        """No more will come."""


def scenes_of(pipeline: Pipeline, source: Source) -> Iterator[Scene]:
    """A stage that fails on a live source costs a gap, and ends the work only if it fails again and again."""
    failures = 0
    for frame in source:
        try:
            scene = pipeline.process(replace(frame, after_gap=True) if failures else frame, source.upcoming())
        except EyelineError:
            raise
        except Exception as error:
            failures += 1
            place = traceback.extract_tb(error.__traceback__)[-1]
            fault = f"the analysis of {source.name} failed at frame {frame.number} in {place.name}, line {place.lineno}"
            if failures == MOST_FAILURES or not source.live:
                raise EyelineError(f"{fault}: {error!r}") from error
            say(f"Warning: {fault}: {error!r}; starting anew")
            pipeline.recover()
        else:
            failures = 0
            yield scene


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
