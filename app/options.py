"""Flags that several commands share, and how they become settings."""

import functools
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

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
    "cues": "cut.cues",
    "head_model": "head.model",
    "suit": "suit.model",
    "participants": "session.participants",
    "port": "page.port",
}
SWITCHES_OFF = {"no_browser": "page.browser", "numbers_only": "session.pictures"}


def together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    return lambda command: functools.reduce(lambda inner, option: option(inner), reversed(options), command)


overwrite_option = click.option("--overwrite", is_flag=True, help="Replace the file if it is there already.")
with_config = click.option("--config", type=PATH, metavar="FILE", help="A TOML file of settings.")
with_file = together(
    with_config,
    click.option("--set", "pairs", multiple=True, metavar="NAME=VALUE", help="One setting, as in head.height=0.22."),
)
with_mounting = together(
    click.option("--height", type=float, metavar="METRES", help="The camera's height above the floor."),
    click.option("--tilt", type=float, metavar="DEGREES", help="How far the camera points below the horizon."),
)
with_page = together(
    click.option("--port", type=int, metavar="N", help="The page's port. By default, any free one."),
    click.option("--no-browser", is_flag=True, help="Only print the page's address."),
)
with_views = together(
    click.option("--right", metavar="SOURCE", help="The right view of a stereo rig."),
    click.option("--side-by-side", is_flag=True, default=None, help="Each picture holds the left and right views."),
    click.option("--baseline", type=float, metavar="METRES", help="The distance between a parallel rig's cameras."),
    click.option("--depth-scale", type=float, metavar="UNITS", help="An RGB-D folder's depth units for each metre."),
)
with_participants = click.option("--participants", type=int, metavar="N", help="Join the tracks to this many people.")
with_session = together(
    with_participants, click.option("--numbers-only", is_flag=True, help="Store no video and no masks.")
)
with_methods = together(
    click.option("--suit", type=PATH, metavar="DIR", help="Label a colour suit, as `calibrate suit` learned it."),
    click.option("--solver", metavar="NAME", help="The max-flow solver: eyeline or pymaxflow."),
    click.option("--cues", metavar="NAME,...", help="The evidence for the cut, as in network,colour,pose,contour."),
    click.option("--head-model", type=PATH, metavar="FILE", help="Read heads with a model from `heads train`."),
    click.option("--preset", metavar="NAME", help="classic: Park and Aggarwal's system, with no network."),
)
with_camera = together(
    with_file,
    click.option("--fov", type=float, metavar="DEGREES", help="The camera's horizontal field of view."),
    click.option(
        "--calibration", type=PATH, multiple=True, metavar="FILE", help="The camera's or the rig's calibration."
    ),
    with_mounting,
    click.option("--background", type=PATH, metavar="IMAGE", help="A picture of the empty room."),
    with_methods,
)


def configured(command: Command) -> Command:
    """Turns the options that stand for settings into one argument, `settings`."""

    @functools.wraps(command)
    def run(**options: Any) -> None:
        from ..config import load_settings
        from ..config.threads import cores, share_cores

        file, preset = options.pop("config", None), options.pop("preset", None)
        settings = load_settings(file, overrides_in(options), preset)
        share_cores(cores(settings))
        command(settings=settings, **options)

    return run


def overrides_in(options: dict[str, Any]) -> dict[str, Any]:
    """Takes the flags that stand for settings out of `options`, and gives their values by the settings' names."""
    overrides = dict(map(_setting, options.pop("pairs", ())))
    flags = {name: options.pop(flag, None) for flag, name in FLAG_SETTINGS.items()}
    overrides |= {name: value for name, value in flags.items() if value not in (None, ())}
    return overrides | {name: False for flag, name in SWITCHES_OFF.items() if options.pop(flag, False)}


def _setting(pair: str) -> tuple[str, Any]:
    """The settings' own types read the value, unless it is a list."""
    name, equals, value = (part.strip() for part in pair.partition("="))
    if not equals:
        raise click.BadParameter(f"{pair!r} is not NAME=VALUE", param_hint="--set")
    try:
        return name.lower(), tomllib.loads(f"value = {value}")["value"] if value.startswith("[") else value
    except tomllib.TOMLDecodeError:
        raise click.BadParameter(f'write the list for {name} as in ["masks", "heads"]', param_hint="--set") from None
