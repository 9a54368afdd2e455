"""Add PASCAL VOC 2012 to the training photographs, in COCO format: `voc2012` with people and `empty-voc2012` without.

The original boxes only the acting people in a third of its pictures, so this needs Solaborate's relabelled copy, which
the model card names. The photographs that came from VOC 2007 are left out, since the benchmarks score on those.
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import cv2
from tqdm import tqdm

LONG_SIDE, QUALITY = 416, 60
EMPTY_ONE_IN = 2  # Pictures of nobody outnumber the others, and teach less.


def box_of(node: ElementTree.Element, scale: float) -> list[float]:
    """VOC counts pixels from 1 and includes both ends."""
    left, top, right, bottom = (float(node.findtext(f"bndbox/{side}", "")) for side in ("xmin", "ymin", "xmax", "ymax"))
    return [round(value * scale, 1) for value in (left - 1, top - 1, right - left + 1, bottom - top + 1)]


def person_of(node: ElementTree.Element, scale: float) -> dict[str, Any]:
    person = {"category_id": 1, "bbox": box_of(node, scale), "pose": node.findtext("pose")}
    head = node.find("part[name='head']")
    return person if head is None else person | {"head_bbox": box_of(head, scale)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("voc", type=Path, help="the folder VOCdevkit/VOC2012")
    args = parser.parse_args()
    complete = set((args.voc / "ImageSets/Main/trainval.txt").read_text().split())
    folders: dict[Path, dict[str, list[Any]]] = defaultdict(lambda: {"images": [], "annotations": []})
    paths = [path for path in sorted((args.voc / "Annotations").glob("*.xml")) if not path.stem.startswith("2007")]
    for number, path in enumerate(tqdm(paths, mininterval=10)):
        people = ElementTree.parse(path).findall("object[name='person']")
        if not people and (path.stem not in complete or number % EMPTY_ONE_IN):
            continue
        name = "voc2012" if people else "empty-voc2012"
        folder, file_name = args.data / "train" / name, f"{path.stem}.webp"
        (folder / "images").mkdir(parents=True, exist_ok=True)
        image: Any = cv2.imread(str(args.voc / "JPEGImages" / f"{path.stem}.jpg"))
        scale = min(LONG_SIDE / max(image.shape), 1)
        image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        cv2.imwrite(str(folder / "images" / file_name), image, [cv2.IMWRITE_WEBP_QUALITY, QUALITY])
        height, width = image.shape[:2]
        folders[folder]["images"].append({"id": number, "file_name": file_name, "width": width, "height": height})
        folders[folder]["annotations"] += [person_of(node, scale) | {"image_id": number} for node in people]
    for folder, coco in folders.items():
        (folder / "annotations.json").write_text(json.dumps(coco))


if __name__ == "__main__":
    main()
