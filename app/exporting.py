"""An export, as the terminal shows it."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from ..session import Session
    from .console import Stop


def write(
    sessions: Sequence[Session],
    kind: str,
    out: Path,
    *,
    blur: bool = False,
    stop: Stop | None = None,
    quiet: bool = False,
) -> None:
    """An export, with a progress bar if it takes a while. `stop` may end it with `Stopped`."""
    from ..session import export
    from .console import progress

    def reached(time: float) -> None:
        if stop:
            stop.check()
        bar.update(min(time, longest) - bar.n)

    longest, name = max(session.duration for session in sessions), click.format_filename(out.name)
    form = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    with progress(desc=name, total=longest + 0.001, delay=2, leave=False, bar_format=form, disable=quiet) as bar:
        export(sessions if len(sessions) > 1 else sessions[0], kind, out, blur=blur, reached=reached)
