"""Rooms of boxes: walls, a floor and furniture with generated textures."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from .figure import Mesh
from .shapes import block


def mottled(rng: np.random.Generator, rgb: ArrayLike, strength: float, cells: tuple[int, int] = (32, 32)) -> np.ndarray:
    """A texture of one colour with smooth noise. Unequal `cells` stretch the noise into a grain."""
    noise = cv2.resize(rng.normal(0, strength, cells), (128, 128), interpolation=cv2.INTER_CUBIC)
    colours = np.clip((1 + noise[..., None]) * np.asarray(rgb), 0, 255)
    return np.dstack([colours, np.full((128, 128), 255)]).astype(np.uint8)


def shell(half_width: float, half_depth: float, height: float, wall: np.ndarray, floor: np.ndarray) -> list[Mesh]:
    return [
        block([-half_width, -0.1, -half_depth], [half_width, height, half_depth], wall, 2.5),
        block([-half_width, -0.05, -half_depth], [half_width, 0, half_depth], floor, 1.5),
    ]


def table(x: float, z: float, half_size: tuple[float, float], height: float, texture: np.ndarray) -> list[Mesh]:
    dx, dz = half_size
    top = block([x - dx, height - 0.04, z - dz], [x + dx, height, z + dz], texture, 1)
    feet = [(x + i * (dx - 0.04), z + j * (dz - 0.04)) for i in (-1, 1) for j in (-1, 1)]
    return [top, *(block([a - 0.02, 0, b - 0.02], [a + 0.02, height - 0.04, b + 0.02], texture) for a, b in feet)]
