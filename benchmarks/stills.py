"""Accuracy on photographs."""

import csv
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from pycocotools import mask as coco

from eyeline.capture import Frame, read_image
from eyeline.pipeline import Pipeline, Scene, head_orientation

from .measures import angle_error, mask_iou, matches, with_interval

MASK_SETS = ("ccp-fullbody", "coco-upperbody", "voc2007-masks")


def photographs(folder: Path) -> Iterator[tuple[np.ndarray, list[dict[str, Any]]]]:
    labels = json.loads((folder / "annotations.json").read_bytes())
    for photo in labels["images"]:
        image = read_image(folder / "images" / Path(photo["file_name"]).name)
        yield image, [a for a in labels["annotations"] if a["image_id"] == photo["id"]]


def scenes(folder: Path) -> Iterator[tuple[Scene, list[dict[str, Any]]]]:
    return ((Pipeline().process(Frame.from_image(image)), people) for image, people in photographs(folder))


def decoded(outline: Any, height: int, width: int) -> np.ndarray:
    if isinstance(outline, list):
        outline = coco.merge(coco.frPyObjects(outline, height, width))
    elif isinstance(outline["counts"], list):
        outline = coco.frPyObjects(outline, height, width)
    return coco.decode(outline) > 0


def true_mask(people: list[dict[str, Any]], image: np.ndarray) -> np.ndarray:
    return np.logical_or.reduce([decoded(person["segmentation"], *image.shape[:2]) for person in people])


def mask_score(name: str, scene: Scene, people: list[dict[str, Any]]) -> float:
    mask, true = scene.mask, true_mask(people, scene.image)
    # Passers-by are not labelled in the first set.
    found = [mask == person.id for person in scene.people] if name == MASK_SETS[0] else [mask > 0]
    return max((mask_iou(each, true) for each in found), default=0)


def masks(data: Path) -> None:
    for name in MASK_SETS:
        scores = [mask_score(name, *pair) for pair in scenes(data / "eval/stills" / name)]
        print(f"mask IoU, {name}: {with_interval(scores, 3)}")


def heads(data: Path) -> None:
    hits = total = 0
    for scene, people in scenes(data / "eval/stills/voc2007-heads"):
        found = [person.head_box for person in scene.people if person.head_box]
        hits += len(matches(found, (person["head_bbox"] for person in people), 0.3))
        total += len(found) + len(people)
    print(f"head F1, voc2007-heads: {2 * hits / total:.3f}")


def yaw(data: Path) -> None:
    for name in ("afw", "pointing04"):
        folder, errors = data / "eval/heads" / name, []
        for row in csv.DictReader((folder / "labels.csv").read_text().splitlines()):
            box = [float(row[f"head_{part}"]) for part in "xywh"]
            errors.append(
                angle_error(head_orientation(read_image(folder / row["file"]), [box])[0, 0], float(row["yaw"]))
            )
        print(f"yaw error, {name}: {with_interval(errors, 1)} degrees")
