"""`eyeline analyze`: every frame of each source, into a session."""

from collections.abc import Sequence
from pathlib import Path

import click
from tqdm.contrib.logging import logging_redirect_tqdm

from ..capture import open_source
from ..capture.opening import reader_for
from ..config import EyelineError, Settings
from .console import Stop, progress, say, terminal
from .stored import write


def analyze(
    names: Sequence[str], out: Path, settings: Settings, *, right: str | None = None, video: bool = False
) -> int:
    """Carries on past a bad source, and returns the exit status."""
    if video and not settings.session.pictures:
        raise EyelineError("--video would put pictures into a session of numbers only; export the video elsewhere")
    failed, stems = False, dict[str, str]()
    usable = []
    for name in names:
        try:
            reader = reader_for(name, settings)
        except EyelineError as error:
            say(f"Error: {error}")
            failed = True
            continue
        if (stem := reader.stem.casefold()) in stems:
            raise EyelineError(
                f"{stems[stem]} and {reader.name} would share {out / reader.stem}: give each its own --out"
            )
        stems[stem] = reader.name
        usable.append(name)
    with terminal() as stop:
        for name in usable:
            try:
                _analyze(name, right, out, settings, stop, video=video)
            except EyelineError as error:
                say(f"Error: {error}")
                failed = True
            if stop.signal:
                return 128 + stop.signal
    return int(failed)


def _analyze(name: str, right: str | None, out: Path, settings: Settings, stop: Stop, *, video: bool) -> None:
    settings = settings.of(*reader_for(name, settings).titles)
    with open_source(name, settings, right=right) as source:
        # Only now, so that a missing file or device is named at once.
        from ..pipeline import Pipeline
        from ..session import Session, SessionWriter
        from .outputs import deliver
        from .recording import ANNOTATED, Recording, finish

        stop.watch(source)
        scenes = Pipeline(settings).run(source)
        writer = SessionWriter(out / source.stem, source, settings)
        bar = progress(iterable=scenes, desc=click.format_filename(source.stem), total=source.length, unit=" frames")
        with logging_redirect_tqdm(), bar:
            deliver(bar, [Recording(writer)], source)
        if source.warning:
            say(f"Warning: {source.warning}")
        if not source.live and not source.exhausted:
            say(f"Stopped before the end of {source.name}.")
    if writer.frames:
        click.echo(finish(writer.folder))
        if video and not stop.signal:
            with Session(writer.folder) as session:
                write([session], "video", writer.folder / ANNOTATED)
