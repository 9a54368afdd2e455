"""The commands. Each imports its work when it runs, so that `--help` is quick."""

import functools
import logging
import sys
import tomllib
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .calibrate import calibrate

if TYPE_CHECKING:
    from ..config import Settings

type Command = Callable[..., None]
PATH = click.Path(path_type=Path)
FLAG_SETTINGS = {
    "fov": "camera.fov",
    "calibration": "camera.calibration",
    "height": "camera.height",
    "tilt": "camera.tilt",
    "side_by_side": "stereo.side_by_side",
    "baseline": "stereo.baseline",
    "depth_scale": "depth.scale",
    "background": "background.image",
    "solver": "cut.solver",
    "port": "page.port",
}


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        from ..config import EyelineError

        try:
            return super().invoke(ctx)
        except EyelineError as error:
            raise click.ClickException(str(error)) from None
        except KeyboardInterrupt:  # It came before there was anything to close.
            sys.exit(130)


def with_settings(command: Command) -> Command:
    """Turns the options that stand for settings into one argument, `settings`."""

    @click.option("--config", type=PATH, metavar="FILE", help="A TOML file of settings.")
    @click.option("--set", "pairs", multiple=True, metavar="NAME=VALUE", help="One setting, as in head.height=0.22.")
    @click.option("--fov", type=float, metavar="DEGREES", help="The camera's horizontal field of view.")
    @click.option(
        "--calibration", type=PATH, multiple=True, metavar="FILE", help="The camera's or the rig's calibration."
    )
    @click.option("--height", type=float, metavar="METRES", help="The camera's height above the floor.")
    @click.option("--tilt", type=float, metavar="DEGREES", help="How far the camera points below the horizon.")
    @click.option("--background", type=PATH, metavar="IMAGE", help="A picture of the empty room.")
    @click.option("--solver", metavar="NAME", help="The max-flow solver: eyeline or pymaxflow.")
    @functools.wraps(command)
    def configured(config: Path | None, pairs: tuple[str, ...], **options: Any) -> None:
        from ..config import load_settings

        overrides = dict(map(_setting, pairs))
        flags = {name: options.pop(flag, None) for flag, name in FLAG_SETTINGS.items()}
        overrides |= {name: value for name, value in flags.items() if value not in (None, ())}
        if options.pop("no_browser", False):
            overrides["page.browser"] = False
        command(settings=load_settings(config, overrides), **options)

    return configured


def with_page(command: Command) -> Command:
    port = click.option("--port", type=int, metavar="N", help="The page's port. By default, any free one.")
    return port(click.option("--no-browser", is_flag=True, help="Only print the page's address.")(command))


def with_views(command: Command) -> Command:
    for option in (
        click.option(
            "--depth-scale", type=float, metavar="UNITS", help="An RGB-D folder's depth units for each metre."
        ),
        click.option("--baseline", type=float, metavar="METRES", help="The distance between a parallel rig's cameras."),
        click.option("--side-by-side", is_flag=True, default=None, help="Each picture holds the left and right views."),
        click.option("--right", metavar="SOURCE", help="The right view of a stereo rig."),
    ):
        command = option(command)
    return command


def _check_right(sources: tuple[str, ...], right: str | None) -> None:
    if right is not None and len(sources) > 1:
        raise click.UsageError("--right goes with one source, the left view")


def _setting(pair: str) -> tuple[str, Any]:
    """The settings' own types read the value, unless it is a list."""
    name, equals, value = (part.strip() for part in pair.partition("="))
    if not equals:
        raise click.BadParameter(f"{pair!r} is not NAME=VALUE", param_hint="--set")
    try:
        return name.lower(), tomllib.loads(f"value = {value}")["value"] if value.startswith("[") else value
    except tomllib.TOMLDecodeError:
        raise click.BadParameter(f'write the list for {name} as in ["masks", "heads"]', param_hint="--set") from None


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="eyeline")
def main() -> None:
    """Who is there, where they are and who looks at whom.

    A SOURCE is a camera number, a video, an image, a folder of images, a stream's URL, an RGB-D folder, `realsense`, a
    RealSense recording, or `kinect`.
    """
    logging.basicConfig(format="%(message)s")


main.add_command(calibrate)


@main.command()
@click.option("--out", type=PATH, metavar="DIR", help="Where to put the session. By default, ./eyeline-demo.")
@with_page
@with_settings
def demo(out: Path | None, settings: Settings) -> None:
    """Play a bundled clip through the pipeline."""
    from .live import demo

    demo(out, settings)


@main.command()
@click.argument("sources", nargs=-1, metavar="[SOURCE]...")
@click.option("--record", type=PATH, metavar="DIR", help="Store a new session inside this folder.")
@click.option("--jsonl", is_flag=True, help="Print each scene as a line of JSON.")
@with_page
@with_views
@with_settings
def live(sources: tuple[str, ...], right: str | None, record: Path | None, jsonl: bool, settings: Settings) -> None:
    """Watch a source in the browser; camera 0 by default."""
    from ..capture import open_source

    _check_right(sources, right)
    with ExitStack() as stack:
        opened = [stack.enter_context(open_source(name, settings, right=right, paced=True)) for name in sources or "0"]
        from .live import live  # Only now, so that a missing device is named at once.

        live(opened, settings, record, jsonl=jsonl)


@main.command()
@click.argument("sources", nargs=-1, required=True, metavar="SOURCE...")
@click.option("--out", type=PATH, required=True, metavar="DIR", help="Gets a session for each source.")
@click.option("--video", is_flag=True, help="Also write annotated.mp4 into each session.")
@with_views
@with_settings
def analyze(sources: tuple[str, ...], right: str | None, out: Path, video: bool, settings: Settings) -> None:
    """Measure every frame, and say who looked at whom."""
    from .analyze import analyze

    _check_right(sources, right)
    sys.exit(analyze(sources, out, settings, right=right, video=video))


@main.command()
@click.argument("images", nargs=-1, required=True, type=PATH, metavar="IMAGE...")
@click.option("--out", type=PATH, required=True, metavar="DIR", help="Gets NAME.png, NAME.json, NAME.overlay.jpg.")
@with_settings
def segment(images: tuple[Path, ...], out: Path, settings: Settings) -> None:
    """Cut out the people in photographs."""
    from .segment import segment

    sys.exit(segment(images, out, settings))


@main.command()
@click.argument("session", type=PATH)
@click.option("--format", "kind", default="csv", metavar="FORMAT", help="csv (the default), events, mot or masks.")
@click.option("--out", type=PATH, required=True, help="A file; for masks, a folder.")
def export(session: Path, kind: str, out: Path) -> None:
    """Write a session in another format."""
    from ..session import Session, export

    with Session(session) as opened:
        if not opened.manifest.complete:
            click.echo(f"Note: {session} is still being written, or was cut short.", err=True)
        export(opened, kind.lower(), out)


@main.command()
def devices() -> None:
    """List the attached cameras and depth sensors."""
    from ..capture import list_sensors, list_webcams

    lines = [f"{number}  {name}" for number, name in [*list_webcams().items(), *list_sensors().items()]]
    click.echo(
        "\n".join(lines) or "No camera found. A video, a folder of images or a stream's URL works as a source too."
    )
