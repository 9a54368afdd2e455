"""`eyeline live`: sources at their own pace, with the page."""

import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from functools import partial
from itertools import islice
from pathlib import Path

import click

from ..capture import Source, open_source
from ..capture.addresses import without_secrets
from ..config import EyelineError, Settings
from ..pipeline import Pipeline, draw
from .console import say, terminal
from .desk import Desk, SettingsFile
from .feed import Feed
from .lines import Lines
from .lsl import Outlets
from .messages import Listener, Messages
from .outputs import Output, deliver, scenes_of
from .recording import Recorder
from .server import Server

DEMO_CLIP = Path(__file__).parent / "demo.mp4"
SESSIONS = Path("eyeline-sessions")
BROWSER_WAIT_S, POLL_S = 8.0, 0.1


def live(
    sources: Mapping[int, Source],
    settings: Settings,
    config: Path | None,
    *,
    wanted: int,
    record: Path | None,
    jsonl: bool,
    lsl: bool,
) -> bool:
    """Returns whether all `wanted` sources ran, and none failed. One that fails leaves the others running."""
    with ExitStack() as stack:
        stop, file, lines = stack.enter_context(terminal()), SettingsFile(config), Lines()
        stop.watch(*sources.values())
        for name in settings.sources.keys() - {title for source in sources.values() for title in source.titles}:
            say(f"Note: the settings for the source {without_secrets(name)!r} fit none of these.")
        pipelines = _pipelines(sources, settings)
        if not (sources := {number: sources[number] for number in pipelines}):
            return False
        listeners: list[Listener] = [lines, *([Outlets(sources)] if lsl else [])]
        runs, recorders, feeds, desks = [], list[Recorder](), list[Feed](), list[Desk]()
        for number, source in sources.items():
            pipeline, title = pipelines[number], source.titles[0] if wanted > 1 else None
            title = next((name for name in source.titles if name in settings.sources), title)
            recorder = Recorder(source, pipeline.settings, record or SESSIONS)
            recorders.append(recorder)
            feeds.append(Feed(source, recorder.state))
            desks.append(Desk(source, pipeline, recorder, file, title))
            outputs = [Messages(source, number, pipeline.settings.attention, listeners), recorder]
            runs.append(partial(_follow, source, pipeline, feeds[-1], outputs))
            stack.callback(recorder.stop)
            if record is not None:
                recorder.start()
        if jsonl:
            stack.enter_context(lines.printed(stop.now, lambda: stop.signal))
        show(stack.enter_context(Server(feeds, settings, desks=desks, lines=lines)), [*sources.values()])
        with ThreadPoolExecutor(len(sources), "analysis") as pool:
            running = [pool.submit(run) for run in runs]
            while wait(running, POLL_S).not_done:  # Windows runs no handler in a long wait.
                pass
    for summary in filter(None, (recorder.summary() for recorder in recorders)):
        click.echo(summary, err=jsonl)
    return sum(run.result() for run in running) == wanted and not any(recorder.failed for recorder in recorders)


def _pipelines(sources: Mapping[int, Source], settings: Settings) -> dict[int, Pipeline]:
    """A source is left out if a file that its settings name cannot be read."""
    pipelines = {}
    for number, source in sources.items():
        try:
            pipelines[number] = Pipeline(settings.of(*source.titles))
        except EyelineError as error:
            say(f"Error: {source.name}: {error}")
            source.close()
    return pipelines


def _follow(source: Source, pipeline: Pipeline, feed: Feed, outputs: Sequence[Output]) -> bool:
    try:
        deliver(scenes_of(pipeline, source), [feed, *outputs], source)
    except Exception as error:
        feed.fault = str(error) if isinstance(error, EyelineError) else f"the work on {source.name} failed: {error!r}"
        say(f"Error: {feed.fault}")
        source.close()
    if source.warning:
        say(f"Warning: {source.warning}")
    return not feed.fault and not (source.trouble and source.latest is None)


def show(server: Server, sources: Sequence[Source]) -> None:
    """Announce the page. A file does not start before the kernels are compiled and the browser is there."""
    only_files = not any(source.live for source in sources)
    if only_files:
        with open_source(DEMO_CLIP) as clip:
            for scene in Pipeline().run(islice(clip, 2)):
                draw(scene)
    if server.announce():
        until = time.monotonic() + BROWSER_WAIT_S
        while only_files and time.monotonic() < until and not sources[0].stopped and not server.visited.wait(POLL_S):
            pass
