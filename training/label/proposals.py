"""Propose a head box for each boxed person, with the nets that Eyeline ships.

Writes `proposals.json`: for each photograph's key, a box or null for each person. Eyeline must be installed.
"""

import argparse
import json
from pathlib import Path

import numpy as np
from tqdm import tqdm

from eyeline.pipeline.boxes import extent, overlaps, twice
from eyeline.pipeline.detect import View, detect
from eyeline.pipeline.orientation import read

from ..photos import ALL_PEOPLE, load_photos

SMALLEST_BODY, BODY_SIZE, LEAST_SCORE = 32, 170, 0.2


def proposal(image: np.ndarray, box: list[float]) -> list[float] | None:
    body, size = np.array([*box[:2], box[0] + box[2], box[1] + box[3]]), max(box[2:])
    if size < SMALLEST_BODY:
        return None
    region = (body + 0.15 * size * np.array([-1, -1, 1, 1])).clip(0, twice(np.array(image.shape[1::-1])))
    width, height = np.maximum(np.rint(extent(region) * min(BODY_SIZE / size, 2.5) / 32), 2).astype(int) * 32
    found = detect(image, np.ones(2), View(region, (width, height))).detections
    shared = overlaps(body[None], np.array([each.box for each in found]).reshape(-1, 4))[0]
    if shared.max(initial=0) < 0.45 or (best := found[shared.argmax()]).head is None or best.head_score < LEAST_SCORE:
        return None
    better = (read(image, best.head[None], np.zeros(1, bool))[0].box + best.head) / 2
    return np.round([*better[:2], *extent(better)], 1).tolist()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    args = parser.parse_args()
    result = {}
    for photo in tqdm(load_photos(args.data, ALL_PEOPLE), mininterval=10):
        image = photo.read()
        result[photo.key] = [
            person.get("head_bbox") or (None if person.get("iscrowd") else proposal(image, person["bbox"]))
            for person in photo.people
        ]
    (args.work / "proposals.json").write_text(json.dumps(result))


if __name__ == "__main__":
    main()
