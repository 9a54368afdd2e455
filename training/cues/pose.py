"""Fit the pose's priors to COCO's joints, and then how far a body reaches beyond each part that the search finds."""

import argparse
from pathlib import Path

import cv2
import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from tqdm import tqdm

from eyeline.pipeline.boxes import centre, extent, window
from eyeline.pipeline.cues.build import FRAMINGS, traits
from eyeline.pipeline.cues.crop import Crop
from eyeline.pipeline.cues.learned import FOLDER, learned
from eyeline.pipeline.cues.limbs import TURNS
from eyeline.pipeline.cues.parts import KINDS
from eyeline.pipeline.cues.pose import find_pose, part_distances

from ..photos import Photo, load_photos
from .people import Seen, masked

SHOULDER, ELBOW, HIP, KNEE = 5, 7, 11, 13  # COCO's left ones. The right one follows each.
RIDGE, CONCENTRATION, RAREST, SAMPLES = 0.3, 25, 1e-3, 300


def measured(joints: np.ndarray, head: np.ndarray) -> tuple[list[float], list[np.ndarray]]:
    """What `Build.expected` predicts, and the angles of the halves of both arms and both legs. NaN is unlabelled."""
    unit, neck = extent(head)[1], joints[SHOULDER : SHOULDER + 2].mean()
    spine, place = joints[HIP : HIP + 2].mean() - neck, (neck - complex(*centre(head))) / unit
    # Of two twins, the longer is the less foreshortened.
    limbs = [np.fmax(*abs(joints[j + 2 : j + 4] - joints[j : j + 2])) for j in (SHOULDER, ELBOW, HIP, KNEE)]
    sizes = np.log(np.maximum(np.array([abs(spine), abs(joints[SHOULDER] - joints[SHOULDER + 1]), *limbs]) / unit, 0.3))
    angles = []
    for root, twin in ((first + side, first + 1 - side) for first in (SHOULDER, HIP) for side in (0, 1)):
        steps = np.diff(joints[root : root + 5 : 2])
        angles.append(np.arctan2(np.sign((joints[root] - joints[twin]).real) * steps.real, steps.imag))
    return [place.real, place.imag, np.arctan2(spine.real, spine.imag), *sizes], angles


def regressed(known: np.ndarray, values: np.ndarray) -> np.ndarray:
    known, values = known[np.isfinite(values)], values[np.isfinite(values)]
    return np.linalg.solve(known.T @ known + np.diag([0] + [RIDGE] * (known.shape[1] - 1)), known.T @ values)


def density(angles: np.ndarray) -> np.ndarray:
    """The log-probability of each pair of `TURNS`, under a von Mises kernel around each labelled pair."""
    kernels = np.exp(CONCENTRATION * (np.cos(angles[np.isfinite(angles).all(axis=1), :, None] - TURNS) - 1))
    table = kernels[:, 0].T @ kernels[:, 1]
    return np.log(table / table.max() + RAREST)


def priors(photos: list[Photo]) -> dict[str, np.ndarray]:
    rows = []
    for seen in map(Seen.of, tqdm(photos, "joints")):
        for track, person in seen.pairs():
            x, y, labelled = np.reshape(person.get("keypoints") or [0] * 51, (-1, 3)).T
            joints = np.where(labelled > 0, x * seen.scale[0] + 1j * y * seen.scale[1], complex(np.nan, np.nan))
            assert track.head.box is not None
            build, angles = measured(joints, track.head.box)
            if np.hypot(build[0], build[1]) < 1.6:  # Or the head is someone else's.
                rows.append((*traits(track.box, track.head.box, track.head.yaw), build, angles))
    framings, known, builds, turns = map(np.array, zip(*rows, strict=True))
    print(f"people with joints, by framing: {np.bincount(framings)}")
    chosen = [framings == framing for framing in FRAMINGS]
    return {
        "build": np.array([np.transpose([regressed(known[own], each) for each in builds[own].T]) for own in chosen]),
        "angles": np.array([[density(turns[own, i : i + 2].reshape(-1, 2)) for i in (0, 2)] for own in chosen]),
    }


def reach(distances: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """For each kind of part, the log-odds at its outline and their slope: logistic regression on the best part."""
    count, everyone = KINDS.max() + 1, np.arange(len(inside))

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        each = values[:count][KINDS] - values[count:][KINDS] * distances
        best = each.argmax(axis=1)
        odds = each[everyone, best]
        error = (expit(odds) - inside) / len(odds)
        slopes = [np.bincount(KINDS[best], error * by, count) for by in (1, -distances[everyone, best])]
        return (np.logaddexp(0, odds) - inside * odds).mean(), np.concatenate(slopes)

    bounds = [(-1, 3)] * count + [(5, 40)] * count
    return minimize(loss, np.repeat([0.5, 12], count), jac=True, bounds=bounds, tol=1e-9).x.reshape(2, count)


def odds(photos: list[Photo]) -> np.ndarray:
    rng, rows = np.random.default_rng(0), []
    for seen in map(Seen.of, tqdm(photos, "masks")):
        for track, person in seen.pairs():
            assert track.head.box is not None
            pose = find_pose(crop := Crop(seen.image, track.box), track.head.box, track.head.yaw)
            mask = cv2.resize(seen.mask(person)[window(crop.region, seen.image.shape)].view(np.uint8), crop.shape[::-1])
            at = rng.choice(np.flatnonzero(crop.beyond < 0), SAMPLES)
            distances = part_distances(crop.parts_inward(pose.parts), crop.shape).reshape(len(KINDS), -1)
            rows.append((pose.framing, distances[:, at].T, mask.take(at)))
    framings, distances, inside = map(np.array, zip(*rows, strict=True))
    fits = [reach(distances[framings == f].reshape(-1, len(KINDS)), inside[framings == f].ravel()) for f in FRAMINGS]
    return np.array(fits, np.float32)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    photos = [photo for photo in load_photos(parser.parse_args().data, ("coco", "ccp")) if not photo.held_out]
    arrays = priors([photo for photo in photos if any(person.get("keypoints") for person in photo.people)])
    learned_so_far = FOLDER / "pose.npz"
    np.savez(learned_so_far, allow_pickle=False, **arrays)
    learned.cache_clear()
    np.savez(learned_so_far, allow_pickle=False, **arrays, odds=odds([photo for photo in photos if masked(photo)][::3]))


if __name__ == "__main__":
    main()
