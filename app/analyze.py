"""Every frame of one source, into a session."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click
from tqdm.contrib.logging import logging_redirect_tqdm

from ..capture import open_source
from ..config import EyelineError, Settings
from ..config.files import rooted
from .console import Stop, Stopped, progress

if TYPE_CHECKING:
    from ..pipeline import Scene


@dataclass(frozen=True)
class Task:
    """`name` opens the source, and `title` is that without a password. `folder` is the session's."""

    name: str
    title: str
    path: Path | None
    folder: Path
    settings: Settings
    right: str | None
    video: bool

    def key(self) -> str:
        from ..session.resuming import key_of

        return key_of(self.settings, [Path(name) for name in (self.path, self.right) if name and self.path])

    def seen_from(self, home: Path) -> Task:
        """The same task of files, for a process in another working folder."""
        name, right = str(home / self.name), self.right and str(home / self.right)
        return replace(
            self,
            name=name,
            path=Path(name),
            folder=home / self.folder,
            right=right,
            settings=rooted(self.settings, home),
        )


@dataclass(frozen=True)
class Outcome:
    name: str
    state: Literal["done", "done before", "stopped", "failed"]
    messages: tuple[str, ...] = ()
    summary: str = ""
    figures: tuple[str, ...] = ()


def analyze(task: Task, stop: Stop, counted: Callable[[], None] | None = None) -> Outcome:
    """`counted` is called for each frame. Without it there is a progress bar."""
    try:
        done_before = task.folder.exists() and _finished(task)
        messages = () if done_before else _measure(task, stop, counted)
        if not task.folder.exists():
            return Outcome(task.folder.name, "stopped", messages)
        from ..session import Session
        from .exporting import write
        from .recording import ANNOTATED, finish

        summary = finish(task.folder)
        with Session(task.folder) as session:
            if task.video and not (task.folder / ANNOTATED).exists():
                with suppress(Stopped):
                    write([session], "video", task.folder / ANNOTATED, stop=stop, quiet=counted is not None)
            whole = session.manifest.complete and (not task.video or (task.folder / ANNOTATED).exists())
            looks = sum(episode.kind == "look" for episode in session.episodes())
            figures = f"{session.frames:,}", f"{session.duration:.1f}", f"{len(session.people):,}", f"{looks:,}"
            state = "stopped" if not whole else "done before" if done_before else "done"
        if done_before and not counted:
            messages = (f"{task.folder} was finished before.",)
        return Outcome(task.folder.name, state, messages, summary, figures)  # type: ignore[arg-type]
    except EyelineError as error:
        return Outcome(task.folder.name, "failed", (f"Error: {error}",))


def _finished(task: Task) -> bool:
    """Whether an earlier run did this very task. What one left half done is removed, if it is untouched."""
    from ..session.resuming import Earlier, earlier

    found = earlier(task.folder, task.path, task.key())
    if found is Earlier.ABANDONED:
        shutil.rmtree(task.folder)
    return found is Earlier.FINISHED


def _measure(task: Task, stop: Stop, counted: Callable[[], None] | None) -> tuple[str, ...]:
    with ExitStack() as stack:
        source = stack.enter_context(open_source(task.name, task.settings, right=task.right))
        # Only now, so that a missing file or device is named at once.
        from ..pipeline import Pipeline
        from ..session import SessionWriter
        from .outputs import deliver, scenes_of
        from .recording import Recording

        stop.watch(source)
        scenes: Iterable[Scene] = scenes_of(Pipeline(task.settings), source)
        if counted:
            scenes = _counting(scenes, counted)
        else:
            stack.enter_context(logging_redirect_tqdm())
            label = click.format_filename(source.stem)
            scenes = stack.enter_context(progress(iterable=scenes, desc=label, total=source.length, unit=" frames"))
        deliver(scenes, [Recording(SessionWriter(task.folder, source, task.settings, task=task.key()))], source)
    messages = [f"Warning: {source.warning}"] * bool(source.warning)
    return *messages, *[f"Stopped before the end of {source.name}."] * (not source.live and not source.exhausted)


def _counting(scenes: Iterable[Scene], counted: Callable[[], None]) -> Iterator[Scene]:
    for scene in scenes:
        counted()
        yield scene
