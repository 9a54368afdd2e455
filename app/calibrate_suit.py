"""`eyeline calibrate suit`: the colour model, the labels and a picture to check them by."""

from pathlib import Path

import click
import cv2
import numpy as np

from ..capture import read_image
from ..config import EyelineError
from ..config.suit import SEGMENTS, Suit
from ..pipeline.pens import INK, WHITE
from ..pipeline.sizes import resized
from ..pipeline.suit_colours import MODEL_FILE
from ..pipeline.suit_fit import SuitFit, fit_suit
from ..pipeline.suit_overlay import COLOURS, draw_segments
from .destination import Destination

PANEL, LEGEND_WIDTH = 480, 240


def calibrate_suit(subject: Path, background: Path, colours: Path, out: Path, *, overwrite: bool) -> None:
    suit, image, empty = Suit.load(colours), read_image(subject), read_image(background)
    try:
        fit = fit_suit(image, empty, suit)
    except EyelineError as error:
        raise EyelineError(f"{subject}: {error}") from None
    files = {
        MODEL_FILE: fit.colours.as_json().encode(),
        "labels.png": _png(np.array([0, *fit.colours.labels], np.uint8)[fit.labels]),
        "summary.png": _png(_summary(image, fit)),
    }
    for destination in [Destination(out / name, overwrite=overwrite) for name in files]:
        destination.write(files[destination.path.name])
    click.echo(
        f"Found {len(fit.segments)} segments, seen from the {_view(fit)}.\n"
        f"Check {click.format_filename(out / 'summary.png')}. Then use --suit {click.format_filename(out)}"
    )


def _view(fit: SuitFit) -> str:
    return ("front" if fit.front else "back") + ", with bare feet" * fit.barefoot


def _png(image: np.ndarray) -> bytes:
    return cv2.imencode(".png", image)[1].tobytes()


def _summary(image: np.ndarray, fit: SuitFit) -> np.ndarray:
    """The wearer as photographed, as cut out, and with the segments and their names."""
    x, y, width, height = cv2.boundingRect(fit.body.view(np.uint8))
    margin = height // 20
    top, left = max(y - margin, 0), max(x - margin, 0)
    part = np.s_[top : y + height + margin, left : x + width + margin]
    cut_out = np.where(fit.body[..., None], image, np.array(INK, np.uint8))
    named = cut_out.copy()
    draw_segments(named, fit.labels, fit.segments)
    size = round(image[part].shape[1] * PANEL / len(image[part])), PANEL
    panels = [resized(picture[part], size) for picture in (image, cut_out, named)]
    legend, font = np.full((PANEL, LEGEND_WIDTH, 3), INK, np.uint8), cv2.FontFace("sans")
    for index, (name, label) in enumerate(zip(SEGMENTS, fit.colours.labels, strict=True)):
        row = 110 + 36 * index
        cv2.circle(legend, (20, row - 6), 10, COLOURS[index].tolist(), cv2.FILLED, cv2.LINE_AA)
        cv2.putText(legend, f"{label}  {name.replace('_', ' ')}", (40, row), WHITE, font, 17)
    cv2.putText(legend, _view(fit).capitalize(), (10, 60), WHITE, font, 17, 600)
    return np.hstack([*panels, legend])
