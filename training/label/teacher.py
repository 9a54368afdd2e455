"""Give real heads a direction all round: landmarks fail beyond a half turn, and the head net errs on real backs.

The teacher learns from rendered heads alone, on frozen features of DINOv2 (Oquab et al., 2023), which carry over to
photographs well. Its answer, the shipped net's and that of `fitted.json` are added as vectors, each as long as it is
sure. Writes `heads.json`, in the same form as that file. Eyeline must be installed.
"""

import argparse
import cmath
import json
import math
from collections.abc import Iterable, Iterator
from itertools import batched
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel

from eyeline.pipeline.orientation import Reading, read_twice, wrapped

from ..nets.augment import degraded, over, patch, placement, warped
from ..nets.backbone import DEVIATION_BGR, MEAN_BGR
from ..nets.head import SIDE, SPAN
from ..nets.head_samples import rough_view
from ..photos import ALL_PEOPLE, EMPTY, Photo, load_photos, map_photos
from ..render.datasets import load_shards

WEIGHTS, PATCH, GRID, WIDTH = "facebook/dinov2-small", 14, 8, 384
RENDERED, STEPS = 12_000, 3000
SMALLEST_HEAD, LEAST_PRESENCE, SURE_DEG = 16, 0.15, 8.0
FRONTAL_DEG, AGREEING_DEG = 25, 15  # Where landmarks and the net say both, the teacher is not asked.

type Head = dict[str, Any]


@torch.no_grad()
def features(crops: Iterable[np.ndarray]) -> Tensor:
    """A token for each cell of a grid over each BGR crop."""
    model, found = AutoModel.from_pretrained(WEIGHTS, dtype=torch.bfloat16), []
    for part in batched(crops, 16, strict=False):
        batch = (torch.from_numpy(np.array(part)) - torch.tensor(MEAN_BGR)) / torch.tensor(DEVIATION_BGR)
        batch = functional.interpolate(batch.flip(3).permute(0, 3, 1, 2), PATCH * GRID, mode="bilinear")
        found.append(model(batch.bfloat16()).last_hidden_state[:, 1:])
    return torch.cat(found)


def fitted(tokens: Tensor, angles: Tensor) -> nn.Module:
    """A small net from tokens to the cosine and sine of yaw, and pitch in radians."""
    net = nn.Sequential(
        *(nn.Dropout(0.2), nn.Linear(WIDTH, 48), nn.GELU(), nn.Flatten()),
        *(nn.Dropout(0.2), nn.Linear(48 * GRID**2, 256), nn.GELU(), nn.Linear(256, 3)),
    )
    yaw, pitch = angles.deg2rad().T
    wanted = torch.stack([yaw.cos(), yaw.sin(), pitch], dim=1)
    optimiser = torch.optim.AdamW(net.parameters(), fused=True, weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 1.5e-3, STEPS)
    for _ in range(STEPS):
        chosen = torch.randint(len(tokens), (64,))
        optimiser.zero_grad()
        with torch.autocast("cpu"):
            (net(tokens[chosen]) - wanted[chosen]).norm(dim=1).mean().backward()
        optimiser.step()
        schedule.step()
    return net.eval().bfloat16()


def lessons(data: Path, work: Path) -> tuple[Tensor, Tensor]:
    """The features and angles of rendered heads on real backgrounds."""
    rng, rendered = np.random.default_rng(0), load_shards(work / "heads")
    grounds, crops, angles = map_photos(Photo.read, data, EMPTY, held_out=False), [], []
    for index in rng.permutation(len(rendered["image"]))[:RENDERED]:
        picture, box, turn = (rendered[name][index] for name in ("image", "head", "angles"))
        image, truth = rough_view(rng, picture, box, turn, np.ones(3))
        image = over(image, patch(grounds, rng, (SIDE, SIDE), 5))
        crops.append(degraded(image, rng, np.exp(rng.uniform(0, 1.1)) if rng.random() < 0.6 else 1))
        angles.append(truth["angles"])
    return features(crops), torch.tensor(np.array(angles)).float()


def doubtful(photo: Photo, heads: list[Head | None]) -> Iterator[tuple[Head, Reading, np.ndarray]]:
    """The heads to ask about, with the shipped net's reading and their crops. What is no head becomes unknown."""
    image = photo.read()
    for index, head in enumerate(heads):
        if not head or not head["box"] or head["box"][3] < SMALLEST_HEAD:
            continue
        corner, size = np.reshape(head["box"], (2, 2))
        (reading,) = read_twice(image, np.array([[*corner, *corner + size]]))
        plain = abs(reading.yaw) < FRONTAL_DEG and abs(reading.yaw - head["yaw"]) < AGREEING_DEG
        if reading.presence < LEAST_PRESENCE and not head["published"]:
            heads[index] = None
        elif not (plain and head["trust"][0] > 0.5):
            warp = placement(corner + size / 2, np.full(2, SIDE / 2), SIDE / SPAN / size[[1, 1]], 0)
            yield head, reading, warped(image, warp, (SIDE, SIDE), border=cv2.BORDER_REPLICATE)


def settle(head: Head, reading: Reading, taught: list[float]) -> None:
    say = min(SURE_DEG / reading.uncertainty, 1)
    total = complex(*taught[:2]) + cmath.rect(say, math.radians(reading.yaw))
    if abs(wrapped(head["yaw"] - math.degrees(cmath.phase(total)))) < 2 * AGREEING_DEG:
        total += cmath.rect(head["trust"][0], math.radians(head["yaw"]))
    pitches = math.degrees(taught[2]), reading.pitch, head["pitch"]
    head["pitch"] = round(float(np.average(pitches, weights=(0.5, say, head["trust"][1]))), 1)
    head["yaw"], trust = round(math.degrees(cmath.phase(total)), 1), float(np.interp(abs(total), (0.4, 1.5), (0, 0.9)))
    head["trust"] = [trust, max(0.4 * trust, head["trust"][1])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    args = parser.parse_args()
    teacher, labels = fitted(*lessons(args.data, args.work)), json.loads((args.work / "fitted.json").read_text())
    asked = (each for photo in load_photos(args.data, ALL_PEOPLE) for each in doubtful(photo, labels[photo.key]))
    for part in batched(asked, 2000, strict=False):
        answers = teacher(features(crop for *_, crop in part)).tolist()
        for (head, reading, _), answer in zip(part, answers, strict=True):
            settle(head, reading, answer)
    (args.work / "heads.json").write_text(json.dumps(labels))


if __name__ == "__main__":
    main()
