"""Batches for the head net: rendered heads on real backgrounds, real heads with model-made labels, and no head."""

import json
from pathlib import Path

import cv2
import numpy as np

from ..photos import EMPTY, WITH_PEOPLE, load_photos
from ..render.datasets import Sample, load_shards
from .augment import degraded, moved_boxes, over, patch, placement, recoloured, warped
from .head import SIDE, SPAN

BATCH, KEPT_SIDE, KEPT_HEAD, SMALLEST_HEAD = 96, 128, 52, 11


class HeadSamples:
    def __init__(self, data: Path, work: Path, *, held_out: bool) -> None:
        self._rendered = load_shards(work / ("heads" + "-held-out" * held_out))
        self._empty = [photo.read() for photo in load_photos(data, EMPTY) if photo.held_out == held_out]
        self._real: list[tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]] = []
        self._bodies: list[np.ndarray] = []
        labels = json.loads((work / "heads.json").read_text())
        for photo in load_photos(data, WITH_PEOPLE):
            heads = [head for head in labels[photo.key] if head and head["box"] and head["box"][3] >= SMALLEST_HEAD]
            if photo.held_out != held_out or not heads:
                continue
            image = photo.read()
            for head in heads:
                box = np.array([head["box"]])
                warp = placement(box[0, :2] + box[0, 2:] / 2, np.full(2, KEPT_SIDE / 2), KEPT_HEAD / box[0, [3, 3]], 0)
                crop = warped(image, warp, (KEPT_SIDE, KEPT_SIDE), border=cv2.BORDER_REPLICATE)
                trust = np.array([*head["trust"], 0.2 + 0.4 * head["trust"][0]])
                self._real.append((crop, moved_boxes(box, warp)[0], np.array([head["yaw"], head["pitch"]]), trust))
            if len(photo.people) == 1 and photo.folder != "shenoy":
                x, y, w, h = np.maximum(photo.people[0]["bbox"], 0).astype(int)
                body = image[max(int(sum(heads[0]["box"][1::2])), 0) : y + h, x : x + w]
                self._bodies += [body.copy()] * (min(body.shape[:2]) > 40)
        # Faces far outnumber profiles and backs among the photographs.
        chances = np.array(
            [(0.15 + trust[0]) * (1 + min(abs(angles[0]) / 40, 2.5)) for *_, angles, trust in self._real]
        )
        self._real_bounds = np.cumsum(chances / chances.sum())[:-1]

    def batch(self, rng: np.random.Generator) -> list[Sample]:
        return [self._sample(rng) for _ in range(BATCH)]

    def _sample(self, rng: np.random.Generator) -> Sample:
        kind = rng.random()
        if kind < 0.07:
            image = patch(self._bodies if kind < 0.03 else self._empty, rng, (SIDE, SIDE), 2.5)
            truth = {"angles": np.zeros(2), "trust": np.zeros(3), "box": np.zeros(4), "present": np.zeros(())}
        elif kind < 0.37:
            image, truth = self._view(rng, *self._real[np.searchsorted(self._real_bounds, rng.random())])
        else:
            index = rng.integers(len(self._rendered["image"]))
            picture, box, angles = (self._rendered[name][index] for name in ("image", "head", "angles"))
            image, truth = self._view(rng, picture, box, angles, np.ones(3))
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
        shrink = np.exp(rng.uniform(0, np.log(4.5 if kind > 0.37 else 3))) if rng.random() < 0.65 else 1
        return {"image": degraded(recoloured(image, rng), rng, shrink), **truth}

    @staticmethod
    def _view(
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
