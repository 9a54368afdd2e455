"""A mask for every boxed person: the published ones, and the shipped person net's within the other boxes.

Writes `masks/KEY.png`, with the person's place in the annotations (from 1) at each pixel, and `rough.json`, the keys of
the photographs that rest on the net's masks. Eyeline must be installed.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt
from tqdm import tqdm

from eyeline.pipeline.boxes import overlaps, twice, window
from eyeline.pipeline.nets import run_net
from eyeline.pipeline.sizes import resized

from ..photos import ALL_PEOPLE, Photo, load_photos

BODY_SIZE, NEGLIGIBLE_SHARE = 230, 0.01
VOC_PERSON, VOC_BORDER = (128, 128, 192), (192, 224, 224)


def corners(box: Any) -> np.ndarray:
    return np.array([*box[:2], box[0] + box[2], box[1] + box[3]], float)


def voc_masks(photo: Photo, voc: Path) -> dict[int, np.ndarray]:
    """VOC's outlines by person, with the unlabelled band around them shared out."""
    paths = [voc / f"Segmentation{kind}" / f"{photo.path.stem}.png" for kind in ("Class", "Object")]
    if photo.folder != "voc2012" or not paths[0].exists():
        return {}
    classes, objects = (np.asarray(cv2.imread(str(path))) for path in paths)
    nearest = tuple(distance_transform_edt((objects == VOC_BORDER).all(axis=2), None, False, True))
    numbers, people = objects[nearest] @ [1, 1 << 8, 1 << 16], (classes[nearest] == VOC_PERSON).all(axis=2)
    size, found = (photo.info["width"], photo.info["height"]), {}
    boxes = np.array([corners(person["bbox"]) for person in photo.people])
    for number in np.unique(numbers[people]):
        mask = cv2.resize((numbers == number).astype(np.float32), size, interpolation=cv2.INTER_AREA) > 0.5
        shared = overlaps(corners(cv2.boundingRect(mask.view(np.uint8)))[None], boxes)[0]
        if shared.max() > 0.5:
            found[int(shared.argmax())] = mask
    return found


def guess(photo: Photo, wanted: list[int], labels: np.ndarray) -> None:
    """Within a box, the net gets some benefit of the doubt. A pixel goes to the box that it points to best."""
    size = np.array(labels.shape[::-1])
    zoom = min(BODY_SIZE / max(max(photo.people[i]["bbox"][2:]) for i in wanted), 1.1)
    seen = resized(photo.read(), tuple(np.maximum(np.rint(size * zoom / 32), 2).astype(int) * 32))
    cells, odds = (output[0] for output in run_net("person", seen[None]))
    grid, odds, best = cells.shape[1:], cv2.resize(odds[0], labels.shape[::-1]), np.zeros(labels.shape, np.float32)
    points = twice(np.indices(grid)[::-1].reshape(2, -1).T + 0.5)
    pointed = (points + np.exp(cells[1:5].reshape(4, -1).T.clip(max=6)) * (-1, -1, 1, 1)) * twice(size / grid[::-1])
    for i in wanted:
        box = corners(photo.people[i]["bbox"])
        if odds[part := window(box, labels.shape)].size:
            claim = cv2.resize(overlaps(box[None], pointed).reshape(grid), labels.shape[::-1])[part] + 0.01
            own = (odds[part] > np.clip(np.quantile(odds[part], 0.6), -3, -0.4)) & (claim > best[part])
            labels[part][own], best[part][own] = i + 1, claim[own]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("voc", type=Path, help="the folder VOCdevkit/VOC2012")
    args = parser.parse_args()
    (args.work / "masks").mkdir(parents=True, exist_ok=True)
    rough = []
    for photo in tqdm(load_photos(args.data, ALL_PEOPLE), mininterval=10):
        labels = np.zeros((photo.info["height"], photo.info["width"]), np.uint8)
        masks = {i: photo.mask(person) for i, person in enumerate(photo.people) if not person.get("iscrowd")}
        masks |= voc_masks(photo, args.voc)
        if areas := {i: np.prod(photo.people[i]["bbox"][2:]) for i in masks if masks[i] is None}:
            guess(photo, list(areas), labels)
            if len(areas) == len(masks) or sum(areas.values()) >= NEGLIGIBLE_SHARE * labels.size:
                rough.append(photo.key)
        for i, mask in masks.items():
            if mask is not None:
                labels[mask] = i + 1
        cv2.imwrite(str(args.work / "masks" / f"{photo.key}.png"), labels)
    (args.work / "rough.json").write_text(json.dumps(rough))


if __name__ == "__main__":
    main()
