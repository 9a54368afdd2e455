"""Batches for the person net: photographs, rendered rooms, and real and rendered people pasted onto photographs."""

from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from ..render.datasets import Sample, load_shards
from .augment import degraded, moved_boxes, over, patch, placement, warped
from .decoys import Decoys
from .shots import UNCOUNTED, Shot, photo_shots, room_shots, targets, window

SIZES = ((256, 256), (288, 224), (192, 320), (256, 192))


@dataclass(frozen=True)
class Cutout:
    """A whole person in premultiplied BGRA."""

    image: np.ndarray
    head: np.ndarray


def cutouts(shot: Shot) -> list[Cutout]:
    """The people of a photograph who are large, upright, whole and clear of others."""
    found = []
    for number, (box, head) in enumerate(zip(shot.bodies, shot.heads, strict=True), 1):
        if box[3] <= max(90, 1.5 * box[2]):
            continue
        inside = shot.owners[window(box)]
        own = inside == number
        whole = box[:2].min() > 2 and (box[:2] + box[2:] < np.subtract(shot.owners.shape[::-1], 2)).all()
        alone = ((inside != 0) & (inside <= len(shot.bodies)) & ~own).sum() < 0.03 * inside.size
        if whole and alone and own.mean() > 0.35:
            alpha = cv2.blur(own.astype(np.float32), (2, 2))[..., None]
            image = (cv2.cvtColor(shot.image[window(box)], cv2.COLOR_BGR2BGRA) * alpha).astype(np.uint8)
            found.append(Cutout(image, head - [*box[:2].astype(int), 0, 0]))
    return found


