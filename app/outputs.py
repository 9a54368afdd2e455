"""Where scenes go. Outputs run on a thread of their own, so that they overlap decoding and analysis."""

import json
import os
import queue
import sys
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import click

from ..capture import Source
from ..config import Settings
from ..pipeline import Scene, draw
from ..session import Session, SessionWriter
from ..session.video import VideoWriter
from .console import counted, totals

QUEUE_LENGTH, IDLE_S = 4, 0.25
ANNOTATED = "annotated.mp4"


class Output:
    def add(self, scene: Scene) -> None:
        raise NotImplementedError

    def idle(self) -> None:
        """No scene has come for a while."""

    def close(self, *, failed: bool) -> None:
        """No more will come."""


class Recording(Output):
    """A session, made when the first scene comes, so that a source which gives none leaves nothing behind."""

    def __init__(self, folder: Path, source: Source, settings: Settings, *, video: bool = False) -> None:
        self.folder, self._source, self._settings, self._with_video = folder, source, settings, video
        self.frames, self.seconds, self.people = 0, 0.0, set[int]()
        self._session: SessionWriter | None = None
        self._video: VideoWriter | None = None

    def add(self, scene: Scene) -> None:
        self._session = self._session or SessionWriter(self.folder, self._source, self._settings)
        self._session.add(scene)
        self.frames, self.seconds = self.frames + 1, scene.time
        self.people.update(person.id for person in scene.people)
        if self._with_video:
            size = scene.camera.width + scene.camera.width % 2, scene.camera.height + scene.camera.height % 2
            self._video = self._video or VideoWriter(self.folder / ANNOTATED, size, self._source.fps)
            self._video.add(draw(scene, self._settings.overlay.layers, size), scene.time)

    def idle(self) -> None:
        if self._session:
            self._session.flush()

    def close(self, *, failed: bool) -> None:
        try:
            if self._session:
                self._session.close(failed=failed)
        finally:
            if self._video:
                self._video.close()

    def summary(self) -> str:
        counts = counted(self.frames, "frame", "frames"), counted(len(self.people), "person", "people")
        with Session(self.folder) as session:
            looks = totals(session.episodes())
        return f"{click.format_filename(self.folder)}: {counts[0]}, {self.seconds:.1f} s, {counts[1]}\n{looks}"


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
