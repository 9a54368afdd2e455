"""`eyeline analyze`: every frame of each source, into a session."""

import sys
from collections.abc import Sequence
from pathlib import Path

import click
from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from ..capture import open_source
from ..capture.opening import reader_for
from ..config import EyelineError, Settings
from .console import Stop, say, terminal


def analyze(
    names: Sequence[str], out: Path, settings: Settings, *, right: str | None = None, video: bool = False
) -> int:
    """Carries on past a bad source, and returns the exit status."""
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
    with open_source(name, settings, right=right) as source:
        # Only now, so that a missing file or device is named at once.
        from ..pipeline import Pipeline
        from ..session.writing import require_new
        from .outputs import Recording, deliver

        require_new(out / source.stem)
        stop.watch(source)
        recording = Recording(out / source.stem, source, settings, video=video)
        label, pause = click.format_filename(source.stem), 0.1 if sys.stderr.isatty() else 10
        scenes = Pipeline(settings).run(source)
        bar = tqdm(scenes, label, source.length, unit=" frames", mininterval=pause, maxinterval=60)
        with logging_redirect_tqdm(), bar:
            deliver(bar, [recording], source)
        if source.warning:
            say(f"Warning: {source.warning}")
        if not source.live and not source.exhausted:
            say(f"Stopped before the end of {source.name}.")
    if recording.frames:
        click.echo(recording.summary())
