"""Names the patches of colour on someone who stands with their arms out, by how the patches connect."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from ..config import EyelineError
from ..config.suit import FOREARMS, LEGS, SEGMENTS, TORSO, UPPER_ARMS
from .suit_colours import NOMINAL_SPREAD

LIMBS = (UPPER_ARMS, FOREARMS, LEGS)
LEAST_PATCH, LEAST_SHARES, LEAST_OF_TWIN = 0.004, (0.012, 0.012, 0.05), 0.4  # Of the body, and of the other side's.
POSE = "stand upright, facing the camera or away from it, with both arms out and nothing in the way"


@dataclass(frozen=True, eq=False)
class Patch:
    layer: int
    pixels: np.ndarray
    area: int
    x: float
    y: float

    def touches(self, other: Patch, reach: int) -> bool:
        return bool(cv2.dilate(self.pixels.view(np.uint8), np.ones((2 * reach + 1,) * 2))[other.pixels].any())


def name_patches(layers: np.ndarray, colours: np.ndarray, nominal: np.ndarray) -> tuple[dict[int, np.ndarray], bool]:
    """The pixels of the torso and of each limb, by place in `SEGMENTS`, and whether the wearer faces the camera.

    `layers` numbers each pixel's colour from 1, in any order, and is cropped to the body. `colours` has each pixel's
    tone, and `nominal` each segment's. These only tell the wearer's left from their right.
    """
    height, body, patches = len(layers), np.count_nonzero(layers), _patches(layers)
    torso = max((p for p in patches if p.y < 0.55 * height), key=lambda patch: patch.area, default=None)
    if torso is None or torso.area < 0.12 * body:
        raise EyelineError(f"the torso is hidden: {POSE}")
    sides = [_limbs(torso, patches, side, height) for side in (-1, 1)]

    def misfit(limbs: list[Patch | None], own: int) -> float:
        """In any order, so that it does not rest on which of two like colours is which."""
        seen = np.array([np.median(colours[patch.pixels], axis=0) for patch in limbs if patch]).reshape(-1, 1, 3)
        costs = np.linalg.norm((seen - nominal[[limb[own] for limb in LIMBS]]) / NOMINAL_SPREAD, axis=2)
        return float(costs[linear_sum_assignment(costs)].sum())

    front = misfit(sides[1], 0) + misfit(sides[0], 1) < misfit(sides[0], 0) + misfit(sides[1], 1)
    named, hidden = {TORSO: torso.pixels}, []
    for limb, pair, least in zip(LIMBS, zip(*sides, strict=True), LEAST_SHARES, strict=True):
        enough = max(least * body, *(LEAST_OF_TWIN * patch.area if patch else 0 for patch in pair))
        for index, patch in zip(limb, pair[::-1] if front else pair, strict=True):
            if patch and patch.area >= enough:
                named[index] = patch.pixels
            else:
                hidden.append(SEGMENTS[index].replace("_", " "))
    if hidden:
        which = f"{hidden[0]} is" if len(hidden) == 1 else f"{', '.join(hidden[:-1])} and {hidden[-1]} are"
        raise EyelineError(f"the {which} hidden, or the same colour as the room behind: {POSE}")
    return named, front


def _patches(layers: np.ndarray) -> list[Patch]:
    patches, side = [], 2 * round(len(layers) / 150) + 1
    thickness = max(round(len(layers) / 80), 2)  # What is thinner is a blurred edge.
    for layer in np.unique(layers[layers > 0]):
        own = cv2.morphologyEx((layers == layer).view(np.uint8), cv2.MORPH_OPEN, np.ones((thickness, thickness)))
        count, parts, stats, centres = cv2.connectedComponentsWithStats(cv2.dilate(own, np.ones((side, side))))
        for part in range(1, count):
            if stats[part, cv2.CC_STAT_AREA] > (least := LEAST_PATCH * np.count_nonzero(layers)):
                pixels = (parts == part) & (layers == layer)
                patches += [Patch(layer, pixels, pixels.sum(), *centres[part])] * int(pixels.sum() > least)
    return patches


def _limbs(torso: Patch, patches: list[Patch], side: int, height: int) -> list[Patch | None]:
    """The upper arm, forearm and leg toward the picture's left (-1) or right (1)."""
    reach, hips = round(0.03 * height), np.quantile(np.nonzero(torso.pixels)[0], 0.97)
    others = [p for p in patches if p.layer != torso.layer]
    legs = sorted((p for p in others if p.y > hips and abs(p.x - torso.x) < 0.2 * height), key=lambda p: -p.area)
    legs = [*legs[:1], *[p for p in legs if p.layer != legs[0].layer and p.area > 0.1 * legs[0].area][:1]]
    middle = np.mean([p.x for p in legs]) if len(legs) == 2 else torso.x
    leg = next((p for p in legs if side * (p.x - middle) > 0), None)
    beside = [p for p in others if p not in legs and side * (p.x - torso.x) > 0.07 * height and p.y < hips + reach]
    upper = max((p for p in beside if p.y < torso.y and p.touches(torso, reach)), key=lambda p: p.area, default=None)
    beyond = [p for p in beside if upper and p.layer != upper.layer and p.touches(upper, 3 * reach)]
    return [upper, max(beyond, key=lambda p: p.area, default=None), leg]
