"""Gaussian mixtures of a suit's colours, and the file that keeps them."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path

import numpy as np

from ..config import EyelineError
from ..config.suit import SEGMENTS
from .jit import kernel

MODEL_FILE, VERSION = "colours.json", 1
DARK, LEVELS, ROUNDS = 10, 40, 12
STRAY = 0.3  # The density of a colour that is none of the suit's.
NOMINAL_SPREAD, LEAST_SPREAD = np.array([0.045, 0.045, 0.3]), np.array([0.012, 0.012, 0.12])
BARE = len(SEGMENTS)


def tones(bgr: np.ndarray) -> np.ndarray:
    """The shares of blue and red, and the logarithm of the brightness. Shading moves only the last."""
    lifted = np.add(bgr, DARK, dtype=np.float32)
    total = lifted.sum(axis=-1)
    return np.stack([lifted[..., 0] / total, lifted[..., 2] / total, np.log(total)], axis=-1)


@dataclass(frozen=True)
class Mixture:
    weights: np.ndarray
    means: np.ndarray
    covariances: np.ndarray

    @classmethod
    def around(cls, means: np.ndarray) -> Mixture:
        return cls(np.full(len(means), 1 / len(means)), means, np.tile(np.diag(NOMINAL_SPREAD**2), (len(means), 1, 1)))

    def densities(self, points: np.ndarray) -> np.ndarray:
        """A column for each component, times its weight."""
        roots = np.linalg.cholesky(np.linalg.inv(self.covariances))
        peaks = self.weights * np.linalg.det(roots) / (2 * np.pi) ** 1.5
        return _bells(np.ascontiguousarray(points, np.float32), self.means.astype(float), roots) * peaks

    def fitted(self, points: np.ndarray, allowed: np.ndarray | float = 1, settling: int = 0) -> Mixture:
        """By EM. Stray colours count for no component, and one that gets few points stays near its start.

        `allowed` multiplies each point's density under each component. For `settling` rounds first, only the means
        move, which keeps one component from spreading over two like colours.
        """
        mixture, inertia = self, 0.002 * len(points) + 1
        for turn in range(settling + ROUNDS):
            shares = mixture.densities(points) * allowed
            shares /= shares.sum(axis=1, keepdims=True) + STRAY
            counts = shares.sum(axis=0)[:, None] + inertia
            means = (shares.T @ points + inertia * self.means) / counts
            if turn < settling:
                mixture = Mixture(self.weights, means, 2 * self.covariances)
                continue
            offsets = points - means[:, None]
            scatter = (offsets * shares.T[..., None]).transpose(0, 2, 1) @ offsets + inertia * self.covariances
            mixture = Mixture(
                counts[:, 0] / counts.sum(), means, scatter / counts[..., None] + np.diag(LEAST_SPREAD**2)
            )
        return mixture


@kernel
def _bells(points: np.ndarray, means: np.ndarray, roots: np.ndarray) -> np.ndarray:
    heights = np.zeros((len(points), len(means)))
    for row in range(len(points)):
        for k in range(len(means)):
            a, b, c = points[row, 0] - means[k, 0], points[row, 1] - means[k, 1], points[row, 2] - means[k, 2]
            distance = 0.0
            for axis in range(3):
                distance += (a * roots[k, 0, axis] + b * roots[k, 1, axis] + c * roots[k, 2, axis]) ** 2
            if distance < 200:
                heights[row, k] = np.exp(-distance / 2)
    return heights


def better_gain(gain: np.ndarray, step: float, fit: Callable[[np.ndarray], float]) -> np.ndarray:
    """Of the BGR factors a step in brightness or in tint from these, the ones that fit best."""
    moves = np.array([[0, 0, 0], [2, 2, 2], [1, 0, -1], [-0.3, 0.6, -0.3]])
    gains = gain * np.exp(step * np.vstack([moves, -moves[1:]]))
    plausible = (abs(np.log(gains[:, 1])) < 1.7) & (np.ptp(np.log(gains), axis=1) < 0.9)
    return max(gains[plausible], key=fit)


@kernel
def _bins(bgr: np.ndarray, gain: np.ndarray) -> np.ndarray:
    """Each pixel's row in a table of colours, whose steps are finer in the dark."""
    levels, bins = np.empty((3, 256), np.int32), np.empty(len(bgr), np.int64)
    for channel in range(3):
        for value in range(256):
            levels[channel, value] = min(int(LEVELS * np.sqrt(gain[channel] * value / 255)), LEVELS - 1)
    for row in range(len(bgr)):
        bins[row] = (levels[0, bgr[row, 0]] * LEVELS + levels[1, bgr[row, 1]]) * LEVELS + levels[2, bgr[row, 2]]
    return bins


@dataclass(frozen=True, eq=False)
class SuitColours:
    """A mixture for each of `SEGMENTS`, and one more if the feet are bare. `labels` are the segments' numbers."""

    labels: tuple[int, ...]
    mixtures: tuple[Mixture, ...]

    @cached_property
    def _table(self) -> np.ndarray:
        colours = tones(255 * ((np.array(list(product(range(LEVELS), repeat=3))) + 0.5) / LEVELS) ** 2)
        table = np.zeros((len(colours), BARE + 1), np.float32)
        for column, mixture in enumerate(self.mixtures):
            table[:, column] = mixture.densities(colours).sum(axis=1)
        return table

    @cached_property
    def _logarithms(self) -> np.ndarray:
        return np.log(self._table.sum(axis=1) + STRAY)

    def densities(self, bgr: np.ndarray, gain: np.ndarray) -> np.ndarray:
        """For (N, 3) pixels times `gain`, a column for each segment and one for bare feet."""
        return self._table.take(_bins(bgr, gain), axis=0)

    def likelihood(self, bgr: np.ndarray, gain: np.ndarray) -> float:
        """The logarithm for all pixels together, whatever their segments."""
        return self._logarithms[_bins(bgr, gain)].sum()

    def as_json(self) -> str:
        mixtures = {
            name: {field: values.round(7).tolist() for field, values in vars(mixture).items()}
            for name, mixture in zip((*SEGMENTS, "bare_feet"), self.mixtures, strict=False)
        }
        return json.dumps({"version": VERSION, "labels": dict(zip(SEGMENTS, self.labels, strict=True)), **mixtures})

    @classmethod
    def load(cls, folder: Path) -> SuitColours:
        path = Path(folder) / MODEL_FILE
        try:
            stored = json.loads(path.read_bytes())
            names = [*SEGMENTS, *({"bare_feet"} & set(stored))]
            mixtures = [Mixture(**{key: np.array(value, float) for key, value in stored[n].items()}) for n in names]
            if any(
                m.means.shape != (len(m.weights), 3) or m.covariances.shape != (len(m.weights), 3, 3) for m in mixtures
            ):
                raise ValueError
            colours = cls(tuple(int(stored["labels"][name]) for name in SEGMENTS), tuple(mixtures))
            if stored["version"] == VERSION and np.isfinite(colours._table).all():
                return colours
        except OSError as error:
            hint = "give the folder that `eyeline calibrate suit` wrote"
            raise EyelineError(f"cannot open {path}: {error.strerror}; {hint}") from None
        except ValueError, LookupError, TypeError, AttributeError, OverflowError:
            pass
        raise EyelineError(f"{path} is damaged, or from another version: run `eyeline calibrate suit` again")
