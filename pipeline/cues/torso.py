"""The torso, from region, location and boundary scores (Li, Lu and Shao, section IV-B)."""

import numpy as np

from .build import Build
from .crop import Crop
from .parts import ends, grid, places, sampled

XI, ZETA, TAU, NU = 0.5, 4, 0.5, 0.5  # The paper's.
# Shifts in widths, turns from the expected lean, and factors of length and width; then how far each usually strays.
CHANGES = np.array(
    np.meshgrid((-0.12, 0, 0.12), np.radians([-45, -30, -15, -7, 0, 7, 15, 30, 45]), (0.9, 1, 1.1), (0.85, 1, 1.2))
).reshape(4, -1)
SPREADS = np.array([(0.12, 0.1, 0.1, 0.2), (0.15, 0.3, 0.15, 0.2), (0.15, 0.25, 0.15, 0.2)])
PRIOR, AGREEMENT = 0.1, 0.3
INSIDE, FLANKS = grid(8, (-0.4, -0.2, 0, 0.2, 0.4)), grid(8, (-0.8, 0.8))
SIDES = grid(8, (-0.56, -0.5, -0.44, 0.44, 0.5, 0.56))


def boundary(crop: Crop, parts: np.ndarray) -> np.ndarray:
    """From 0 to 1, how strong the edges are that run along each part's two sides."""
    start, end = ends(parts)
    along, at = ((end - start) / abs(end - start)).astype(np.complex64)[:, None], places(parts, SIDES, *crop.shape)
    edges = abs(sampled(crop.gradient[0], at) * along.imag - sampled(crop.gradient[1], at) * along.real)
    edges = edges.reshape(len(parts), 2, 3, -1)
    return np.maximum(np.maximum(edges[:, :, 0], edges[:, :, 1]), edges[:, :, 2]).mean(axis=(1, 2))


class Torsos:
    """The candidates, and the paper's score for each."""

    def __init__(self, crop: Crop, build: Build, labels: np.ndarray) -> None:
        self.parts, self._shape = build.torso(*CHANGES), crop.shape
        self._inside, count = places(self.parts, INSIDE, *crop.shape), int(labels.max()) + 2
        covered = sampled(labels, self._inside, count - 1) + count * np.arange(len(self.parts))[:, None]
        shares = np.bincount(covered.ravel(), minlength=count * len(self.parts)).reshape(-1, count)[:, :-1] / len(
            INSIDE
        )
        start, end = ends(self.parts)
        areas = np.bincount(labels.ravel()) + 1e-6
        fits = np.minimum(shares * (abs(end - start) * self.parts[:, 4])[:, None] / areas, 1)
        region = (fits * shares**XI).sum(axis=1) / ((shares**XI).sum(axis=1) + 1e-6)
        y, x = (np.bincount(labels.ravel(), axis.ravel()) / areas for axis in np.indices(crop.shape))
        near = np.exp(-((abs(x + 1j * y - build.neck) / (1.3 * build.length)) ** ZETA))
        location = (shares * near).sum(axis=1) / (shares.sum(axis=1) + 1e-6)
        strayed = (((CHANGES.T - (0, 0, 1, 1)) / SPREADS[build.framing]) ** 2).sum(axis=1) / 2
        self.scores = NU * (TAU * region + (1 - TAU) * location) + (1 - NU) * boundary(crop, self.parts)
        self.scores -= PRIOR * strayed

    def best(self, body: np.ndarray) -> np.ndarray:
        """The torso that scores best and agrees with `body`, which runs from -1 to 1 for each pixel."""
        flanks = sampled(body, places(self.parts, FLANKS, *self._shape)).mean(axis=1)
        return self.parts[
            (self.scores + AGREEMENT * (sampled(body, self._inside).mean(axis=1) - 0.3 * flanks)).argmax()
        ]
