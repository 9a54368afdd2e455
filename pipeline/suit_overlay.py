"""Draws a suit's segments over a picture."""

from collections.abc import Iterable

import cv2
import numpy as np

from .pens import INK, SHIFT, WHITE
from .segments import Segment

# sRGB, in the order of `SEGMENTS`: warm on the wearer's left, and cool on their right.
COLOURS = np.frombuffer(bytes.fromhex("ebebeb 6ede96 ffaa28 3cbeff fa465a 6e6efa fa6ed2 32e6dc"), np.uint8)
COLOURS = COLOURS.reshape(-1, 3)[:, ::-1]
OPACITY = 0.7


def draw_segments(image: np.ndarray, labels: np.ndarray | None, segments: Iterable[Segment], zoom: float = 1) -> None:
    """Tint the image by labels of any size, and draw each axis and centre, whose coordinates `zoom` multiplies."""
    if labels is not None and labels.any():
        labels = cv2.resize(labels, image.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
        x, y, width, height = cv2.boundingRect(labels)
        part, own = image[y : y + height, x : x + width], labels[y : y + height, x : x + width]
        tinted = cv2.addWeighted(COLOURS.take(own.astype(int) - 1, axis=0, mode="clip"), OPACITY, part, 1 - OPACITY, 0)
        np.copyto(part, tinted, where=own[..., None] > 0)
    unit = max(round(max(image.shape) / 800), 1)
    for segment in segments:
        centre, start, end = (
            np.round((np.reshape(segment[1:7], (3, 2)) * zoom - 0.5) * (1 << SHIFT)).astype(int).tolist()
        )
        cv2.line(image, start, end, INK, unit, cv2.LINE_AA, SHIFT)
        for colour, radius in ((INK, 3), (WHITE, 2)):
            cv2.circle(image, centre, radius * unit << SHIFT, colour, cv2.FILLED, cv2.LINE_AA, SHIFT)
