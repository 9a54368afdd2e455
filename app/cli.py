"""The commands. Each imports its work when it runs, so that `--help` is quick."""

import gc
import logging
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from . import stored
from .calibrate import calibrate
from .heads import heads
from .options import PATH, configured, with_camera, with_file, with_methods, with_page, with_session, with_views

if TYPE_CHECKING:
    from ..config import Settings


# Libraries read these as they load. BLAS's threads would spin on the cores that the stages need, and OpenCV would
# decode a picture of a gigapixel before Eyeline could refuse it.
ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "OPENCV_IO_MAX_IMAGE_PIXELS": "120000000"}


@contextmanager
def _loading() -> Iterator[None]:
    """What libraries make as they load stays for good. Looking for garbage in it slows the start, and stalls frames."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        for name, value in ENVIRONMENT.items():
            os.environ.setdefault(name, value)
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # So that drafts are cleared away.
        from ..config import EyelineError

        try:
            return super().invoke(ctx)
        except EyelineError as error:
            raise click.ClickException(str(error)) from None
        except KeyboardInterrupt:  # It came before there was anything to close.
            sys.exit(130)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="eyeline")
def main() -> None:
    """Who is there, where they are and who looks at whom.

    A SOURCE is a camera number, a video, an image, a folder of images, a stream's URL, an RGB-D folder, `realsense`, a
    RealSense recording, `kinect`, or a recorded session.
    """
    logging.basicConfig(format="%(message)s")


for command in (calibrate, heads, stored.review, stored.export, stored.report, stored.rescore, stored.agree):
    main.add_command(command)


@main.command()
@click.option("--out", type=PATH, metavar="DIR", help="Where to put the session. By default, ./eyeline-demo.")
@with_page
@with_file
@with_methods
@configured
def demo(out: Path | None, settings: Settings) -> None:
    """Play a bundled clip through the pipeline."""
    from .demo import demo

    demo(out, settings)


@main.command()
@click.argument("sources", nargs=-1, metavar="[SOURCE]...")
@click.option("--record", type=PATH, metavar="DIR", help="Store a new session inside this folder.")
@click.option("--jsonl", is_flag=True, help="Print each scene and episode as a line of JSON.")
@click.option("--lsl", is_flag=True, help="Offer scenes and episodes as Lab Streaming Layer streams.")
@with_page
@with_session
@with_views
@with_camera
@configured
def live(sources: tuple[str, ...], right: str | None, settings: Settings, **options: Any) -> None:
    """Watch sources in the browser; camera 0 by default."""
    from ..capture.opening import open_source, reader_for
    from ..config import EyelineError
    from ..config.threads import cores, share_cores

    if right is not None and len(sources) > 1:
        raise click.UsageError("--right goes with one source, the left view")
    share_cores(max(cores(settings) // len(sources or "0"), 1))
    with ExitStack() as stack:
        opened, several = {}, len(sources) > 1
        for number, name in enumerate(sources or "0", 1):
            try:
                own = settings.of(*reader_for(name, settings).titles)
                opened[number] = stack.enter_context(open_source(name, own, right=right, paced=True, patient=several))
            except EyelineError as error:
                click.ClickException(str(error)).show()
        if not opened:
            sys.exit(1)
        with _loading():
            from .live import live  # Only now, so that a missing device is named at once.

        config = click.get_current_context().params["config"]
        sys.exit(int(not live(opened, settings, config, wanted=len(sources or "0"), **options)))


@main.command()
@click.argument("sources", nargs=-1, required=True, metavar="SOURCE...")
@click.option("--out", type=PATH, required=True, metavar="DIR", help="Gets a session for each source.")
@click.option("--video", is_flag=True, help="Also write annotated.mp4 into each session.")
@click.option("--scheduler", metavar="ADDRESS", help="Work on this Dask cluster, whose workers see the same files.")
@with_session
@with_views
@with_camera
@configured
def analyze(sources: tuple[str, ...], out: Path, settings: Settings, **options: Any) -> None:
    """Measure every frame, and say who looked at whom. A folder of videos stands for each of them."""
    from .batch import analyze_all

    sys.exit(analyze_all(sources, out, settings, **options))


@main.command()
@click.argument("images", nargs=-1, required=True, type=PATH, metavar="IMAGE...")
@click.option("--out", type=PATH, required=True, metavar="DIR", help="Gets NAME.png, NAME.json, NAME.overlay.jpg.")
@with_camera
@configured
def segment(images: tuple[Path, ...], out: Path, settings: Settings) -> None:
    """Cut out the people in photographs."""
    from .segment import segment

    sys.exit(segment(images, out, settings))


@main.command()
def devices() -> None:
    """List the attached cameras and depth sensors."""
    from ..capture import list_sensors, list_webcams

    lines = [f"{number}  {name}" for number, name in [*list_webcams().items(), *list_sensors().items()]]
    click.echo(
        "\n".join(lines) or "No camera found. A video, a folder of images or a stream's URL works as a source too."
    )
