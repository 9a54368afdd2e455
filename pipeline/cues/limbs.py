"""Arms and legs, by dynamic programming over the kinematic tree (Li, Lu and Shao, section IV-C).

With the torso fixed, each limb is a chain of two parts. The best lower half is found for each of the likeliest upper
halves, and then the best pair. What one limb covers counts little for the next, or both legs would choose one.
"""

import numpy as np

from .build import ANGLES, LIMB_WIDTHS, PARTIAL, UPRIGHT, Build
from .colour import TINTS
from .crop import Crop
from .parts import distances, ends, grid, heading, places, rows, sampled
from .torso import boundary

ARM, LEG = 0, 1
TURNS = np.arange(ANGLES) * 2 * np.pi / ANGLES
LENGTHS, LENGTH_PRIOR = np.array([0.65, 1.0]), np.array([-2.0, 0.0])  # A limb may point toward the camera.
STANDING = 3.0  # The cost of an upright body's foot for each length of a shin that it is above the box's bottom.
SHIFTS, SHIFT_PRIOR = np.array([-0.12, 0, 0.12]), np.array([-0.5, 0, -0.5])  # Of its joint, in the torso's widths.
JOINTS = ((0.13, 0.45), (0.88, 0.24))  # Shoulders and hips, along and across the torso.
HAND, FOOT = 1.3, 1.2  # How much they add to a lower half.
HIDDEN = (0.5, 0.8)  # A limb is not searched for if less than this share of its upper half would hang inside the box.
KEPT, COLOURS = 10, 36
BODY, FLANK, EDGE, GAMMA, COVERED = 6.0, 1.0, 5.0, 1.0, 0.1
# A lower half that folds back would count its upper half's pixels again.
FOLDED = -BODY * np.maximum(-np.cos(TURNS - TURNS[:, None]), 0) ** 4
INSIDE, FLANKS = grid(7, (-0.33, 0, 0.33)), grid(5, (-0.9, 0.9))


def limbs(crop: Crop, build: Build, head: np.ndarray, torso: np.ndarray, body: np.ndarray) -> np.ndarray:
    """The eight parts. `body` runs from -1 to 1 for each pixel, and is 0 where it says nothing."""
    light, red, blue = crop.bins // TINTS**2, crop.bins // TINTS % TINTS, crop.bins % TINTS
    colours = (light // 4 * 3 + (red - 2).clip(0, 8) // 3) * 3 + (blue - 2).clip(0, 8) // 3
    face, chest = _histograms(colours, places(np.array([head, torso]), INSIDE, *crop.shape))
    (top, bottom), found = ends(torso), {}
    free = _covered(body, np.array([head, torso]))

    def scored(parts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        at = places(parts, INSIDE, *crop.shape)
        flanks = sampled(free, places(parts, FLANKS, *crop.shape)).mean(axis=1)
        return BODY * sampled(free, at).mean(axis=1) - FLANK * flanks + EDGE * boundary(crop, parts), at

    for limb in (LEG, ARM):
        lengths, widths = build.limbs[limb] * (1, (HAND, FOOT)[limb]), np.multiply(LIMB_WIDTHS[limb], build.length)
        across = (bottom - top) / abs(bottom - top) * -1j * torso[4]
        for side in (-1, 1):
            steps = (heading(side * TURNS)[:, None] * LENGTHS).ravel()
            joints = top + JOINTS[limb][0] * (bottom - top) + side * (JOINTS[limb][1] + SHIFTS[:, None]) * across
            if joints[1, 0].imag + HIDDEN[limb] * lengths[0] > crop.box[3] and build.framing == PARTIAL:
                chain = joints[1, 0] + 1j * np.cumsum([0, *lengths])
                found[limb, side] = rows(chain[:2], chain[1:], widths)
                continue
            upper = rows(joints, joints + steps * lengths[0], widths[0])
            scores, at = scored(upper)
            scores += (SHIFT_PRIOR[:, None] + np.tile(LENGTH_PRIOR, ANGLES)).ravel()
            histograms = _histograms(colours, at)
            scores += GAMMA * np.maximum(_alike(histograms, chest), _alike(histograms, face)) * (limb == ARM)
            pairs = (build.angles[limb] + FOLDED)[np.arange(len(upper)) // len(LENGTHS) % ANGLES]
            kept = np.argsort(-scores - pairs.max(axis=1), kind="stable")[:KEPT]
            joints = ends(upper[kept])[1][:, None]
            lower = rows(joints, joints + steps * lengths[1], widths[1])
            totals, at = scored(lower)
            if limb == LEG and build.framing == UPRIGHT:
                totals -= STANDING * np.maximum(crop.box[3] - lower[:, 3], 0) / lengths[1]
            own = _histograms(colours, at).reshape(KEPT, -1, COLOURS)
            totals = totals.reshape(KEPT, -1) + (pairs[kept][..., None] + LENGTH_PRIOR).reshape(KEPT, -1)
            totals += scores[kept, None] + GAMMA * np.maximum(_alike(own, histograms[kept, None]), _alike(own, face))
            best = int(totals.argmax())
            found[limb, side] = np.array([upper[kept[best // len(steps)]], lower[best]])
            free = _covered(free, found[limb, side])
    return np.vstack([found[key] for key in sorted(found)])


def _covered(body: np.ndarray, parts: np.ndarray) -> np.ndarray:
    return np.where(distances(parts, *body.shape).min(axis=0) < 0.5, np.minimum(body, np.float32(COVERED)), body)


def _histograms(colours: np.ndarray, at: np.ndarray) -> np.ndarray:
    entries = sampled(colours, at, COLOURS) + (COLOURS + 1) * np.arange(len(at))[:, None]
    counts = np.bincount(entries.ravel(), minlength=(COLOURS + 1) * len(at)).reshape(len(at), -1)[:, :-1] + 0.01
    return (counts / counts.sum(axis=1, keepdims=True)).astype(np.float32)


def _alike(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """One less the chi-squared distance of histograms."""
    return 1 - ((first - second) ** 2 / (first + second)).sum(axis=-1) / 2
