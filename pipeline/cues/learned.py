"""What `training/cues` has fitted."""

from functools import cache
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parents[1] / "weights"


@cache
def learned(name: str) -> dict[str, np.ndarray]:
    with np.load(FOLDER / f"{name}.npz") as arrays:
        return dict(arrays)
