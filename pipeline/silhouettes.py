"""Bodies and heads with no network, as Park and Aggarwal find them: blobs that differ from the background, with a head
at each peak of a blob's projection onto the x axis.
"""

from itertools import pairwise

import cv2
import numpy as np

from .background import ODDS_STEP
from .boxes import around
from .detect import Detection, Sighting, View
from .ellipse import fit_ellipse

SHORTEST, THINNEST = 0.08, 0.3  # A body's height as a share of the picture's, and its area as one of its box.
SHAPES = (0.15, 1.5)  # Its width over its height.
PROMINENCE, APART, LOWEST = 0.1, 0.16, 0.5  # Of peaks, as shares of the blob's height.
LEAST_ODDS, BLOB_ODDS = 0.5, (-6.0, 0.0, 2.0)  # The latter are far from a blob, near one, and in it.
GHOST_CONTRAST, HEAD_FITS, SCORES = 16, (0.55, 0.85), (0.1, 0.9)  # How well a head fits sets a detection's score.
HEAD_SHARES, HEAD_WIDTH = np.geomspace(0.08, 0.6, 16), 0.8
_ARC = np.exp(1j * np.radians(np.linspace(125, 415, 20)))  # Around a head, but for its neck.


def find_silhouettes(image: np.ndarray, evidence: np.ndarray) -> Sighting:
    """`evidence` is the background's for the working picture."""
    differs = cv2.medianBlur((evidence > LEAST_ODDS / ODDS_STEP).view(np.uint8), 3)
    gap = 2 * round(0.008 * len(differs)) + 1
    differs = cv2.morphologyEx(differs, cv2.MORPH_CLOSE, np.ones((gap, gap), np.uint8))
    bodies, detections = np.zeros(differs.shape, np.int32), list[Detection]()
    for outline in cv2.findContours(differs, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]:
        x, y, width, height = cv2.boundingRect(outline)
        if height < SHORTEST * len(differs) or _is_ghost(image, outline[:, 0]):
            continue
        blob = np.zeros((height, width), np.uint8)
        cv2.drawContours(blob, [outline], 0, 1, cv2.FILLED, offset=(-x, -y))
        for start, peak, stop in _columns(blob):
            filled = np.flatnonzero(blob[:, start:stop].any(axis=1))
            box = np.array([x + start, y + filled[0], x + stop, y + filled[-1] + 1], float)
            thin = blob[:, start:stop].sum() < THINNEST * (stop - start) * len(filled)
            if thin or not SHAPES[0] < (stop - start) / len(filled) < SHAPES[1]:
                continue
            key = len(detections) + 1
            bodies[y : y + height, x + start : x + stop][blob[:, start:stop] > 0] = key
            head, fit = _head(bodies, key, complex(x + peak + 0.5, y + blob[:, peak].argmax()), len(filled))
            claim = cv2.dilate((bodies[2::4, 2::4] == key).view(np.uint8), np.ones((3, 3), np.uint8)).astype(float)
            score = float(np.interp(fit, HEAD_FITS, SCORES))
            detections.append(Detection(box, score, claim, head, score, ()))
    inside = (bodies[::2, ::2] > 0).astype(np.uint8)
    odds = np.array(BLOB_ODDS, np.float32).take(inside + cv2.dilate(inside, np.ones((3, 3), np.uint8)).astype(np.uint8))
    size = image.shape[1], image.shape[0]
    return Sighting(View(np.array([0.0, 0.0, *size]), size), odds, detections)


def _is_ghost(image: np.ndarray, outline: np.ndarray) -> bool:
    """Where someone has left who was learned as background, the picture has no edge along the blob's outline."""
    along = np.roll(outline, -3, axis=0) - np.roll(outline, 3, axis=0)
    across = along[:, ::-1] * (3, -3) / np.hypot(*along.T).clip(min=1)[:, None]
    sides = np.rint([outline + across, outline - across]).astype(int)
    x, y = sides[:, ((sides >= 0) & (sides < image.shape[1::-1])).all(axis=(0, 2))].T
    return not len(x) or bool(np.median(np.ptp(image[y, x], axis=1).max(axis=1)) < GHOST_CONTRAST)


def _columns(blob: np.ndarray) -> list[tuple[int, int, int]]:
    """For each person in a blob: their first column, that of their head, and the one after their last.

    The projection counts the gaps under the outline's top in part, so that parted legs do not make two peaks.
    """
    from scipy.signal import find_peaks  # It is slow to import, and only this method needs it.

    height, width = blob.shape
    projection = (blob.sum(axis=0) + 3.0 * (height - blob.argmax(axis=0))) / 4
    projection = cv2.blur(projection[None], (height // 40 * 2 + 1, 1))[0]
    found = find_peaks(
        np.pad(projection, 1),
        LOWEST * projection.max(),
        distance=max(APART * height, 1),
        prominence=PROMINENCE * height,
    )
    peaks = (found[0] - 1).tolist()
    cuts = [first + int(projection[first:second].argmin()) for first, second in pairwise(peaks)]
    return list(zip([0, *cuts], peaks, [*cuts, width], strict=True)) if peaks else []


def _head(bodies: np.ndarray, key: int, top: complex, body_height: int) -> tuple[np.ndarray, float]:
    """The box of the partial ellipse, hanging from near `top`, that best parts the body from what is around it.

    With it comes how well it does so, up to 1.
    """
    radii = np.maximum(HEAD_SHARES * body_height / 2, 3)[:, None, None]
    middles = top + radii * (1j + np.linspace(-0.6, 0.6, 7)[:, None])
    fit = np.zeros(middles.shape[:2])
    for reach, sign in ((0.75, 1), (1.3, -1)):
        points = middles + reach * radii * (HEAD_WIDTH * _ARC.real + 1j * _ARC.imag)
        y, x = points.imag.astype(int), points.real.astype(int)
        seen = (y >= 0) & (y < bodies.shape[0]) & (x >= 0) & (x < bodies.shape[1])
        fit += sign * (seen & (bodies[y * seen, x * seen] == key)).mean(axis=2)
    size, place = np.unravel_index(fit.argmax(), fit.shape)
    middle, radius = middles[size, place, 0], radii[size, 0, 0]
    box = around(np.array([middle.real, middle.imag]), 2 * radius * np.array([HEAD_WIDTH, 1]))
    ellipse = np.array(fit_ellipse(bodies, key, box))
    return around(ellipse[:2], 2 * ellipse[2:4]), float(fit.max())
