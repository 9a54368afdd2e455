"""The working picture, and the ways to it and back."""

import math

import cv2
import numpy as np

GRID = 4  # The working picture's sides are multiples of this, so that it halves twice.
SHORTEST_SIDE = 64


def working_size(width: int, height: int, most_pixels: int) -> tuple[int, int]:
    factor = max(math.sqrt(width * height / most_pixels), 1)
    if factor > 1.6 and math.ceil(factor) < 1.26 * factor:  # Whole factors are the cheapest to shrink by.
        factor = math.ceil(factor)
    across, down = (max(round(side / factor / GRID) * GRID, SHORTEST_SIDE) for side in (width, height))
    return across, down


def resized(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Halves while it can and then interpolates, which hardly aliases and is much quicker than averaging areas."""
    while image.shape[1] >= 2 * size[0] and image.shape[0] >= 2 * size[1]:
        if image.shape[1::-1] == (3 * size[0], 3 * size[1]):
            break
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2))
    return image if image.shape[1::-1] == size else cv2.resize(image, size)


def enlarged(labels: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """16-bit labels at another size, with smooth outlines."""
    if labels.shape[::-1] == size:
        return labels
    inside = cv2.resize((labels > 0).view(np.uint8) * np.uint8(255), size) > 127
    spread = np.where(labels > 0, labels, cv2.dilate(labels, np.ones((3, 3), np.uint8)))
    return cv2.resize(spread, size, interpolation=cv2.INTER_NEAREST_EXACT) * inside
