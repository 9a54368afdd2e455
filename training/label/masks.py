"""Replace rough masks by SAM 2.1's answers to the boxes, in as many photographs as there is time for.

It runs after `own_masks`, and rewrites `masks/KEY.png` and `rough.json`.
"""

import argparse
import json
import zlib
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from tqdm import tqdm
from transformers import Sam2Config, Sam2Model

from ..photos import ALL_PEOPLE, Photo, load_photos

TEACHER = "facebook/sam2.1-hiera-tiny"
SIDE = 448  # No photograph is much larger, and the teacher's attention windows tile this size exactly.
SEAM = 7
MEAN, DEVIATION = np.array([123.7, 116.3, 103.5], np.float32), np.array([58.4, 57.1, 57.4], np.float32)


def load_teacher() -> Any:
    config: Any = Sam2Config.from_pretrained(TEACHER)
    config.vision_config.backbone_feature_sizes = [[SIDE // stride] * 2 for stride in (4, 8, 16)]
    config.prompt_encoder_config.image_size = SIDE
    return Sam2Model.from_pretrained(TEACHER, config=config).eval()


def teacher_logits(teacher: Any, image: np.ndarray, boxes: np.ndarray) -> list[np.ndarray]:
    """Log-odds of each box's object at the image's size, strongly negative outside the box."""
    height, width = image.shape[:2]
    pixels = (cv2.resize(image, (SIDE, SIDE))[..., ::-1] - MEAN) / DEVIATION
    corners = np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])
    with torch.inference_mode(), torch.autocast("cpu"):
        answer = teacher(
            pixel_values=torch.from_numpy(pixels).permute(2, 0, 1)[None],
            input_boxes=torch.tensor(corners * SIDE / [width, height, width, height], dtype=torch.float32)[None],
            multimask_output=False,
        )
    result = []
    for small, (x0, y0, x1, y1) in zip(answer.pred_masks[0, :, 0].float().numpy(), corners, strict=True):
        window = np.s_[max(int(y0), 0) : int(y1) + 1, max(int(x0), 0) : int(x1) + 1]
        logits = np.full((height, width), -20, np.float32)
        logits[window] = cv2.resize(small, (width, height), interpolation=cv2.INTER_CUBIC)[window]
        result.append(logits)
    return result


def owners(teacher: Any, photo: Photo) -> np.ndarray:
    """Which person owns each pixel. Published masks win; among the teacher's, the smaller person does."""
    labels = np.zeros((photo.info["height"], photo.info["width"]), np.uint8)
    masks = {i: photo.mask(person) for i, person in enumerate(photo.people) if not person.get("iscrowd")}
    missing = sorted((i for i in masks if masks[i] is None), key=lambda i: -np.prod(photo.people[i]["bbox"][2:]))
    if missing:
        boxes = np.array([photo.people[i]["bbox"] for i in missing])
        for i, logits in zip(missing, teacher_logits(teacher, photo.read(), boxes), strict=True):
            labels[logits > 0] = i + 1
    for i, mask in masks.items():
        if mask is not None:
            labels[mask] = i + 1
    return labels


def mended(labels: np.ndarray, rough: np.ndarray) -> np.ndarray:
    """The teacher leaves specks, and seams between people. The rough masks fill those."""
    closed = cv2.morphologyEx((labels > 0).view(np.uint8), cv2.MORPH_CLOSE, np.ones((SEAM, SEAM), np.uint8))
    return np.where(labels > 0, labels, rough * closed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("count", type=int)
    args = parser.parse_args()
    teacher, rough = load_teacher(), set(json.loads((args.work / "rough.json").read_text()))
    photos = [photo for photo in load_photos(args.data, ALL_PEOPLE) if photo.key in rough]
    for photo in tqdm(sorted(photos, key=lambda photo: zlib.crc32(photo.key.encode()))[: args.count], mininterval=10):
        path = str(args.work / "masks" / f"{photo.key}.png")
        cv2.imwrite(path, mended(owners(teacher, photo), np.asarray(cv2.imread(path, cv2.IMREAD_GRAYSCALE))))
        rough.remove(photo.key)
        (args.work / "rough.json").write_text(json.dumps(sorted(rough)))


if __name__ == "__main__":
    main()
