"""Depth as a `Frame` holds it."""

import numpy as np


def unit_of(readings: np.ndarray, unit_m: float) -> float | None:
    """A `Frame`'s `depth_unit`."""
    return unit_m if readings.dtype == np.uint16 else None


def in_metres(readings: np.ndarray, unit_m: float) -> np.ndarray:
    """A sensor's readings as float32 metres. Zero, and all else that is no distance, becomes NaN."""
    metres = np.multiply(readings, unit_m, dtype=np.float32)
    np.copyto(metres, np.nan, where=(metres <= 0) | (metres == np.inf))
    return metres
