"""Accuracy on clips, with default settings."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from eyeline.capture import open_source, read_image
from eyeline.config import Settings
from eyeline.pipeline import Pipeline, Scene

from .measures import idf1


def scenes(video: Path, settings: Settings | None = None, right: Path | None = None) -> Iterator[Scene]:
    with open_source(video, settings, right=right) as source:
        yield from Pipeline(settings).run(source)


def foreground(data: Path) -> None:
    for folder in sorted((data / "eval/foreground").glob("*/")):
        print(f"mask F, {folder.name}: {mask_f(folder, scenes(folder / 'video.mp4')):.3f}")


def mask_f(folder: Path, clip: Iterator[Scene]) -> float:
    hits = total = 0
    for scene in clip:
        if (path := folder / f"masks/{scene.number:06}.png").exists():
            true, found = read_image(path)[..., 0], scene.mask > 0
            hits += int((found & (true == 255)).sum())
            total += int((found & (true != 128)).sum() + (true == 255).sum())
    return 2 * hits / total


def tracking(data: Path) -> None:
    for video in sorted(data.glob("eval/tracking/*/video.mp4")) + sorted(data.glob("eval/rendered/*/left.mp4")):
        truth: dict[tuple[int, bool], dict[int, list[float]]] = defaultdict(dict)
        rows = np.loadtxt(video.parent / "gt.txt", delimiter=",")
        for frame, person, left, top, width, height, flag in rows[:, :7]:
            truth[int(frame), flag > 0][int(person)] = [left - 1, top - 1, width, height]
        frames = [
            ({p.id: p.box for p in s.people}, truth[s.number, True], truth[s.number, False]) for s in scenes(video)
        ]
        ids = len({key for found, *_ in frames for key in found})
        print(f"IDF1, {video.parent.name}: {idf1(frames):.3f}, with {ids} ids for {len(set(rows[:, 1]))} people")
