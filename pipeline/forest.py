"""A random forest, kept as arrays so that using it needs neither scikit-learn nor a pickle."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from .jit import kernel


class Forest(NamedTuple):
    """The nodes of all trees, depth first. A row goes on to the next node if its `feature` is at most `value`, and
    otherwise `skip` nodes on. At a leaf, `skip` is 0 and `value` is the probability."""

    roots: np.ndarray
    feature: np.ndarray
    value: np.ndarray
    skip: np.ndarray

    @classmethod
    def load(cls, path: Path) -> Forest:
        with np.load(path) as arrays:
            return cls(**arrays)

    def save(self, path: Path) -> None:
        np.savez_compressed(path, allow_pickle=False, **self._asdict())

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return _vote(np.ascontiguousarray(rows, np.float32), *self)


@kernel
def _vote(rows: np.ndarray, roots: np.ndarray, feature: np.ndarray, value: np.ndarray, skip: np.ndarray) -> np.ndarray:
    votes = np.zeros(len(rows))
    for root in roots:
        for row in range(len(rows)):
            node = root
            while skip[node]:
                node += 1 if rows[row, feature[node]] <= value[node] else skip[node]
            votes[row] += value[node]
    return votes / len(roots)
