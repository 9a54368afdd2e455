"""The ten parts of a body. The stages hold each as a row: the x and y of its start and its end, and its width.

Left and right are the image's. An angle is 0 straight down, and positive toward the image's right.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import float32

from ..jit import kernel

LIMBS = [(side, limb) for limb in ("arm", "leg") for side in ("left", "right")]
NAMES = ("head", "torso", *(f"{side}_{half}_{limb}" for side, limb in LIMBS for half in ("upper", "lower")))
HEAD, TORSO = 0, 1
KINDS = np.array([0, 1, 2, 3, 2, 3, 4, 5, 4, 5])  # A left part and its right twin are of one kind.
ROUNDING = 0.7  # The radius of a part's corners, as a share of half its shorter side.


class Part(NamedTuple):
    """A rectangle in pixels, by its centre. `angle` is in degrees, from the end that is nearer the head to the other.

    A part that is not `visible` lies mostly outside the picture or the body's box, and is a guess.
    """

    name: str
    x: float
    y: float
    angle: float
    length: float
    width: float
    visible: bool

    @property
    def corners(self) -> np.ndarray:
        """(4, 2) points, in order around the rectangle."""
        along = heading(math.radians(self.angle))
        points = complex(self.x, self.y) + along * (
            np.array([-1, 1, 1, -1]) * self.length / 2 + np.array([-1j, -1j, 1j, 1j]) * self.width / 2
        )
        return np.column_stack([points.real, points.imag])


def corners_of(box: tuple[float, float, float, float]) -> np.ndarray:
    """A scene's box, as the stages hold one."""
    return np.array([box[0], box[1], box[0] + max(box[2], 1), box[1] + max(box[3], 1)], float)


def heading(angle: np.ndarray | float) -> np.ndarray:
    """The unit step at an angle in radians. Points are complex numbers."""
    return np.sin(angle) + 1j * np.cos(angle)


def rows(start: np.ndarray | complex, end: np.ndarray | complex, width: np.ndarray | float) -> np.ndarray:
    """A part for each element of the arguments, broadcast together."""
    start, end, width = np.broadcast_arrays(start, end, width)
    return np.stack([start.real, start.imag, end.real, end.imag, width], axis=-1).reshape(-1, 5)


def ends(parts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return parts[..., 0] + 1j * parts[..., 1], parts[..., 2] + 1j * parts[..., 3]


def moved(parts: np.ndarray, zoom: np.ndarray, shift: np.ndarray | tuple[float, float] = (0, 0)) -> np.ndarray:
    return parts * [*zoom, *zoom, zoom.mean()] + [*shift, *shift, 0]


def described(parts: np.ndarray, box: np.ndarray) -> tuple[Part, ...]:
    """`box` holds as much of the body as lies in the picture."""
    start, end = ends(parts)
    middle, step = (start + end) / 2, end - start
    visible = (box[0] <= middle.real) & (middle.real <= box[2]) & (box[1] <= middle.imag) & (middle.imag <= box[3])
    table = np.column_stack(
        [middle.real, middle.imag, np.degrees(np.arctan2(step.real, step.imag)), abs(step), parts[:, 4]]
    )
    found = zip(NAMES, table.round(1).tolist(), visible.tolist(), strict=True)
    return tuple(Part._make((name, *values, seen)) for name, values, seen in found)


def as_entry(parts: tuple[Part, ...] | None) -> dict[str, Any]:
    """What they add to a person's JSON."""
    return {"parts": [part._asdict() for part in parts]} if parts else {}


@kernel
def distances(parts: np.ndarray, height: int, width: int) -> np.ndarray:
    """For each part and each pixel of a picture, the distance to the part's rounded outline: negative inside."""
    result = np.empty((len(parts), height, width), np.float32)
    for index in range(len(parts)):
        x0, y0, x1, y1 = parts[index, 0], parts[index, 1], parts[index, 2], parts[index, 3]
        length = math.hypot(x1 - x0, y1 - y0) + 1e-6
        radius = float32(ROUNDING * min(length, parts[index, 4]) / 2)
        long, wide = float32(length / 2 - radius), float32(parts[index, 4] / 2 - radius)
        across, down, left = float32((x1 - x0) / length), float32((y1 - y0) / length), float32(0.5 - (x0 + x1) / 2)
        for y in range(height):
            row, dy = result[index, y], float32(y + 0.5 - (y0 + y1) / 2)
            for x in range(width):
                dx = float32(x) + left
                u, v = abs(dx * across + dy * down) - long, abs(dx * down - dy * across) - wide
                p, q = max(u, float32(0)), max(v, float32(0))
                row[x] = np.sqrt(p * p + q * q) + min(max(u, v), float32(0)) - radius
    return result


def grid(along: int, across: tuple[float, ...]) -> np.ndarray:
    """Spots on a part, for `places`: shares of its length from its start, and of its width from its axis."""
    return np.array([((step + 0.5) / along, side) for side in across for step in range(along)])


@kernel
def places(parts: np.ndarray, spots: np.ndarray, height: int, width: int) -> np.ndarray:
    """For each part and spot, the index into a flattened picture. Outside it, that is the index after the last."""
    result = np.empty((len(parts), len(spots)), np.int64)
    for index in range(len(parts)):
        dx, dy = parts[index, 2] - parts[index, 0], parts[index, 3] - parts[index, 1]
        wide = parts[index, 4] / (math.hypot(dx, dy) + 1e-6)
        for spot in range(len(spots)):
            x = parts[index, 0] + spots[spot, 0] * dx + spots[spot, 1] * wide * dy
            y = parts[index, 1] + spots[spot, 0] * dy - spots[spot, 1] * wide * dx
            inside = 0 <= x < width and 0 <= y < height
            result[index, spot] = int(y) * width + int(x) if inside else height * width
    return result


def sampled(picture: np.ndarray, at: np.ndarray, outside: float = 0) -> np.ndarray:
    """A picture's values at `places`."""
    return np.append(picture, picture.dtype.type(outside)).take(at)
