"""`eyeline live` and `eyeline demo`: sources at their own pace, with the page."""

import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import replace
from datetime import datetime
from itertools import count, islice
from pathlib import Path

import click

from ..capture import Frame, Source, open_source
from ..config import Settings
from ..config.settings import CameraSettings, StereoSettings
from ..pipeline import Pipeline, draw
from ..session import Session
from .console import phrase, say, terminal
from .feed import Feed
from .outputs import ANNOTATED, JsonLines, Output, Recording, deliver
from .server import Server

DEMO_CLIP, DEMO_FOV_DEG = Path(__file__).parent / "demo.mp4", 62.0
BROWSER_WAIT_S, POLL_S = 8.0, 0.1


def live(sources: Sequence[Source], settings: Settings, record: Path | None, *, jsonl: bool) -> None:
    with ExitStack() as stack:
        stop = stack.enter_context(terminal())
        pipelines = [Pipeline(settings) for _ in sources]
        stop.watch(*sources)
        feeds = [Feed(source, recording=record is not None) for source in sources]
        outputs: list[list[Output]] = [[feed] for feed in feeds]
        recordings: list[Recording] = []
        for number, (source, own) in enumerate(zip(sources, outputs, strict=True), 1):
            own += [JsonLines(source, number)] * jsonl
            if record is not None:
                wanted = record / f"{source.stem}-{datetime.now():%Y-%m-%d-%H%M%S}"
                recordings.append(Recording(_unused(wanted, [r.folder for r in recordings]), source, settings))
                own.append(recordings[-1])
                say(f"Recording to {recordings[-1].folder}")
        _show(stack.enter_context(Server(feeds, settings)), sources)
        with ThreadPoolExecutor(len(sources), "analysis") as pool:
            runs = [pool.submit(deliver, p.run(s), o, s) for p, s, o in zip(pipelines, sources, outputs, strict=True)]
            while (state := wait(runs, POLL_S, FIRST_EXCEPTION)).not_done:  # Windows runs no handler in a long wait.
                if any(run.exception() for run in state.done):
                    stop.now()
                    break
        for run, source in zip(runs, sources, strict=True):
            run.result()
            if source.warning:
                say(f"Warning: {source.warning}")
    for recording in recordings:
        if recording.frames:
            click.echo(recording.summary(), err=jsonl)


def demo(out: Path | None, settings: Settings) -> None:
    settings = settings.model_copy(update={"camera": CameraSettings(fov=DEMO_FOV_DEG), "stereo": StereoSettings()})
    folder = _unused(out / "demo" if out else Path("eyeline-demo"))
    with terminal() as stop, open_source(DEMO_CLIP, settings) as source:
        stop.watch(source)
        feed, recording = Feed(source, recording=True), Recording(folder, source, settings, video=True)
        feed.name = "Demo (rendered people)"
        with Server([feed], settings) as server:
            _show(server, [source])
            deliver(Pipeline(settings).run(_unhurried(source)), [feed, recording], source)
    if recording.frames:
        with Session(folder) as session:
            for e in session.episodes():
                click.echo(f"{e.start:5.1f} to {e.end:4.1f} s  {e.kind:<7}{phrase(e.kind, e.person, e.target)}")
        click.echo(f"\n{recording.summary()}\n\nAnnotated video: {folder / ANNOTATED}\nNext, try `eyeline live`.")


def _show(server: Server, sources: Sequence[Source]) -> None:
    """Announce the page. A file does not start before the kernels are compiled and the browser is there."""
    only_files = not any(source.live for source in sources)
    if only_files:
        with open_source(DEMO_CLIP) as clip:
            for scene in Pipeline().run(islice(clip, 3)):
                draw(scene)
    if server.announce():
        until = time.monotonic() + BROWSER_WAIT_S
        while only_files and time.monotonic() < until and not sources[0].stopped and not server.visited.wait(POLL_S):
            pass


def _unhurried(frames: Iterable[Frame]) -> Iterator[Frame]:
    """Every frame, none before its time."""
    started = time.monotonic()
    for frame in frames:
        time.sleep(max(started + frame.time - time.monotonic(), 0))
        yield replace(frame, captured=time.time())


def _unused(wanted: Path, taken: Sequence[Path] = ()) -> Path:
    names = (wanted.with_name(f"{wanted.name}-{number}") if number > 1 else wanted for number in count(1))
    return next(name for name in names if not name.exists() and name not in taken)
