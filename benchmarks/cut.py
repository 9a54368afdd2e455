"""`min_cut` beside PyMaxflow, on graphs made from real frames and their clip's median background."""

import time
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from eyeline.capture import open_source
from eyeline.pipeline.maxflow import min_cut, pymaxflow_graph

CLIPS = {  # With the size that each is brought to, if not its own.
    "tracking/pets09-s2l1": None,
    "meeting/intel-one-by-one": None,
    "tracking/tud-campus": None,
    "foreground/sbi-board": (320, 240),
    "meeting/two-cooks": (1920, 1080),
}
SMOOTHNESS = (50, 200, 800)  # Beside gains of up to 300.
type Graph = tuple[np.ndarray, np.ndarray, np.ndarray]


def graphs(video: Path, size: tuple[int, int] | None, smoothness: int) -> Iterator[Graph]:
    with open_source(video) as source:
        step = max((source.length or 0) // 25, 1)
        images = [frame.image for frame in source if frame.number % step == 0]
    images = [cv2.resize(image, size) for image in images] if size else images
    background = np.median(images, axis=0).astype(np.uint8)
    for image in images[3::7]:
        unary = np.clip((cv2.absdiff(image, background).max(axis=2) - 20.0) * 15, -300, 300)
        steps = [np.square(image.astype(np.float32) - np.roll(image, -1, axis)).sum(axis=2) for axis in (1, 0)]
        right, down = (smoothness * (0.1 + 0.9 * np.exp(-step / (2 * np.mean(steps)))) for step in steps)
        yield unary.astype(np.int16), right.astype(np.int16), down.astype(np.int16)


def timed(graph: Graph) -> tuple[float, float, float]:
    """Milliseconds: ours, PyMaxflow's building and solving, and its solving alone."""
    start = time.perf_counter()
    mask = min_cut(*graph)
    between = time.perf_counter()
    theirs, nodes = pymaxflow_graph(*graph)
    built = time.perf_counter()
    theirs.maxflow()
    solved = time.perf_counter()
    if (mask != theirs.get_grid_segments(nodes)).any():
        raise AssertionError("the masks differ")
    return 1000 * (between - start), 1000 * (solved - between), 1000 * (solved - built)


def report(data: Path) -> None:
    ratios = []
    for clip, size in CLIPS.items():
        for smoothness in SMOOTHNESS:
            found = graphs(data / "eval" / clip / "video.mp4", size, smoothness)
            times = np.array([np.min([timed(graph) for _ in range(3)], axis=0) for graph in found])
            ratios += list(times[:, 1:] / times[:, :1])
            ours, whole, solving = np.median(times, axis=0)
            print(f"min_cut, {clip}, smoothness {smoothness}: {ours:.2f} ms, PyMaxflow {whole:.1f} / {solving:.1f}")
    whole, solving = np.median(ratios, axis=0)
    print(f"min_cut in the median: {whole:.1f} times PyMaxflow, and {solving:.1f} times its solving alone")
