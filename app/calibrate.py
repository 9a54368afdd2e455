"""`eyeline calibrate`. Like the other commands, these import their work when they run."""

import click


@click.group()
def calibrate() -> None:
    """Measure a camera or a stereo rig with a printed board."""
