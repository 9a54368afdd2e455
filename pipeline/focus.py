"""When the person net runs, and where it looks.

It looks at the part of the picture that holds people or unexplained motion, enlarged until the smallest of them is easy
to see or the budget is spent. Now and then it sweeps the whole picture, for people who are elsewhere and still. The
schedule follows the source's time alone, so equal input gives equal output.
"""

import math

import numpy as np

from ..config.settings import DetectionSettings
from .boxes import around, centre, extent, twice
from .detect import View

NET_GRID = 32
SWEEP_S, EARLY = 1.2, 0.82  # A frame that comes a little early still gets the run.
# Sizes of a body in the net's pixels.
SMALL, COMFORTABLE, LARGE = 64, 140, 250
MOST_ZOOM = 2.2
MOST_OVERDRAFT, FIRST_OVERDRAFT = 2.5, 5.0  # Views may be this much over budget for small people, and are then rarer.


class Focus:
    def __init__(self, size: tuple[int, int], settings: DetectionSettings) -> None:
        self._size, self._settings = np.array(size, float), settings
        self._due = self._sweep_due = -math.inf
        self._first, self._start = True, math.inf

    def due(self, time: float) -> bool:
        return time >= self._due

    def sweeps(self, time: float, native_zoom: float) -> list[View]:
        """Views of the whole picture, if it is time for one. A large first picture also gets a finer one."""
        if time < self._sweep_due:
            return []
        self._swept(time)
        whole, zoom = np.array([0, 0, *self._size]), math.sqrt(self._settings.pixels / self._size.prod())
        zooms = [min(zoom, MOST_ZOOM * native_zoom)]
        if self._first and native_zoom > 1.5 * zoom:
            zooms.append(min(native_zoom, zoom * math.sqrt(FIRST_OVERDRAFT)))
        return [self._view(whole, each) for each in zooms]

    def view(self, time: float, boxes: np.ndarray, native_zoom: float) -> View | None:
        """The view that holds all of (N, 4) boxes, if there are any. `native_zoom` shows the frame's own pixels."""
        settings, overdraft = self._settings, FIRST_OVERDRAFT if self._first else MOST_OVERDRAFT
        self._first, self._due = False, time + settings.interval * EARLY
        if not len(boxes):
            return None
        sizes = extent(boxes).max(axis=1).clip(min=4)
        margins = twice(np.outer(sizes, (0.3, 0.2)) + 0.03 * self._size.max()) * (-1, -1, 1, 1)
        wide = boxes + margins
        region = np.concatenate([wide[:, :2].min(axis=0), wide[:, 2:].max(axis=0)]).clip(0, twice(self._size))
        affordable = math.sqrt(settings.pixels / extent(region).clip(min=8).prod())
        needed = min(SMALL / sizes.min(), affordable * math.sqrt(overdraft), 1.15 * LARGE / sizes.max())
        wanted = max(COMFORTABLE / sizes.min(), (LARGE if overdraft == FIRST_OVERDRAFT else 0.85 * LARGE) / sizes.max())
        zoom = min(max(min(wanted, affordable, LARGE / sizes.max()), needed), MOST_ZOOM * native_zoom)
        view = self._view(region, zoom)
        debt = min(max(math.prod(view.size) / settings.pixels / 1.2, 1), MOST_OVERDRAFT)
        self._due = time + settings.interval * EARLY * debt
        if (extent(view.box) > 0.97 * self._size).all():
            self._swept(time)
        return view

    def _swept(self, time: float) -> None:
        """At first sweeps come sooner, since the background cannot show yet who comes in."""
        self._start = min(self._start, time)
        self._sweep_due = time + min((time - self._start) / 3, SWEEP_S)

    def _view(self, region: np.ndarray, zoom: float) -> View:
        """The region grows to fill a size that the net takes, as far as the picture reaches."""
        size = np.maximum(np.ceil(extent(region) * zoom / NET_GRID - 0.4), 2) * NET_GRID
        span = np.minimum(np.maximum(size / zoom, extent(region)), self._size)
        middle = centre(region).clip(span / 2, self._size - span / 2)
        return View(around(middle, span), (int(size[0]), int(size[1])))
