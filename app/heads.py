"""`eyeline heads`. Like the other commands, these import their work when they run."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from .options import PATH, configured, overwrite_option, with_camera

if TYPE_CHECKING:
    from ..config import Settings


@click.group()
def heads() -> None:
    """Teach Eyeline head directions for a camera of your own."""


@heads.command()
@click.argument("source")
@click.option("--out", type=PATH, required=True, metavar="DIR", help="Gets them, and a folder for each direction.")
@click.option("--count", type=click.IntRange(1), default=100, metavar="N", help="How many to save; 100 by default.")
@with_camera
@configured
def collect(source: str, out: Path, count: int, settings: Settings) -> None:
    """Save pictures of the heads in a source, for you to sort."""
    from .head_examples import collect

    collect(source, out, count, settings)


@heads.command()
@click.argument("folder", type=PATH)
@click.option("--out", type=PATH, required=True, metavar="FILE", help="The model, for --head-model.")
@overwrite_option
def train(folder: Path, out: Path, overwrite: bool) -> None:
    """Make a model from sorted pictures of heads, or from a folder with labels.csv."""
    from .head_examples import train

    train(folder, out, overwrite=overwrite)
