"""What each cue is worth, and what it costs. Times are the whole pipeline's; run it on an otherwise idle machine."""

import time
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from eyeline.capture import Frame, open_source
from eyeline.config import Settings, load_settings
from eyeline.pipeline import Pipeline, Scene

from .measures import mask_iou, matches, with_interval
from .stills import MASK_SETS, mask_score, photographs, true_mask
from .videos import mask_f

STILL_CUES = (
    *("network", "network,colour", "network,pose", "network,contour", "network,colour,pose,contour"),
    *("pose,colour", "pose", "colour", "contour", "pose,colour,contour"),
)
BASE = "network,background,previous"
VIDEO_CUES = (
    *(BASE, f"{BASE},colour", f"{BASE},pose", f"{BASE},contour", f"{BASE},colour,pose,contour"),
    *("network,background", "network,previous", "pose,colour"),
)
GRABCUT_ROUNDS = 5


def timed(settings: Settings, frames: list[Frame], times: list[float]) -> Iterator[Scene]:
    """The scenes. `times` gets the milliseconds of each."""
    pipeline = Pipeline(settings)
    for frame in frames:
        start = time.perf_counter()
        scene = pipeline.process(frame)
        times.append(1000 * (time.perf_counter() - start))
        yield scene


def stills(data: Path) -> None:
    for name in MASK_SETS:
        photos = list(photographs(data / "eval/stills" / name))
        scores: dict[str, list[float]] = {cues: [] for cues in STILL_CUES}
        times: dict[str, list[float]] = {cues: [] for cues in STILL_CUES}
        parted: dict[str, list[float]] = {cues: [] for cues in STILL_CUES}
        for image, labelled in photos:
            for cues in STILL_CUES:
                (scene,) = timed(load_settings(overrides={"cut.cues": cues}), [Frame.from_image(image)], times[cues])
                scores[cues].append(mask_score(name, scene, labelled))
                parted[cues] += touching(scene, labelled)
        for cues in STILL_CUES:
            change = with_interval(np.subtract(scores[cues], scores["network"]), 3)
            apart = f", {np.mean(parted[cues]):.3f} for each of {len(parted[cues])} who touch" if parted[cues] else ""
            print(
                f"{name}, {cues}: mask IoU {np.mean(scores[cues]):.3f} ({change} on the network){apart}, "
                f"{np.median(times[cues]):.1f} ms"
            )


def touching(scene: Scene, labelled: list[dict]) -> list[float]:
    """The IoU of their own mask, for each person who was found and whose true mask nearly touches another's."""
    masks, result = [true_mask([person], scene.image) for person in labelled], []
    for i, j in matches((person.box for person in scene.people), (person["bbox"] for person in labelled), 0.5):
        near = cv2.dilate(masks[j].astype(np.uint8), np.ones((15, 15), np.uint8)) > 0
        if sum((near & mask).any() for mask in masks) > 1:
            result.append(mask_iou(scene.mask == scene.people[i].id, masks[j]))
    return result


def grabcut(data: Path) -> None:
    """OpenCV's GrabCut, given each person's true box."""
    for name in MASK_SETS:
        scores, times = [], []
        for image, labelled in photographs(data / "eval/stills" / name):
            cv2.setRNGSeed(0)
            found, start = np.zeros(image.shape[:2], bool), time.perf_counter()
            for person in labelled:
                x, y, width, height = np.rint(person["bbox"]).astype(int)
                labels = np.zeros(found.shape, np.uint8)
                labels[1:-1, 1:-1][max(y - 1, 0) : y + height, max(x - 1, 0) : x + width] = cv2.GC_PR_FGD
                models = np.zeros((2, 1, 65))
                cv2.grabCut(image, labels, (0, 0, 0, 0), models[0], models[1], GRABCUT_ROUNDS, cv2.GC_INIT_WITH_MASK)
                found |= labels % 2 == 1
            times.append(1000 * (time.perf_counter() - start))
            scores.append(mask_iou(found, true_mask(labelled, image)))
        print(f"{name}, GrabCut with the true boxes: mask IoU {with_interval(scores, 3)}, {np.median(times):.0f} ms")


def video(data: Path) -> None:
    choices = {cues: load_settings(overrides={"cut.cues": cues}) for cues in VIDEO_CUES}
    for folder in sorted((data / "eval/foreground").glob("*/")):
        with open_source(folder / "video.mp4") as source:
            frames = list(source)
        for name, settings in (choices | {"the classic preset": load_settings(preset="classic")}).items():
            times: list[float] = []
            list(timed(settings, frames[:: len(frames) // 5], []))  # It warms up.
            score = mask_f(folder, timed(settings, frames, times))
            print(f"{folder.name}, {name}: mask F {score:.3f}, {np.mean(times):.1f} ms")
