"""Find what the shipped person net takes for a person in the photographs of nobody, so that training can dwell on it.

Writes `decoys.json`: for each photograph's key, a body box, its score, and a head box or null for each such thing.
Eyeline must be installed.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from eyeline.pipeline.boxes import extent
from eyeline.pipeline.detect import View, detect

from ..photos import ALL_EMPTY, load_photos

PIXELS, LEAST_SCORE = 448 * 320, 0.08


def corner_and_size(box: np.ndarray) -> list[float]:
    return np.round([*box[:2], *extent(box)], 1).tolist()


def decoys(image: np.ndarray) -> list[dict[str, Any]]:
    size = np.array(image.shape[1::-1], float)
    width, height = (np.rint(size * np.sqrt(PIXELS / size.prod()) / 32) * 32).astype(int)
    return [
        {"body": corner_and_size(d.box), "score": d.score, "head": None if d.head is None else corner_and_size(d.head)}
        for d in detect(image, np.ones(2), View(np.array([0, 0, *size]), (width, height))).detections
        if d.score > LEAST_SCORE
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    args = parser.parse_args()
    result = {photo.key: decoys(photo.read()) for photo in tqdm(load_photos(args.data, ALL_EMPTY), mininterval=10)}
    (args.work / "decoys.json").write_text(json.dumps(result))


if __name__ == "__main__":
    main()
