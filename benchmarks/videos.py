"""Accuracy on clips, with default settings."""

from __future__ import annotations

import csv
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from eyeline.calibration import Camera
from eyeline.capture import open_source, read_image
from eyeline.config import load_settings
from eyeline.pipeline import Pipeline, Scene

from .measures import idf1, judged


def scenes(video: Path, fov_deg: float | None = None) -> Iterator[Scene]:
    with open_source(video, load_settings(overrides={"camera.fov": fov_deg})) as source:
        yield from Pipeline().run(source)


def foreground(data: Path) -> None:
    for folder in sorted((data / "eval/foreground").glob("*/")):
        hits = total = 0
        for scene in scenes(folder / "video.mp4"):
            if (path := folder / f"masks/{scene.number:06}.png").exists():
                true, found = read_image(path)[..., 0], scene.mask > 0
                hits += int((found & (true == 255)).sum())
                total += int((found & (true != 128)).sum() + (true == 255).sum())
        print(f"mask F, {folder.name}: {2 * hits / total:.3f}")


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


def judge_clip(video: Path, truth: Path, fov_deg: float) -> dict[str, list[float]]:
    rows, results = defaultdict(list), defaultdict(list)
    for row in csv.DictReader(truth.read_text().splitlines()):
        rows[int(row["frame"])].append(row)
    for scene in scenes(video, fov_deg):
        for result in judged(scene.people, rows[scene.number]):
            for name, value in result.items():
                results[name].append(value)
    return results


def attention(data: Path) -> None:
    for video in sorted(data.glob("eval/rendered/*/left.mp4")):
        rig = cv2.FileStorage(str(video.parent / "rig.yml"), cv2.FILE_STORAGE_READ)
        (fx, _, cx), (_, fy, cy), _ = rig.getNode("M1").mat()
        size = (int(rig.getNode(f"image_{side}").real()) for side in ("width", "height"))
        results = judge_clip(video, video.parent / "truth.csv", Camera(next(size), next(size), fx, fy, cx, cy).fov_deg)
        print(
            f"right target, {video.parent.name} (rendered): {np.mean(results['right']):.1%}; "
            f"position error {np.median(results['position']):.1%}; yaw error {np.mean(results['yaw']):.1f} degrees"
        )
