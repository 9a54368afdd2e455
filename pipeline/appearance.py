"""What someone looks like, for telling people apart: the colours of three bands of the body. Faces play no part."""

import math

import numpy as np

from .background import ODDS_STEP
from .jit import kernel

BANDS, LEVELS = 3, 5
SHAPE = (BANDS, LEVELS**3)


def likeness(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The Bhattacharyya coefficient, from 0 to 1, of each of N histograms with each of M."""
    return np.sqrt(first.reshape(len(first), -1)) @ np.sqrt(second.reshape(len(second), -1)).T / BANDS


@kernel
def sample(
    planes: np.ndarray,
    evidence: np.ndarray,
    odds: np.ndarray,
    claim: np.ndarray,
    view: np.ndarray,
    box: np.ndarray,
    counts: np.ndarray,
) -> tuple[float, float]:
    """Fill a histogram of brightness and two tints for each band of a body, from a sample of its own pixels.

    Returns the shares of those that differ from the background, and that match it.
    """
    across, down, owned, moving, still = 16, 12 * BANDS, 0, 0, 0
    for row in range(down):
        y = box[1] + (row + 0.5) / down * (box[3] - box[1])
        v = min(max((y - view[1]) / (view[3] - view[1]), 0.0), 0.9999)
        for column in range(across):
            x = box[0] + (column + 0.5) / across * (box[2] - box[0])
            u = min(max((x - view[0]) / (view[2] - view[0]), 0.0), 0.9999)
            own = odds[int(v * odds.shape[0]), int(u * odds.shape[1])] > 0.5
            own &= claim[int(v * claim.shape[0]), int(u * claim.shape[1])] > 0.5
            i, j = min(int(y), planes.shape[1] - 1), min(int(x), planes.shape[2] - 1)
            owned += own
            moving += own and evidence[i, j] > 1 / ODDS_STEP
            still += own and evidence[i, j] < -1 / ODDS_STEP
            b, g, r = float(planes[0, i, j]), float(planes[1, i, j]), float(planes[2, i, j])
            total = b + g + r + 45
            light = min(math.sqrt(total / 810) * 1.3 - 0.3, 0.9999) * (LEVELS - 1)
            red = min(max(0.5 + 2.6 * (r - g) / total, 0.0), 0.9999) * (LEVELS - 1)
            blue = min(max(0.5 + 2.6 * (b - (r + g) / 2) / total, 0.0), 0.9999) * (LEVELS - 1)
            for corner in range(8):  # Each sample is shared among the nearest bins.
                index, share = 0, 1.0 if own else 0.01
                for axis, place in enumerate((light, red, blue)):
                    upper = corner >> axis & 1
                    index = index * LEVELS + int(place) + upper
                    share *= place - int(place) if upper else 1 - place + int(place)
                counts[row * BANDS // down, index] += share
    for band in range(BANDS):
        total = counts[band].sum()
        for index in range(counts.shape[1]):
            counts[band, index] /= total
    return moving / (owned + 20), still / (owned + 20)
