"""Batches for the head net: rendered heads on real backgrounds, real heads with model-made labels, and no head."""

import json
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ..photos import ALL_PEOPLE, Photo, map_photos
from ..render.datasets import Sample, load_shards
from .augment import degraded, moved_boxes, over, patch, placement, warped
from .decoys import Decoys
from .head import SIDE, SPAN

KEPT_SIDE, KEPT_HEAD, SMALLEST_HEAD = 128, 52, 11
SHORTFALL_DEG, LABEL_ERROR_DEG = 12, 6  # Of real heads' labels, beside the yaws of `circle.csv`.
Crop = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]


def full_turn(yaw: float) -> float:
    """The labels turn too little, most of all at 60 degrees."""
    return float(yaw + np.sign(yaw) * SHORTFALL_DEG * np.sin(np.radians(1.5 * min(abs(yaw), 120))) ** 2)


def real_heads(labels: dict[str, Any], photo: Photo) -> tuple[list[Crop], list[np.ndarray]]:
    """Each head's crop, box, angles and trust. For someone who is alone, also all that lies below the chin."""
    heads = [head for head in labels[photo.key] if head and head["box"] and head["box"][3] >= SMALLEST_HEAD]
    image, crops, bodies = photo.read(), [], []
    for head in heads:
        box = np.array([head["box"]])
        warp = placement(box[0, :2] + box[0, 2:] / 2, np.full(2, KEPT_SIDE / 2), KEPT_HEAD / box[0, [3, 3]], 0)
        crop = warped(image, warp, (KEPT_SIDE, KEPT_SIDE), border=cv2.BORDER_REPLICATE)
        trust = np.array([*head["trust"], 1 if head["published"] else 0.4])
        crops.append((crop, moved_boxes(box, warp)[0], np.array([full_turn(head["yaw"]), head["pitch"]]), trust))
    if heads and len(photo.people) == 1 and photo.folder != "shenoy":
        x, y, w, h = np.maximum(photo.people[0]["bbox"], 0).astype(int)
        body = image[max(int(sum(heads[0]["box"][1::2])), 0) : y + h, x : x + w]
        bodies += [body.copy()] * (min(body.shape[:2]) > 40)
    return crops, bodies


def rough_view(
    rng: np.random.Generator, picture: np.ndarray, box: np.ndarray, angles: np.ndarray, trust: np.ndarray
) -> tuple[np.ndarray, Sample]:
    """The crop that a roughly right head box gives."""
    unit, mirror, roughness = SIDE / SPAN, rng.choice([-1, 1]), rng.choice([1, 1, 1, 2.2])
    scale = unit / box[3] * np.exp(rng.normal(0, 0.07 * roughness + 0.03) + rng.normal(0, 0.03, 2)) * [mirror, 1]
    roll = rng.normal(0, 7)
    warp = placement(box[:2] + box[2:] / 2, SIDE / 2 + rng.normal(0, 0.07 * roughness * unit, 2), scale, roll)
    seen = moved_boxes(box[None], warp)[0]
    yaw, pitch = np.radians(angles * [mirror, 1])
    across = (np.sin(yaw) * np.cos(pitch) - 1j * np.sin(pitch)) * np.exp(1j * np.radians(roll))
    return warped(picture, warp, (SIDE, SIDE), border=cv2.BORDER_REPLICATE), {
        "angles": np.degrees([np.arctan2(across.real, np.cos(yaw) * np.cos(pitch)), -np.arcsin(across.imag)]),
        "trust": trust,
        "box": np.concatenate([(seen[:2] + seen[2:] / 2 - SIDE / 2) / unit, np.log(seen[2:] / unit)]),
        "present": np.ones(()),
    }


class HeadSamples:
    def __init__(self, data: Path, work: Path, *, held_out: bool) -> None:
        self._rendered = load_shards(work / ("heads" + "-held-out" * held_out))
        self._decoys = Decoys(data, work, held_out=held_out)
        self._empty = self._decoys.empty
        labels = json.loads((work / "heads.json").read_text())
        found = map_photos(partial(real_heads, labels), data, ALL_PEOPLE, held_out=held_out)
        self._real = [crop for crops, _ in found for crop in crops]
        self._bodies = [body for _, bodies in found for body in bodies]
        # Faces far outnumber profiles and backs among the photographs.
        chances = np.array(
            [(0.05 + trust[0]) * (1 + min(abs(angles[0]) / 40, 2.5)) for *_, angles, trust in self._real]
        )
        self._real_bounds = np.cumsum(chances / chances.sum())[:-1]

    def batch(self, rng: np.random.Generator, count: int) -> list[Sample]:
        return [self._sample(rng) for _ in range(count)]

    def _sample(self, rng: np.random.Generator) -> Sample:
        kind = rng.random()
        if kind < 0.14:
            image = self._no_head(rng)
            truth = {"angles": np.zeros(2), "trust": np.zeros(3), "box": np.zeros(4), "present": np.zeros(())}
        elif kind < 0.6:
            image, truth = rough_view(rng, *self._real[np.searchsorted(self._real_bounds, rng.random())])
        else:
            index = rng.integers(len(self._rendered["image"]))
            picture, box, angles = (self._rendered[name][index] for name in ("image", "head", "angles"))
            image, truth = rough_view(rng, picture, box, angles, np.ones(3))
            ground = patch(self._empty, rng, (SIDE, SIDE), 5)
            if rng.random() < 0.15:  # Someone else, behind.
                other = self._rendered["image"][rng.integers(len(self._rendered["image"]))]
                place = np.array([SIDE / 2 + rng.choice([-1, 1]) * rng.uniform(32, 55), rng.uniform(0, SIDE)])
                warp = placement(np.divide(other.shape[:2], 2), place, np.full(2, rng.uniform(0.8, 1.1)), 0)
                ground = over(warped(other, warp, (SIDE, SIDE)), ground)
            image = over(image, ground)
        if rng.random() < 0.15:
            hidden = np.zeros((SIDE, SIDE), np.uint8)
            centre = SIDE / 2 + 38 * np.exp(1j * rng.uniform(0, 2 * np.pi))
            cv2.ellipse(hidden, ((centre.real, centre.imag), tuple(rng.uniform(20, 62, 2)), rng.uniform(0, 180)), 1, -1)
            cv2.copyTo(patch(self._empty, rng, (SIDE, SIDE), 6), hidden, image)
        shrink = np.exp(rng.uniform(0, np.log(4.5 if kind > 0.6 else 3))) if rng.random() < 0.65 else 1
        return {"image": degraded(image, rng, shrink), "label_error": np.array(LABEL_ERROR_DEG * (kind < 0.6)), **truth}

    def _no_head(self, rng: np.random.Generator) -> np.ndarray:
        kind = rng.random()
        if kind < 0.5:
            return self._decoys.head(rng, SIDE, SPAN)
        if kind < 0.65:
            return self._collar(rng)
        return patch(self._bodies if kind < 0.85 else self._empty, rng, (SIDE, SIDE), 2.5)

    def _collar(self, rng: np.random.Generator) -> np.ndarray:
        """The top of a body whose head is above the picture."""
        body = self._bodies[rng.integers(len(self._bodies))]
        scale = SIDE / body.shape[1] * rng.uniform(0.9, 2.5) * np.array([rng.choice([-1, 1]), 1])
        top = np.array([rng.normal(0.5, 0.08) * body.shape[1], 0])
        warp = placement(top, np.array([SIDE / 2, rng.uniform(0, 0.45 * SIDE)]), scale, 0)
        return warped(body, warp, (SIDE, SIDE), border=cv2.BORDER_REPLICATE)
