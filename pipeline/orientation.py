"""Which way heads point: the head net on crops, and the conventions for its angles."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from ..capture import Frame
from ..config import EyelineError
from .boxes import around, centre, extent
from .nets import run_net

SIDE, SPAN, BATCH = 80, 1.5, 32
FACINGS = ("front", "front-right", "right", "back-right", "back", "back-left", "left", "front-left")


@dataclass(frozen=True, eq=False)
class Reading:
    """What the net says of one crop: degrees, a better box, and the chance that it shows a head at all."""

    yaw: float
    pitch: float
    uncertainty: float
    box: np.ndarray
    presence: float


def wrapped(degrees: float) -> float:
    """The same angle in (-180, 180]."""
    return 180 - (180 - degrees) % 360


def facing(yaw: float) -> str:
    """The 45-degree class. Right and left are the image's."""
    return FACINGS[int((yaw + 22.5) // 45) % 8]


def head_orientation(image: np.ndarray, boxes: ArrayLike) -> np.ndarray:
    """Yaw, pitch and their expected error in degrees, as a row for each (x, y, width, height) head box of a BGR image.

    A box spans the head from the top of the hair to the chin.
    """
    Frame.from_image(image)
    try:
        given = np.asarray(boxes, float)
    except TypeError, ValueError:
        given = np.full(1, np.nan)
    if given.size and (given.shape[-1:] != (4,) or not np.isfinite(given).all() or (given[..., 2:] <= 0).any()):
        raise EyelineError("head boxes must be rows of four numbers: x, y, and a width and height above 0")
    given = given.reshape(-1, 4)
    corners = np.hstack([given[:, :2], given[:, :2] + given[:, 2:]])
    if (corners[:, 2:] <= 0).any() or (corners[:, :2] >= image.shape[1::-1]).any():
        raise EyelineError(f"a head box lies outside the {image.shape[1]}x{image.shape[0]} image")
    return np.array([(r.yaw, r.pitch, r.uncertainty) for r in read_twice(image, corners)]).reshape(-1, 3)


def read_twice(image: np.ndarray, boxes: np.ndarray) -> list[Reading]:
    """The mean of the readings with and without a mirror."""
    answers = _answers(image, np.repeat(boxes, 2, axis=0), np.arange(2 * len(boxes)) % 2 == 1)
    return _readings((answers[::2] + answers[1::2]) / 2, boxes)


def read(image: np.ndarray, boxes: np.ndarray, mirrored: np.ndarray) -> list[Reading]:
    return _readings(_answers(image, boxes, mirrored), boxes)


def _unit(boxes: np.ndarray) -> np.ndarray:
    """The assumed head height. A box that the picture's edge has cut short is wider than high."""
    return np.maximum(extent(boxes)[:, 1], 0.85 * extent(boxes)[:, 0])


def _answers(image: np.ndarray, boxes: np.ndarray, mirrored: np.ndarray) -> np.ndarray:
    answers, middles, spans = np.empty((len(boxes), 9)), centre(boxes), SPAN * _unit(boxes)
    for first in range(0, len(boxes), BATCH):
        part = slice(first, first + BATCH)
        crops = [_crop(image, *each) for each in zip(middles[part], spans[part], mirrored[part], strict=True)]
        answers[part] = run_net("head", np.array(crops))[0]
    answers[:, [1, 4]] *= np.where(mirrored, -1, 1)[:, None]
    return answers


def _crop(image: np.ndarray, middle: np.ndarray, span: float, mirrored: bool) -> np.ndarray:
    fine = min(int(span / SIDE + 0.6), 4) or 1  # Large heads are sampled more densely and averaged.
    step = span / SIDE / fine * np.array([-1 if mirrored else 1, 1])
    origin = middle - 0.5 - step * (SIDE * fine - 1) / 2
    left, top = np.clip(middle - span / 2 - 2, 0, np.subtract(image.shape[1::-1], 1)).astype(int)
    part = image[top : top + int(span) + 6, left : left + int(span) + 6]
    warp = np.column_stack([np.diag(step), origin - (left, top)])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    crop = cv2.warpAffine(part, warp, (SIDE * fine,) * 2, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return crop if fine == 1 else cv2.resize(crop, (SIDE, SIDE), interpolation=cv2.INTER_AREA)


def _readings(answers: np.ndarray, boxes: np.ndarray) -> list[Reading]:
    unit = _unit(boxes)[:, None]
    better = around(centre(boxes) + answers[:, 4:6] * unit, np.exp(answers[:, 6:8].clip(-1, 1)) * unit)
    yaws, pitches = np.arctan2(answers[:, 1], answers[:, 0]), answers[:, 2].clip(-1.5, 1.5)
    angles = np.degrees([yaws, pitches, np.exp(answers[:, 3].clip(-4, 0.5))]).T.tolist()
    rows = zip(angles, better, expit(answers[:, 8]).tolist(), strict=True)
    return [Reading(yaw, pitch, error, box, presence) for (yaw, pitch, error), box, presence in rows]
