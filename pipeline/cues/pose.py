"""A body's pose from its head, and the evidence that it gives (Li, Lu and Shao, 2014)."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..boxes import centre, extent, twice, window
from ..cut import cut_picture
from . import colour
from .build import Build
from .crop import Crop
from .learned import learned
from .limbs import limbs
from .parts import KINDS, TORSO, Part, corners_of, described, distances, ends, moved, rows
from .projections import responses
from .superpixels import superpixels
from .torso import Torsos

type Box = tuple[float, float, float, float]
ALPHA, BETA = 0.8, 1.0  # The paper's weights of the two projections.
SEEDS = 0.6, 0.7  # The paper's shares of the pixels inside the parts, and outside them, that become seeds.
MOST_ODDS = 4.0
KNOWN_SHARE, COARSE_SMOOTH = 0.75, 3.0


@dataclass(frozen=True, eq=False)
class Pose:
    """`parts` are in the picture. The rest shows each step, in the crop."""

    parts: np.ndarray
    framing: int
    superpixels: np.ndarray
    torso_cut: np.ndarray
    projections: np.ndarray
    evidence: np.ndarray
    seeds: np.ndarray
    """1 for the person, -1 for the background."""


def find_pose(crop: Crop, head: np.ndarray, yaw: float, known: np.ndarray | None = None) -> Pose:
    """`head` is a box in the picture. `known` are log-odds of this person in the crop, from other cues."""
    head = crop.inward(head)
    build, middle = Build.expected(crop.box, head, yaw), centre(head)[0]
    skull = rows(middle + 1j * head[1], middle + 1j * head[3], extent(head)[0])[0]
    # What lies below the box may be hidden behind something, so it does not count against a part.
    below = np.arange(crop.shape[0])[:, None] > crop.box[3]
    outside, within = (crop.beyond > 0.01) & ~below, crop.beyond <= 0.01

    def body(odds: np.ndarray) -> np.ndarray:
        share = np.tanh(odds / 2)
        share = share if known is None else share + KNOWN_SHARE * (np.tanh(known / 2) - share)
        return (within * share - outside).astype(np.float32)

    labels = superpixels(crop.image, max(round(build.width / 3), 4))
    torsos = Torsos(crop, build, labels)
    torso = torsos.best(body(np.zeros(crop.shape)))
    away = distances(np.array([skull, torso, _hips(torso, 2.0)]), *crop.shape) / build.length
    background = ~within | (away.min(axis=0) > 0.3) if known is None else known < 0
    entries = crop.bins + colour.cells(crop.box, crop.shape)
    coarse = colour.learn(entries, (away[:2].min(axis=0) < -0.04) & within, background).take(entries)
    torso_cut = cut_picture(crop.image, coarse - (12 * away[:2].min(axis=0)).clip(-3, 9), COARSE_SMOOTH)
    torso = torsos.best(body(np.where(torso_cut, 2.0, -2.0)))

    regions = distances(np.array([skull, torso, _hips(torso, 0.45)]), *crop.shape) < -0.06 * build.length
    projections = responses(crop.image, regions & within, background)
    bottom_up = (ALPHA * projections[0] + BETA * projections[1]) / (ALPHA + BETA)
    parts = np.vstack([skull, torso, limbs(crop, build, skull, torso, body(bottom_up))])

    inside = (distances(parts, *crop.shape).min(axis=0) < 0) & within
    evidence = np.where(inside, np.maximum(bottom_up, 0), np.minimum(bottom_up, 0))
    seeds = np.zeros(crop.shape, np.int8)
    for sign, side, share in zip((1, -1), (inside, ~inside), SEEDS, strict=True):
        if side.any():
            seeds[side & (sign * bottom_up >= np.quantile(sign * bottom_up[side], 1 - share))] = sign
    parts = moved(parts, 1 / crop.zoom, crop.region[:2])
    return Pose(parts, build.framing, labels, torso_cut, projections, evidence, seeds)


def parts_in_mask(image: np.ndarray, mask: np.ndarray, box: Box, head_box: Box, yaw: float) -> tuple[Part, ...]:
    """The parts of a body that is cut out already. Its mask may be of any size."""
    crop = Crop(image, corners_of(box))
    own = mask[window(crop.region * twice(np.divide(mask.shape, image.shape[:2])[::-1]), mask.shape)]
    known = cv2.resize(np.where(own, np.float32(MOST_ODDS), np.float32(-MOST_ODDS)), crop.shape[::-1])
    return described(find_pose(crop, corners_of(head_box), yaw, known).parts, corners_of(box))


def _hips(torso: np.ndarray, reach: float) -> np.ndarray:
    top, bottom = ends(torso)
    return rows(bottom - 0.1 * (bottom - top), bottom + reach * (bottom - top), 0.9 * torso[4])[0]


def part_distances(parts: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """In lengths of the torso."""
    top, bottom = ends(parts[TORSO])
    return distances(parts, *shape) * np.float32(1 / abs(bottom - top))


def pose_odds(parts: np.ndarray, framing: int, shape: tuple[int, ...]) -> np.ndarray:
    """Each pixel's log-odds of belonging to the body, by its distance to each part."""
    edge, slope = learned("pose")["odds"][framing][:, KINDS, None, None]
    return (edge - slope * part_distances(parts, shape)).max(axis=0).clip(-MOST_ODDS, MOST_ODDS)
