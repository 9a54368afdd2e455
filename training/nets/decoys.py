"""Views of the things that the last person net took for people, as `training.label.decoys` found them."""

import json
from pathlib import Path

import cv2
import numpy as np

from ..photos import ALL_EMPTY, map_photos
from .augment import placement, warped


class Decoys:
    """`empty` are all photographs of nobody on one side of the split."""

    def __init__(self, data: Path, work: Path, *, held_out: bool) -> None:
        found = json.loads((work / "decoys.json").read_text())
        pairs = map_photos(lambda photo: (photo.read(), found[photo.key]), data, ALL_EMPTY, held_out=held_out)
        self.empty = [image for image, _ in pairs]
        self._bodies = [(image, decoy) for image, decoys in pairs for decoy in decoys]
        self._heads = [(image, decoy) for image, decoy in self._bodies if decoy["head"]]
        self._bounds = np.cumsum([decoy["score"] for _, decoy in self._bodies])

    def body(self, rng: np.random.Generator, size: tuple[int, int]) -> np.ndarray:
        """The more a thing deceived, the more often it comes."""
        image, decoy = self._bodies[np.searchsorted(self._bounds, rng.random() * self._bounds[-1])]
        box = np.array(decoy["body"])
        zoom = min(np.exp(rng.normal(0, 0.4)), (size / box[2:].clip(min=1)).min() * rng.uniform(0.6, 1.15))
        slack = np.maximum(size - zoom * box[2:], 0)
        return _view(rng, image, box, (size + slack * rng.uniform(-1, 1, 2)) / 2, zoom, size)

    def head(self, rng: np.random.Generator, side: int, span: float) -> np.ndarray:
        """A square of `span` times the height of what passed for a head."""
        image, decoy = self._heads[rng.integers(len(self._heads))]
        box = np.array(decoy["head"])
        zoom = side / span / box[3] * np.exp(rng.normal(0, 0.15))
        return _view(rng, image, box, side * rng.normal(0.5, 0.05, 2), zoom, (side, side))


def _view(
    rng: np.random.Generator, image: np.ndarray, box: np.ndarray, place: np.ndarray, zoom: float, size: tuple[int, int]
) -> np.ndarray:
    scale = zoom * np.exp(rng.normal(0, 0.06, 2)) * [rng.choice([-1, 1]), 1]
    return warped(
        image, placement(box[:2] + box[2:] / 2, place, scale, rng.normal(0, 5)), size, border=cv2.BORDER_REFLECT
    )
