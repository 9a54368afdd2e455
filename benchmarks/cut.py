"""`min_cut` beside PyMaxflow, on graphs made from real frames and their clip's median background."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np

from eyeline.capture import open_source
from eyeline.pipeline.maxflow import min_cut, pymaxflow_cut

CLIPS = ("tracking/pets09-s2l1", "meeting/intel-one-by-one", "tracking/tud-campus", "foreground/sbi-board")
SMOOTHNESS = (50, 200, 800)  # Beside gains of up to 300.


def graphs(video: Path, smoothness: int) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    with open_source(video) as source:
        step = max((source.length or 0) // 25, 1)
        images = [frame.image for frame in source if frame.number % step == 0]
    background = np.median(images, axis=0).astype(np.uint8)
    for image in images[3::7]:
        unary = np.clip((cv2.absdiff(image, background).max(axis=2) - 20.0) * 15, -300, 300)
        steps = [np.square(image.astype(np.float32) - np.roll(image, -1, axis)).sum(axis=2) for axis in (1, 0)]
        right, down = (smoothness * (0.1 + 0.9 * np.exp(-step / (2 * np.mean(steps)))) for step in steps)
        yield unary.astype(np.int16), right.astype(np.int16), down.astype(np.int16)


def timed(solver: Callable[..., np.ndarray], graph: tuple[np.ndarray, ...]) -> tuple[float, np.ndarray]:
    """The least of three times, in milliseconds, and the mask."""
    times = []
    for _ in range(3):
        start = time.perf_counter()
        mask = solver(*graph)
        times.append(1000 * (time.perf_counter() - start))
    return min(times), mask


def report(data: Path) -> None:
    ratios = []
    for clip in CLIPS:
        for smoothness in SMOOTHNESS:
            pairs = []
            for graph in graphs(data / "eval" / clip / "video.mp4", smoothness):
                (ours, mask), (theirs, expected) = timed(min_cut, graph), timed(pymaxflow_cut, graph)
                if (mask != expected).any():
                    raise AssertionError(f"the masks differ on {clip}")
                pairs.append((ours, theirs))
                ratios.append(theirs / ours)
            ours, theirs = np.median(pairs, axis=0)
            print(f"min_cut, {clip}, smoothness {smoothness}: {ours:.2f} ms, PyMaxflow {theirs:.1f} ms")
    print(f"min_cut: {np.median(ratios):.1f} times PyMaxflow in the median, {min(ratios):.1f} at least")
