"""One moment from one source."""

from dataclasses import dataclass

import numpy as np

from ..calibration import Camera, Rig
from ..config import EyelineError

MOST_PIXELS, LONGEST_SIDE = 120_000_000, 32_000
LIMIT = f"the limit of {MOST_PIXELS:,} pixels, or {LONGEST_SIDE:,} on a side"


def size_fault(width: int, height: int) -> str | None:
    return (
        f"{width}x{height} is over {LIMIT}"
        if width * height > MOST_PIXELS or max(width, height) > LONGEST_SIDE
        else None
    )


@dataclass(frozen=True, eq=False)
class Frame:
    """An upright 8-bit BGR image with square pixels.

    `number` counts from 1, dropped frames included. `time` is in seconds from the source's first frame. `captured` is
    the Unix time at which a live source delivered it. `after_gap` says that the source was down just before.
    A stereo frame has the `right` view as it was taken, and the `rig`. `depth` has a float32 for each pixel of the
    image: metres along the optical axis, or NaN where the sensor has no reading. `depth_scale` is set when those metres
    rest on a stated number of units for each, which may be wrong.
    `depth_unit` is set when they are 16-bit counts of it.
    """

    image: np.ndarray
    number: int
    time: float
    camera: Camera
    captured: float | None = None
    after_gap: bool = False
    right: np.ndarray | None = None
    rig: Rig | None = None
    depth: np.ndarray | None = None
    depth_scale: float | None = None
    depth_unit: float | None = None

    def __post_init__(self) -> None:
        image = self.image
        if not isinstance(image, np.ndarray) or image.dtype != np.uint8 or image.shape[2:] != (3,) or not image.size:
            raise EyelineError("an image must be a NumPy array of uint8 with the shape (height, width, 3)")
        if fault := size_fault(image.shape[1], image.shape[0]):
            raise EyelineError(fault)
        if self.depth is not None and (self.depth.dtype != np.float32 or self.depth.shape != image.shape[:2]):
            raise EyelineError("depth must be a NumPy array of float32 with the image's height and width")
        right_shape = self.rig and (self.rig.right.height, self.rig.right.width, 3)
        if right_shape != (None if self.right is None else self.right.shape):
            raise EyelineError("a right view needs a rig whose right camera has its size")

    @classmethod
    def from_image(cls, image: np.ndarray, number: int = 1, time: float = 0.0, fov: float | None = None) -> Frame:
        """A frame of your own, from a camera with a horizontal field of view of `fov` degrees."""
        height, width = (*np.shape(image), 1, 1)[:2]
        return cls(image, number, time, Camera.from_fov(width, height, fov))
