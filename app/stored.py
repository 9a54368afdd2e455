"""The commands that work on stored sessions. Each imports its work when it runs."""

import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .exporting import write
from .options import PATH, configured, overrides_in, with_file, with_mounting, with_page, with_participants

if TYPE_CHECKING:
    from ..config import Settings
    from ..session import Session

FORMAT_NAMES = (
    "csv (the default), events, totals, notes, elan, boris, video, mot, masks, coco, dataset, segments, settings, "
    "report"
)
with_source = click.option(
    "--source", type=PATH, metavar="PATH", help="Where the analysed video is now, if it has moved."
)


@contextmanager
def opened(folders: Sequence[Path], source: Path | None = None) -> Iterator[list[Session]]:
    from ..session import Session
    from ..session.footage import relocate

    if source and len(folders) > 1:
        raise click.UsageError("--source goes with one session")
    with ExitStack() as stack:
        sessions = [stack.enter_context(Session(folder)) for folder in folders]
        for session in sessions:
            if not session.manifest.complete:
                click.echo(f"Note: {session.folder} is still being written, or was cut short.", err=True)
            if source:
                relocate(session, source)
        yield sessions


@click.command()
@click.argument("session", type=PATH)
@with_source
@with_page
@with_file
@configured
def review(session: Path, source: Path | None, settings: Settings) -> None:
    """Play a session in the browser, and mend it."""
    from .review import review

    if settings.targets or settings.ignore:
        click.echo("Note: the file's targets are not used here; `eyeline rescore` gives them to a session.", err=True)
    with opened([session], source) as sessions:
        review(sessions[0], settings)


@click.command()
@click.argument("sessions", nargs=-1, required=True, type=PATH, metavar="SESSION...")
@click.option("--format", "kind", default="csv", metavar="FORMAT", help=f"{FORMAT_NAMES}.")
@click.option("--out", type=PATH, required=True, help="A file; for masks and dataset, a folder.")
@click.option("--blur", is_flag=True, help="Blur the heads in a video.")
@with_source
def export(sessions: tuple[Path, ...], kind: str, out: Path, blur: bool, source: Path | None) -> None:
    """Write a session in another format, or several as one table."""
    with opened(sessions, source) as found:
        write(found, kind.lower(), out, blur=blur)


@click.command()
@click.argument("session", type=PATH)
@click.option("--out", type=PATH, metavar="FILE", help="By default, report.html in the session.")
def report(session: Path, out: Path | None) -> None:
    """Sum a session up in one HTML file."""
    with opened([session]) as sessions:
        write(sessions, "report", out := out or session / "report.html")
    click.echo(click.format_filename(out))


@click.command()
@click.argument("sessions", nargs=-1, required=True, type=PATH, metavar="SESSION...")
@with_file
@with_mounting
@with_participants
def rescore(sessions: tuple[Path, ...], config: Path | None, **flags: Any) -> None:
    """Score sessions again with other targets or settings, without the video."""
    from ..config.files import changed, read_values
    from ..session.edits import SCORING
    from .summary import summary

    overrides, (common, own) = overrides_in(flags), read_values(config)
    count = overrides.pop("session.participants", None)
    with opened(sessions) as found:
        for session in found:
            names = *session.manifest.titles, session.name
            given = common | next((own[name] for name in names if name in own), {})
            changed(session.settings, given | overrides)  # A wrong setting is named, even one that is not used.
            if values := {name: value for name, value in given.items() if name in SCORING} | overrides:
                session.edit("settings", values=values)
            if (wanted := count or given.get("session.participants")) and session.people:
                session.edit("participants", count=wanted)
            click.echo(summary(session))


@click.command()
@click.argument("session", type=PATH)
@click.argument("file", type=PATH)
@click.option(
    "--map", "pairs", multiple=True, metavar="WORD=MEANING", help="What a coder's word stands for, as in P1=2."
)
@click.option("--start", type=float, metavar="SECONDS", help="By default, where the coder's first annotation starts.")
@click.option("--end", type=float, metavar="SECONDS", help="By default, where the coder's last annotation ends.")
@click.option("--out", type=PATH, metavar="FILE", help="Write every difference to this CSV file.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
def agree(
    session: Path,
    file: Path,
    pairs: tuple[str, ...],
    start: float | None,
    end: float | None,
    out: Path | None,
    as_json: bool,
) -> None:
    """Compare a session with a coder's ELAN or CSV file."""
    from ..session.agreement import agree, write_differences
    from .summary import agreement_text

    for pair in (pair for pair in pairs if "=" not in pair):
        raise click.BadParameter(f"{pair!r} is not WORD=MEANING", param_hint="--map")
    if out and out.exists() and file.exists() and out.samefile(file):
        raise click.BadParameter("that is the coder's file", param_hint="--out")
    with opened([session]) as (found,):
        result = agree(found, file, dict(pair.rpartition("=")[::2] for pair in pairs), start, end)
        if result.skipped:
            click.echo(f"Note: these tiers name nobody, and are left out: {', '.join(result.skipped)}", err=True)
        if found.plan.corrections:
            click.echo("Note: looks were corrected in review, so this is not the agreement of Eyeline alone.", err=True)
        if out:
            write_differences(found, result, out)
        differences = [difference._asdict() for difference in result.differences]
        click.echo(
            json.dumps(asdict(result) | {"differences": differences}) if as_json else agreement_text(found, result)
        )
