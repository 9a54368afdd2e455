"""What all drawings on a picture share."""

import math

type Colour = tuple[int, int, int]

INK: Colour = (28, 20, 15)
WHITE: Colour = (255, 255, 255)
SHIFT = 4  # OpenCV takes coordinates with this many binary places.


def line_unit(width: int, height: int) -> float:
    """In pixels, so that lines look alike at any size."""
    return max(math.sqrt(width * height) / 620, 0.75)
