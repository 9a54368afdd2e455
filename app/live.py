"""`eyeline live` and `eyeline demo`: sources at their own pace, with the page."""

import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import replace
from itertools import islice
from pathlib import Path

import click

from ..capture import Frame, Source, open_source
from ..config import Settings
from ..config.settings import CameraSettings, SessionSettings, StereoSettings
from ..pipeline import Pipeline, draw
from ..session import Session, SessionWriter
from .console import say, terminal
from .desk import Desk, SettingsFile
from .feed import Feed
from .outputs import JsonLines, Output, deliver
from .recording import ANNOTATED, Recorder, Recording, finish, unused
from .server import Server
from .stored import write
from .summary import phrase

DEMO_CLIP, DEMO_FOV_DEG = Path(__file__).parent / "demo.mp4", 62.0
SESSIONS = Path("eyeline-sessions")
BROWSER_WAIT_S, POLL_S = 8.0, 0.1


def live(
    sources: Sequence[Source], settings: Settings, config: Path | None, record: Path | None, *, jsonl: bool
) -> None:
    with ExitStack() as stack:
        stop, file = stack.enter_context(terminal()), SettingsFile(config)
        stop.watch(*sources)
        pipelines, recorders, feeds, desks = list[Pipeline](), list[Recorder](), list[Feed](), list[Desk]()
        for source in sources:
            own = settings.of(*source.titles)
            title = next((name for name in source.titles if name in settings.sources), None)
            pipelines.append(Pipeline(own))
            recorders.append(recorder := Recorder(source, own, record or SESSIONS))
            feeds.append(Feed(source, recorder.state))
            desks.append(
                Desk(source, pipelines[-1], recorder, file, title or (source.titles[0] if sources[1:] else None))
            )
            stack.callback(recorder.stop)
            if record is not None:
                recorder.start()
        _show(stack.enter_context(Server(feeds, settings, desks=desks)), sources)
        with ThreadPoolExecutor(len(sources), "analysis") as pool:
            runs = []
            for index, source in enumerate(sources):
                outputs: list[Output] = [feeds[index], recorders[index], *[JsonLines(source, index + 1)] * jsonl]
                runs.append(pool.submit(deliver, pipelines[index].run(source), outputs, source))
            while (state := wait(runs, POLL_S, FIRST_EXCEPTION)).not_done:  # Windows runs no handler in a long wait.
                if any(run.exception() for run in state.done):
                    stop.now()
                    break
        for run, source in zip(runs, sources, strict=True):
            run.result()
            if source.warning:
                say(f"Warning: {source.warning}")
    for folder in (folder for recorder in recorders for folder in recorder.sessions):
        click.echo(finish(folder), err=jsonl)
    for failure in (recorder.failure for recorder in recorders if recorder.failure):
        raise failure


def demo(out: Path | None, settings: Settings) -> None:
    fixed = {"camera": CameraSettings(fov=DEMO_FOV_DEG), "stereo": StereoSettings(), "session": SessionSettings()}
    settings, folder = settings.model_copy(update=fixed), unused(out / "demo" if out else Path("eyeline-demo"))
    with terminal() as stop, open_source(DEMO_CLIP, settings) as source:
        stop.watch(source)
        feed = Feed(source)
        feed.name = "Demo (rendered people)"
        with Server([feed], settings) as server:
            _show(server, [source])
            writer = SessionWriter(folder, source, settings)
            deliver(Pipeline(settings).run(_unhurried(source)), [feed, Recording(writer)], source)
    if writer.frames:
        with Session(folder) as session:
            write([session], "video", folder / ANNOTATED)
            for e in session.episodes():
                click.echo(
                    f"{e.start:5.1f} to {e.end:4.1f} s  {e.kind:<7}{phrase(session, e.kind, e.person, e.target)}"
                )
        click.echo(f"\n{finish(folder)}\n\nAnnotated video: {folder / ANNOTATED}")
        click.echo(f"Next, try `eyeline review {folder}`, or `eyeline live`.")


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
