"""Someone's outline in a photograph, from another of the empty room."""

import cv2
import numpy as np
from scipy import ndimage

from ..config import EyelineError
from .maxflow import min_cut

LEAST_SHARE, MOST_SHARE, SPECK, HOLE = 0.004, 0.45, 0.01, 0.003
DARKEST_SHADOW, SHADOW_TINT, LEAST_NOISE = 0.5, 0.08, 2.5
MOST_SHIFT = 2.0
EDGE, RINGING = 0.5, 0.15
CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


def silhouette(image: np.ndarray, empty: np.ndarray, prior: np.ndarray | float = 0) -> np.ndarray:
    """True for what differs from the empty room, less shadows and specks, and with small holes filled.

    `prior` is added to the log-odds of pixels that have changed, and so settles those that could be a shadow.
    """
    now, before = (cv2.GaussianBlur(picture.astype(np.float32), (3, 3), 0.5) + 1 for picture in (image, empty))
    shift, agreement = cv2.phaseCorrelate(now.mean(axis=2), before.mean(axis=2))
    if np.linalg.norm(shift) > MOST_SHIFT and agreement > 0.2:
        raise EyelineError("the camera moved between this picture and the background: take both from a tripod")
    before *= np.median((now / before)[::4, ::4], axis=(0, 1))  # The camera may have changed its exposure.
    change = np.linalg.norm(now - before, axis=2)
    noise = float(np.clip(np.median(change), LEAST_NOISE, 4 * LEAST_NOISE))
    # A shadow dims all channels about alike.
    level = np.linalg.norm(before, axis=2)
    dimmed = ((now * before).sum(axis=2) / level**2).clip(DARKEST_SHADOW, 1)
    unexplained = np.linalg.norm(now - dimmed[..., None] * before, axis=2)
    odds = unexplained / (noise + SHADOW_TINT * (1 - dimmed) * level) - 2.2
    odds = np.where(change > 3 * noise, odds.clip(-1, 4) + prior, odds)
    odds[change < RINGING * cv2.dilate(change, np.ones((7, 7)))] = -2  # Compression smears a strong edge.
    costs = [np.linalg.norm(np.roll(now, -1, axis) - now, axis=2) for axis in (1, 0)]
    right, down = ((30 + 170 * np.exp(-((cost / (4 * noise)) ** 2))).astype(np.int16) for cost in costs)
    mask = min_cut((100 * odds).astype(np.int16), right, down)
    if mask.mean() > MOST_SHARE:
        raise EyelineError("most of the picture differs from the background: leave the camera and lights as they are")
    if mask.mean() < LEAST_SHARE:
        raise EyelineError("nobody is in the picture, or they are too small: it hardly differs from the background")
    mask = without_specks(mask, SPECK * mask.sum())
    reach = 2 * int(mask.sum() ** 0.5 / 10) + 1
    parts = ndimage.label(cv2.dilate(mask.view(np.uint8), np.ones((reach, reach))))[0] * mask
    mask = ~without_specks(parts != np.bincount(parts[mask]).argmax(), HOLE * mask.sum())
    # A blurred edge lies where the change is half of that just inside it.
    inside = cv2.dilate(cv2.medianBlur(change, 3), CROSS, iterations=2)
    sharp = mask & ((change > EDGE * inside) | ndimage.binary_erosion(mask, iterations=3))
    mask &= cv2.morphologyEx(sharp.view(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3))) > 0
    return without_specks(mask, HOLE * mask.sum())


def without_specks(mask: np.ndarray, least: float) -> np.ndarray:
    _, parts, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8), connectivity=4)
    return mask & (stats[:, cv2.CC_STAT_AREA] >= least)[parts.astype(int)]
