"""Pictures of a calibration: the coverage while it is gathered, and the errors afterwards."""

import textwrap
from collections.abc import Sequence

import cv2
import numpy as np

from .result import Result
from .views import View

WIDTH, GAP, LINE, PLOT_HEIGHT, TALLEST_PANEL, LETTERS = 1280, 24, 26, 220, 620, 135
GROUND, PANEL, RULE, TEXT, QUIET = (20, 15, 11), (34, 25, 19), (64, 48, 38), (245, 237, 230), (181, 161, 147)
GOOD, BAD, SHADE = (128, 222, 74), (94, 63, 244), (150, 40, 70)
SIDE_COLOURS = (248, 189, 56), (60, 146, 251)
ARROW_ZOOM, FRACTION_BITS = 30, 4
type Colour = tuple[int, int, int]


def coverage_picture(images: Sequence[np.ndarray], masks: Sequence[np.ndarray], view: View) -> np.ndarray:
    """The cameras' images side by side, shaded where no board has been, with the corners in view."""
    height = _panel_height(images, WIDTH)
    panels = [_shaded(image, mask, height) for image, mask in zip(images, masks, strict=True)]
    for side, sighting in view.seen:
        for at in sighting.pixels * height / sighting.size[1]:
            _dot(panels[side], at, 3, GOOD)
    for panel in panels[1:]:
        panel[:, :3] = GROUND
    return np.hstack(panels)


def report_picture(result: Result, images: Sequence[np.ndarray]) -> np.ndarray:
    """The verdict, every corner's error over one of the `images` from each camera, and each view's error."""
    fit, count = result.fit, len(images)
    faults = [line for each in result.problems for line in textwrap.wrap(each[0].upper() + each[1:], LETTERS)]
    lines = [(line, BAD) for line in faults] + [(line, TEXT) for line in result.summary()]
    images = [cv2.resize(image, (c.width, c.height)) for image, c in zip(images, fit.cameras, strict=True)]
    top, height = 3 * GAP + LINE * (len(lines) + 1), _panel_height(images, WIDTH - (count + 1) * GAP)
    page = np.full((top + height + 2 * GAP + LINE + PLOT_HEIGHT, WIDTH, 3), GROUND, np.uint8)
    verdict = ("Calibration refused", BAD) if result.problems else ("Calibration accepted", GOOD)
    _write(page, verdict[0], GAP, 2 * GAP, verdict[1], 24)
    for number, (line, colour) in enumerate(lines):
        _write(page, line, GAP, 2 * GAP + LINE * (number + 1) + 6, colour, 17)

    panels = [_shaded(image // 2, mask, height) for image, mask in zip(images, result.coverage, strict=True)]
    errors: list[list[np.ndarray]] = [[] for _ in images]
    for view, residuals in zip(fit.views, fit.residuals(), strict=True):
        for (side, sighting), own in zip(view.seen, np.split(residuals, [len(view.seen[0][1].pixels)]), strict=False):
            errors[side].append(own)
            zoom = height / sighting.size[1]
            for at, error in zip(sighting.pixels * zoom, own * zoom * ARROW_ZOOM, strict=True):
                cv2.line(panels[side], _fine(at), _fine(at + error), SIDE_COLOURS[side], 1, cv2.LINE_AA, FRACTION_BITS)
                _dot(panels[side], at, 1, TEXT)
    left = GAP
    for panel in panels:
        page[top : top + height, left : left + panel.shape[1]] = panel
        left += panel.shape[1] + GAP
    _write(page, f"Each corner's error, {ARROW_ZOOM} times enlarged. No board was in the purple parts.", GAP, top - 8)

    plots = page[-GAP - PLOT_HEIGHT : -GAP, GAP:-GAP]
    _bars(plots[:, : -PLOT_HEIGHT - GAP], result)
    reach = _scatter(plots[:, -PLOT_HEIGHT:], [np.concatenate(each) for each in errors])
    captions = len(page) - GAP - PLOT_HEIGHT - 8
    _write(page, "Each view's error in pixels, in the order given. Red ones were dropped.", GAP, captions)
    _write(page, f"All errors; the ring is {reach:.2g} px", WIDTH - GAP - PLOT_HEIGHT, captions)
    return page


def _bars(plot: np.ndarray, result: Result) -> None:
    errors = dict(zip(result.fit.views, result.fit.errors(), strict=True))
    left, top, bottom, largest = 52, 14, len(plot) - 26, max(*errors.values(), 0.01)
    plot[:] = PANEL
    for share in (0, 0.5, 1):
        y = round(bottom - share * (bottom - top))
        plot[y, left:-8] = RULE
        _write(plot, f"{share * largest:.2f}", 10, y + 5)
    step = (plot.shape[1] - left - 8) / len(result.views)
    for number, view in enumerate(result.views):
        x, y = left + number * step, round(bottom - errors[view] / largest * (bottom - top)) if view in errors else 0
        plot[y:bottom, round(x + 0.15 * step) : round(x + 0.85 * step)] = QUIET if view in errors else BAD
        if step > 24 or number % 5 == 4:
            _write(plot, str(number + 1), round(x + step / 2) - 4 * len(str(number + 1)), bottom + 18, size=12)


def _scatter(plot: np.ndarray, errors: Sequence[np.ndarray]) -> float:
    """Returns the ring's radius in the image's pixels."""
    reach = float(f"{max(np.percentile(np.linalg.norm(np.concatenate(errors), axis=1), 99), 0.01):.1g}")
    middle, radius = len(plot) // 2, len(plot) // 3
    plot[:] = PANEL
    plot[middle], plot[:, middle] = RULE, RULE
    cv2.circle(plot, (middle, middle), radius, QUIET, 1, cv2.LINE_AA)
    for own, colour in zip(errors, SIDE_COLOURS, strict=False):
        spots = np.rint(middle + own / reach * radius).clip(0, len(plot) - 1).astype(int)
        plot[spots[:, 1], spots[:, 0]] = colour
    return reach


def _panel_height(images: Sequence[np.ndarray], width: int) -> int:
    return min(int(width / sum(image.shape[1] / image.shape[0] for image in images)), TALLEST_PANEL)


def _shaded(image: np.ndarray, mask: np.ndarray, height: int) -> np.ndarray:
    size = image.shape[1] * height // image.shape[0], height
    panel = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    shaded = cv2.addWeighted(panel, 0.5, np.full_like(panel, SHADE), 0.5, 0)
    return cv2.copyTo(panel, cv2.resize(mask.astype(np.uint8), size, interpolation=cv2.INTER_NEAREST), shaded)


def _fine(at: np.ndarray) -> list[int]:
    return np.rint((np.nan_to_num(at).clip(-1e5, 1e5) - 0.5) * 2**FRACTION_BITS).astype(int).tolist()


def _dot(image: np.ndarray, at: np.ndarray, radius: int, colour: Colour) -> None:
    cv2.circle(image, _fine(at), radius << FRACTION_BITS, colour, cv2.FILLED, cv2.LINE_AA, FRACTION_BITS)


def _write(image: np.ndarray, text: str, x: int, y: int, colour: Colour = QUIET, size: int = 14) -> None:
    cv2.putText(image, text, (x, y), colour, cv2.FontFace("sans"), size)
