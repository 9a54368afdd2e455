"""Depth annotation as evidence for the cut: everyone tracked is clicked on, and what is trimmed is background."""

import cv2
import numpy as np

from ..calibration import Camera
from .belief import Belief
from .cloud import Cloud, Region, innermost
from .facets import Facets
from .trim import trim

SURE_ODDS, MOST_AGAINST, MOST_FOR = 1.5, -4.0, 1.5


class TrimCue:
    """For one frame. `size` is the working size."""

    def __init__(
        self, depth: np.ndarray, camera: Camera, belief: Belief, keys: list[int], size: tuple[int, int]
    ) -> None:
        cloud = Cloud(depth, camera)
        owners, odds = (
            cv2.resize(image, cloud.z.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
            for image in (belief.owners, belief.odds)
        )
        judged = np.full(cloud.z.shape, -np.inf, np.float32)
        for key in keys:
            if (sure := (owners == key) & (odds > SURE_ODDS) & (cloud.z > 0)).any():
                region = Region.grown(cloud, innermost(sure))
                np.maximum(judged, np.append(trim(Facets(region)), -np.inf)[region.facets], out=judged)
        # Depth is ragged at a body's outline, so it speaks only where the cells around agree.
        square, judged = np.ones((3, 3)), np.where(judged > -np.inf, judged, 0)
        agreed = cv2.erode(judged, square).clip(0, MOST_FOR) + cv2.dilate(judged, square).clip(MOST_AGAINST, 0)
        self._odds = cv2.resize(agreed, size)

    def add(self, left: int, top: int, odds: np.ndarray, right: np.ndarray, down: np.ndarray) -> None:
        odds += self._odds[top : top + odds.shape[0], left : left + odds.shape[1]]
