"""`eyeline demo`: a bundled clip, through the pipeline and the page."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import click

from ..capture import Frame, open_source
from ..config import Settings
from ..config.settings import CameraSettings, SessionSettings, StereoSettings
from ..pipeline import Pipeline
from ..session import Session, SessionWriter
from .console import terminal
from .exporting import write
from .feed import Feed
from .live import DEMO_CLIP, show
from .outputs import deliver
from .recording import ANNOTATED, Recording, finish, unused
from .server import Server
from .summary import phrase

DEMO_FOV_DEG = 62.0


def demo(out: Path | None, settings: Settings) -> None:
    fixed: dict[str, object] = {
        "camera": CameraSettings(fov=DEMO_FOV_DEG),
        "stereo": StereoSettings(),
        "session": SessionSettings(),
    }
    fixed |= {"targets": (), "ignore": ()}  # These too are of the user's own room.
    settings, folder = settings.model_copy(update=fixed), unused(out / "demo" if out else Path("eyeline-demo"))
    with terminal() as stop, open_source(DEMO_CLIP, settings) as source:
        stop.watch(source)
        feed = Feed(source)
        feed.name = "Demo (rendered people)"
        with Server([feed], settings) as server:
            show(server, [source])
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


def _unhurried(frames: Iterable[Frame]) -> Iterator[Frame]:
    """Every frame, none before its time."""
    started = time.monotonic()
    for frame in frames:
        time.sleep(max(started + frame.time - time.monotonic(), 0))
        yield replace(frame, captured=time.time())
