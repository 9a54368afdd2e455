"""The training photographs: folders in COCO format under `train/` of the data folder."""

import json
import zlib
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from pycocotools import mask as rle

WITH_PEOPLE = ("coco", "voc2007", "ccp", "shenoy")
EMPTY = ("empty-voc2007", "empty-houses", "empty-coco")
ALL_PEOPLE, ALL_EMPTY = (*WITH_PEOPLE, "voc2012"), (*EMPTY, "empty-voc2012")  # `voc2012.py` adds these two.
HELD_OUT_ONE_IN = 25


@dataclass(frozen=True)
class Photo:
    """One photograph with its COCO image record and the annotations of its people."""

    folder: str
    path: Path
    info: dict[str, Any]
    people: list[dict[str, Any]]

    @property
    def key(self) -> str:
        return f"{self.folder}-{self.path.stem}"

    @property
    def held_out(self) -> bool:
        """Whether the photograph is kept out of training, for checking the result."""
        return zlib.crc32(self.key.encode()) % HELD_OUT_ONE_IN == 0

    def read(self) -> np.ndarray:
        image = cv2.imread(str(self.path))
        if image is None:
            raise ValueError(f"cannot read {self.path}")
        return image

    def mask(self, person: dict[str, Any]) -> np.ndarray | None:
        """The person's published mask, if there is one."""
        shape = person.get("segmentation")
        if not shape:
            return None
        if isinstance(shape, list):
            shape = rle.merge(rle.frPyObjects(shape, self.info["height"], self.info["width"]))
        elif isinstance(shape["counts"], list):
            shape = rle.frPyObjects(shape, *shape["size"])
        return np.asarray(rle.decode(shape), bool)


def load_folder(folder: Path) -> list[Photo]:
    """Every photograph of one COCO-format folder."""
    coco = json.loads((folder / "annotations.json").read_text())
    people = defaultdict(list)
    for annotation in coco["annotations"]:
        if annotation["category_id"] == 1:
            people[annotation["image_id"]].append(annotation)
    return [
        Photo(folder.name, folder / "images" / info["file_name"], info, people[info["id"]]) for info in coco["images"]
    ]


def load_photos(data: Path, folders: tuple[str, ...]) -> list[Photo]:
    return [photo for folder in folders for photo in load_folder(data / "train" / folder)]


def map_photos[T](work: Callable[[Photo], T], data: Path, folders: tuple[str, ...], *, held_out: bool) -> list[T]:
    """What `work` makes of each photograph on one side of the split, on several threads."""
    with ThreadPoolExecutor() as pool:
        return list(pool.map(work, [photo for photo in load_photos(data, folders) if photo.held_out == held_out]))
