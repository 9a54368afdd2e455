"""Labelled pictures for the person net, and what it should answer to them."""

import json
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from ..photos import ALL_PEOPLE, Photo, map_photos
from ..render.datasets import Sample, load_shards

CELL = 8
UNCOUNTED, UNKNOWN = 254, 255


@dataclass(frozen=True)
class Shot:
    """`owners` has a person's number from 1, 0 for nobody, `UNCOUNTED` for people without a box, or `UNKNOWN`.

    A row of `heads` is NaN where the head is unknown, and 0 where it is out of view.
    """

    image: np.ndarray
    owners: np.ndarray
    bodies: np.ndarray
    heads: np.ndarray
    rough: bool = False
    """Whether the masks are the person net's own."""


def window(box: np.ndarray) -> tuple[slice, slice]:
    x0, y0, x1, y1 = np.maximum(np.concatenate([box[:2], box[:2] + box[2:] + 1]), 0).astype(int)
    return slice(y0, y1), slice(x0, x1)


def photo_shots(data: Path, work: Path, *, held_out: bool) -> list[Shot]:
    """Beside rough masks, everyday scenes with better ones come several times."""
    labels = json.loads((work / "heads.json").read_text())
    rough = {key for path in work.glob("rough.json") for key in json.loads(path.read_text())}

    def shots(photo: Photo) -> list[Shot]:
        owners = np.asarray(cv2.imread(str(work / "masks" / f"{photo.key}.png"), cv2.IMREAD_GRAYSCALE))
        bodies = np.array([person["bbox"] for person in photo.people], float).reshape(-1, 4)
        heads = np.array(
            [[np.nan] * 4 if head is None else head["box"] or [0] * 4 for head in labels[photo.key]], float
        )
        for number, (person, box) in enumerate(zip(photo.people, bodies, strict=True), 1):
            inside = owners[window(box)]
            if person.get("iscrowd") or np.count_nonzero(inside == number) < 0.12 * inside.size:
                inside[(inside == 0) | (inside == number)] = UNKNOWN
        if photo.folder in ("ccp", "shenoy") or photo.info.get("may_have_unlabelled_crowd"):
            reach = 21 if photo.folder in ("ccp", "shenoy") else 5
            owners[cv2.dilate(owners, np.ones((reach, reach), np.uint8)) == 0] = UNKNOWN
        if photo.folder == "shenoy":
            owners[owners == 1] = UNCOUNTED
        repeats = 3 if rough and photo.key not in rough and photo.folder not in ("ccp", "shenoy") else 1
        return [Shot(photo.read(), owners, bodies, heads, photo.key in rough)] * repeats * (len(bodies) > 0)

    return [shot for some in map_photos(shots, data, ALL_PEOPLE, held_out=held_out) for shot in some]


def room_shots(work: Path) -> list[Shot]:
    """A body's box spans what other people hide of it, but ends at furniture, as in the photographs."""
    rooms, shots = load_shards(work / "rooms"), []
    for image, owners, bodies, heads in zip(
        *(rooms[name] for name in ("image", "owners", "body", "head")), strict=True
    ):
        for number, box in enumerate(bodies, 1):
            inside = owners[window(box)]
            if ((inside != 0) & (inside != number)).sum() < 0.12 * inside.size:
                box[:] = cv2.boundingRect((owners == number).view(np.uint8))
        if bodies[:, 3].max() > 0:
            shots.append(Shot(image, owners, bodies, heads))
    return shots


def targets(shot: Shot) -> Sample:
    """The maps that `person_loss` takes."""
    height, width = shot.owners.shape
    grid, half = (width // CELL, height // CELL), (width // 2, height // 2)
    y, x = np.mgrid[: grid[1], : grid[0]].astype(np.float32) + 0.5

    def share(pixels: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        return cv2.resize(pixels.view(np.uint8) * np.uint8(255), size, interpolation=cv2.INTER_AREA) / np.float32(255)

    coarse, known = shot.owners[::2, ::2].copy(), shot.owners != UNKNOWN
    body, head, most, sides_weight = np.zeros((4, *x.shape), np.float32)
    sides, head_box = np.ones((2, 4, *x.shape), np.float32)
    body_weight = (share(coarse >= UNCOUNTED, grid) < 0.3).astype(np.float32)
    head_weight, emphasis = body_weight.copy(), np.ones(256, np.float32)
    emphasis[UNKNOWN] = 0
    for number, (box, skull) in enumerate(zip(shot.bodies / CELL, shot.heads / CELL, strict=True), 1):
        own = coarse == number
        if not own.any():
            continue
        cover = share(own, grid)
        area, mine = cover.sum(), cover >= min(0.4, cover.max())
        left, top = np.maximum(box[:2], 0)
        right, bottom = np.minimum(box[:2] + box[2:], grid)
        if area < 0.5 or area < 0.12 * (right - left) * (bottom - top) or bottom - top < 1.6:
            body_weight[mine] = head_weight[mine] = 0
            continue
        dx, dy = x - (cover * x).sum() / area, y - (cover * y).sum() / area
        distance = dx**2 / ((cover * dx**2).sum() / area + 0.2) + dy**2 / ((cover * dy**2).sum() / area + 0.2)
        peak = np.minimum(1.2 * np.exp((distance[mine].min() - distance[mine]) * 0.9), 1)
        central = np.zeros_like(body)
        central[mine] = peak
        mine &= cover > most
        most[mine], body[mine] = cover[mine], central[mine]
        body_weight[mine] = np.clip((30 / area) ** 0.6, 0.25, 2.5)
        sides[:, mine] = np.array([x[mine] - left, y[mine] - top, right - x[mine], bottom - y[mine]])
        sides_weight[mine] = (0.2 + central[mine]) / area**0.7
        emphasis[number] = np.clip((40 / area) ** 0.3, 1, 2)
        if np.isnan(skull[0]):
            head_weight[(cover > 0) & (y < box[1] + max(0.4 * box[3], 0.9 * box[2]))] = 0
        elif skull[3] > 0:
            seen = coarse[window(skull * CELL / 2)]
            visible = (seen == number).sum() / (skull[2] * skull[3] * (CELL / 2) ** 2)
            dx, dy = skull[0] + skull[2] / 2 - x, skull[1] + skull[3] / 2 - y
            distance = (dx**2 + dy**2) / (2 * max(skull[3] / 6, 0.5) ** 2)
            heat = np.exp(distance.min() - distance)
            near = (heat > head) & (heat > 0.03)
            if visible > 0.3:
                head[near], head_weight[near] = heat[near], np.clip(4 / skull[3], 0.3, 1)
                head_box[:2, near], head_box[2:, near] = (dx[near], dy[near]), np.log(skull[2:, None])
            elif visible > 0.08:
                head_weight[near] = 0
    person = share((shot.owners > 0) & known, half)
    edge = cv2.blur(person, (7, 7))
    return {
        "image": shot.image,
        "person": person,
        "person_weight": cv2.LUT(coarse, emphasis) * (1 + 4 * edge * (1 - edge)),
        "body": body,
        "body_weight": body_weight,
        "sides": sides,
        "sides_weight": sides_weight,
        "head": head,
        "head_box": head_box,
        "head_weight": head_weight,
    }
