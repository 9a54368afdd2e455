"""`eyeline calibrate`. Like the other commands, these import their work when they run."""

from pathlib import Path
from typing import Any

import click

from .options import PATH, overwrite_option, together, with_config, with_page

SQUARE_HELP = "The side of a square as measured on the board: 25mm, 2.5cm, 0.025m or 1in."


@click.group()
def calibrate() -> None:
    """Measure a camera or a stereo rig with a printed board, or learn a suit's colours."""


with_board_and_page = together(
    click.argument("sources", nargs=-1, required=True, metavar="SOURCE..."),
    click.option("--out", type=PATH, required=True, metavar="FILE", help="The calibration: .yml, .json or .xml."),
    click.option(
        "--board",
        metavar="COLUMNSxROWS",
        help="The board's inner corners, or its squares. A chessboard or Eyeline's own board is found without it.",
    ),
    click.option("--square", metavar="LENGTH", help=f"{SQUARE_HELP} Only stereo needs it."),
    overwrite_option,
    click.option("--size", metavar="WIDTHxHEIGHT", help="Live: the picture size to ask of a webcam."),
    with_page,
    with_config,
)


@calibrate.command()
@with_board_and_page
def camera(**options: Any) -> None:
    """Measure one camera's lens.

    The sources are images, folders or videos of a board, or one camera's number or stream.
    """
    _run(cameras=1, **options)


@calibrate.command()
@with_board_and_page
@click.option("--right", metavar="SOURCE", help="The right view, when SOURCE is the left one.")
@click.option("--side-by-side", is_flag=True, help="Each picture holds the left and right views.")
def stereo(**options: Any) -> None:
    """Measure both cameras of a rig, and how they stand.

    Without --right or --side-by-side, SOURCE is a folder with images such as left01.jpg and right01.jpg, or with the
    folders left and right.
    """
    if options["square"] is None:
        raise click.UsageError("stereo takes its scale from the board: give a square's side, as in --square 25mm")
    _run(cameras=2, **options)


@calibrate.command()
@click.option("--out", type=PATH, required=True, metavar="FILE", help="A .pdf, .svg or .png file.")
@click.option("--board", "counts", metavar="COLUMNSxROWS", help="The inner corners. By default, 10x7.")
@click.option("--square", metavar="LENGTH", help="The side of a square, as in 25mm. By default, the most that fits.")
@click.option("--paper", metavar="NAME", help="Letter, or A4 to A0. By default, the smallest of these that fits.")
@click.option("--chessboard", is_flag=True, help="A plain chessboard, not ChArUco. It must be wholly in view.")
@overwrite_option
def board(
    out: Path, counts: str | None, square: str | None, paper: str | None, chessboard: bool, overwrite: bool
) -> None:
    """Write a board to print."""
    from ..calibration.board import OWN_BOARD, Board, parse_counts, parse_square
    from ..calibration.sheet import Sheet
    from .destination import Destination

    columns, rows = parse_counts(counts) if counts else (OWN_BOARD.columns, OWN_BOARD.rows)
    wanted = Board(columns, rows, None if chessboard else OWN_BOARD.dictionary)
    sheet = Sheet(wanted, parse_square(square) if square else None, paper)
    data = sheet.encoded(out.suffix)
    Destination(out, overwrite=overwrite).write(data)
    click.echo(
        f"Wrote {click.format_filename(out)}: a {wanted}, for {sheet.paper.title()} paper.\n"
        f"Print it at 100%, fix it to something flat, and check a square with a ruler. Then use {sheet.options}"
    )


@calibrate.command()
@click.argument("subject", type=PATH)
@click.option("--background", type=PATH, required=True, metavar="IMAGE", help="The same view with nobody in it.")
@click.option("--colours", type=PATH, required=True, metavar="FILE", help="A TOML file of the suit's colours.")
@click.option("--out", type=PATH, required=True, metavar="DIR", help="Gets labels.png, summary.png and colours.json.")
@overwrite_option
def suit(subject: Path, background: Path, colours: Path, out: Path, overwrite: bool) -> None:
    """Learn the colours of a motion-capture suit, for --suit.

    SUBJECT is a picture of the wearer, upright and with the arms out, from the front or from the back.
    """
    from .calibrate_suit import calibrate_suit

    calibrate_suit(subject, background, colours, out, overwrite=overwrite)


def _run(
    sources: tuple[str, ...],
    cameras: int,
    out: Path,
    board: str | None,
    square: str | None,
    overwrite: bool,
    size: str | None,
    port: int | None,
    no_browser: bool,
    config: Path | None,
    right: str | None = None,
    side_by_side: bool = False,
) -> None:
    from ..calibration.board import parse_counts, parse_pair, parse_square
    from ..calibration.views import Collector
    from ..config import load_settings
    from ..config.threads import cores, share_cores
    from .calibrate_files import list_takes
    from .calibrate_run import Calibration
    from .destination import Destination

    width, height = parse_pair(size, "--size 1280x720") if size else (None, None)
    flags = {
        "capture.width": width,
        "capture.height": height,
        "page.port": port,
        "page.browser": False if no_browser else None,
        "stereo.side_by_side": side_by_side or None,
    }
    settings = load_settings(config, {name: value for name, value in flags.items() if value is not None})
    share_cores(cores(settings))
    collector = Collector(cameras, parse_counts(board) if board else None)
    square_m = 1.0 if square is None else parse_square(square)
    takes = list_takes(sources, right, cameras=cameras, side_by_side=settings.stereo.side_by_side)
    Calibration(collector, square_m, Destination(out, overwrite=overwrite), settings).run(takes)