class PersonSamples:
    def __init__(self, data: Path, work: Path, *, held_out: bool) -> None:
        self._photos = photo_shots(data, work, held_out=held_out)
        self._decoys = Decoys(data, work, held_out=held_out)
        self._empty, self._held_out = self._decoys.empty, held_out
        if not held_out:
            self._rooms, sprites = room_shots(work), load_shards(work / "sprites")
            self._rendered = [Cutout(*pair) for pair in zip(sprites["image"], sprites["head"], strict=True)]
            self._real = [cutout for shot in self._photos if not shot.rough for cutout in cutouts(shot)]

    def batch(self, rng: np.random.Generator, count: int) -> list[Sample]:
        size = SIZES[rng.integers(len(SIZES))]
        return [targets(self._shot(rng, size)) for _ in range(count)]

    def _shot(self, rng: np.random.Generator, size: tuple[int, int]) -> Shot:
        ground, kind = patch(self._empty, rng, size, 1.8), rng.random()
        if self._held_out:
            return self._framed(rng, self._photos, ground)
        if kind < 0.62:
            shot = self._framed(rng, self._photos if kind < 0.56 else self._rooms, ground)
            shot = self._crowded(rng, shot, int(rng.integers(1, 4))) if rng.random() < 0.2 else shot
        elif kind < 0.78:
            shot = self._tiled(rng, ground)
        else:
            ground = self._decoys.body(rng, size) if rng.random() < 0.7 else ground
            nobody = Shot(ground, np.zeros(size[::-1], np.uint8), np.zeros((0, 4)), np.zeros((0, 4)))
            shot = self._crowded(rng, nobody, int(rng.integers(-5, 8).clip(0)))
        shrink = rng.uniform(1, 2.2) if rng.random() < 0.25 else 1
        return replace(shot, image=degraded(shot.image, rng, shrink))

    def _tiled(self, rng: np.random.Generator, ground: np.ndarray) -> Shot:
        """Three small views and a corner with a decoy."""
        height, width = ground.shape[:2]
        x, y = (rng.uniform(0.3, 0.7, 2) * (width, height)).astype(int)
        tiles = [(0, 0, x, y), (x, 0, width, y), (0, y, x, height), (x, y, width, height)]
        owners, bodies, heads = np.zeros((height, width), np.uint8), np.zeros((0, 4)), np.zeros((0, 4))
        (left, top, right, bottom), *others = rng.permutation(tiles).tolist()
        ground[top:bottom, left:right] = self._decoys.body(rng, (right - left, bottom - top))
        for left, top, right, bottom in others:
            part = np.s_[top:bottom, left:right]
            shot = self._framed(rng, self._photos, ground[part].copy())
            counted = (shot.owners > 0) & (shot.owners < UNCOUNTED)
            ground[part], owners[part] = shot.image, shot.owners + counted * len(bodies)
            corners = shot.bodies[:, :2], shot.bodies[:, :2] + shot.bodies[:, 2:]
            low, high = np.clip(corners, 0, (right - left, bottom - top))
            bodies = np.vstack([bodies, np.hstack([low + (left, top), high - low])])
            heads = np.vstack([heads, shot.heads + (left, top, 0, 0)])
        return Shot(ground, owners, bodies, heads)

    @staticmethod
    def _framed(rng: np.random.Generator, shots: list[Shot], ground: np.ndarray) -> Shot:
        """A random view of a random shot, near one of its people."""
        shot, size = shots[rng.integers(len(shots))], (ground.shape[1], ground.shape[0])
        box = shot.bodies[rng.choice(len(shot.bodies), p=shot.bodies[:, 3] / shot.bodies[:, 3].sum())]
        extent = np.array(shot.owners.shape[::-1])
        zoom = np.sqrt(np.prod(size / extent)) * np.exp(rng.normal(0.05, 0.38))
        zoom = max(zoom, min(rng.uniform(20, 70) / box[3], 2))
        if rng.random() < 0.3:  # A close look, as the pipeline takes.
            zoom = min((size / box[2:].clip(min=1)).min() * rng.uniform(0.55, 1.05), 2.5)
        scale = zoom * np.exp(rng.normal(0, 0.06, 2))
        margin = np.minimum(size / scale, extent) / 2
        centre = np.clip(box[:2] + box[2:] * [0.5, 0.4] + rng.normal(0, 0.3, 2) * margin, margin, extent - margin)
        if rng.random() < 0.05:  # The picture's top cuts the head off.
            centre[1] = box[1] + rng.uniform(0.12, 0.4) * box[3] + size[1] / scale[1] / 2
        slack = np.maximum(size - extent * scale, 0) / 2
        place = np.divide(size, 2) + slack * rng.choice([-1, 1], 2)
        turn = rng.normal(0, rng.choice([0, 8, 30], p=[0.68, 0.28, 0.04]))
        warp = placement(centre, place, scale * [rng.choice([-1, 1]), 1], turn)
        cv2.copyTo(warped(shot.image, warp, size), warped(np.ones_like(shot.owners), warp, size, labels=True), ground)
        owners = warped(shot.owners, warp, size, labels=True)
        return Shot(ground, owners, moved_boxes(shot.bodies, warp), moved_boxes(shot.heads, warp))

    def _crowded(self, rng: np.random.Generator, shot: Shot, count: int) -> Shot:
        """Paste people in, far ones first. Some pasted shapes are no people, so that a seam is no clue."""
        size = np.array(shot.owners.shape[::-1])
        typical = np.exp(rng.triangular(*np.log([24, 60, 170] if len(shot.bodies) else [24, 90, 420])))
        place, bodies, heads = rng.uniform(0.2, 0.8, 2) * size, [shot.bodies], [shot.heads]
        for height in np.sort(typical * np.exp(rng.normal(0, 0.2, count))):
            source = self._real if rng.random() < 0.55 else self._rendered
            cutout, decoy = source[rng.integers(len(source))], rng.random() < 0.15
            beside = place + rng.normal(0, [0.3, 0.1]) * height
            place = beside if rng.random() < 0.45 else rng.uniform(0.05, 0.95, 2) * size
            scale = height / len(cutout.image) * np.array([rng.choice([-1, 1]) * rng.uniform(0.9, 1.2), 1])
            turn = rng.uniform(70, 290) if decoy else rng.normal(0, rng.choice([3, 15, 45], p=[0.65, 0.25, 0.1]))
            warp = placement(np.divide(cutout.image.shape[1::-1], 2), place, scale, turn)
            x, y, w, h = cv2.boundingRect(warped(cutout.image[..., 3], warp, tuple(size), labels=True))
            if min(w, h) < 3:
                continue
            front = warped(cutout.image, warp - [[0, 0, x], [0, 0, y]], (w, h))
            if decoy:
                front[..., :3] = patch(self._empty, rng, (w, h), 3) * (front[..., 3:] / np.float32(255))
            else:
                bodies.append(np.array([[x, y, w, h]]))
                heads.append(moved_boxes(cutout.head[None], warp))
                self._cast_shadow(rng, shot.image, x + w / 2, y + h, height)
            part = np.s_[y : y + h, x : x + w]
            shot.image[part] = over(front, shot.image[part])
            shot.owners[part][front[..., 3] > 127] = 0 if decoy else sum(map(len, bodies))
        return replace(shot, bodies=np.vstack(bodies), heads=np.vstack(heads))

    @staticmethod
    def _cast_shadow(rng: np.random.Generator, image: np.ndarray, x: float, y: float, height: float) -> None:
        if rng.random() < 0.3:
            light = np.full_like(image, 255)
            shape = (x + rng.normal(0, 0.15) * height, y), (rng.uniform(0.3, 0.8) * height, 0.12 * height)
            cv2.ellipse(light, (*shape, rng.normal(0, 12)), [rng.uniform(90, 210)] * 3, -1)
            cv2.multiply(image, cv2.blur(light, (5, 5)), image, 1 / 255)
