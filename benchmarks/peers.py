"""Eyeline beside its peers, in turns on the same cores. Run it on a machine that is otherwise idle.

EYELINE_PEERS names the Python of an environment with mediapipe==0.10.21, ultralytics, onnx and onnxruntime.
"""

import os
import subprocess
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import median

import cv2
import numpy as np

from eyeline.capture import Frame, open_source
from eyeline.config import load_settings
from eyeline.pipeline import Pipeline
from eyeline.pipeline.background import Background
from eyeline.pipeline.cut import planes_of
from eyeline.pipeline.stereo import StereoGauge

from .clips import HOME, clip
from .videos import scenes

TURNS = 3


def each_ms(items: Iterable[object]) -> float:
    start = time.perf_counter()
    count = sum(1 for _ in items)
    return 1000 * (time.perf_counter() - start) / count


def peer_ms(name: str, video: Path) -> float:
    command: list[str | Path] = [
        os.environ["EYELINE_PEERS"],
        "-P",
        Path(__file__).with_name("peer.py"),
        name,
        video.absolute(),
        HOME,
    ]
    return float(subprocess.run(command, check=True, capture_output=True).stdout.split()[-1])


def in_turns(*ways: Callable[[], float]) -> list[float]:
    """The median of each, after one turn to warm up."""
    return [median(times[1:]) for times in zip(*([way() for way in ways] for _ in range(TURNS + 1)), strict=True)]


def whole(data: Path) -> None:
    if "EYELINE_PEERS" not in os.environ:
        print("The peers are left out: set EYELINE_PEERS, as docs/benchmarks.md says.")
        return
    four, real = clip(data, 4), data / "eval/tracking/tud-campus/video.mp4"
    yolo, pose, *ours = in_turns(
        lambda: peer_ms("yolo", four),
        lambda: peer_ms("mediapipe", clip(data, 1)),
        lambda: each_ms(scenes(four)),
        lambda: each_ms(scenes(real)),
    )
    print(f"YOLO26n-seg, the network alone: {yolo:.1f} ms. MediaPipe Pose with mask, one person: {pose:.1f} ms")
    for name, ms in zip(("four rendered people", "tud-campus"), ours, strict=True):
        print(
            f"Eyeline with decoding, {name}: {ms:.1f} ms, {yolo / ms:.1f} times YOLO, {pose / ms:.1f} times MediaPipe"
        )


def parts(data: Path) -> None:
    with open_source(clip(data, 4)) as source:
        frames = list(source)
    occupied = [(scene.labels[::2, ::2] > 0).view(np.uint8) for scene in Pipeline().run(frames)]

    def background() -> float:
        model = Background((640, 480), 10, None)

        def step(frame: Frame, people: np.ndarray) -> None:
            model.evidence(planes := planes_of(frame.image))
            model.learn(planes, frame.time, people)

        return each_ms(map(step, frames, occupied, strict=True))

    ours, theirs = in_turns(
        background, lambda: each_ms(map(cv2.createBackgroundSubtractorMOG2().apply, (f.image for f in frames)))
    )
    print(f"background model: {ours:.2f} ms, MOG2 {theirs:.2f} ms, {theirs / ours:.1f} times")

    folder = data / "eval/rendered/triad"
    with open_source(
        folder / "stereo.mp4",
        load_settings(None, {"camera.calibration": folder / "rig.yml", "stereo.side_by_side": True}),
    ) as source:
        frames = list(source)[:45]
    calls, pipeline, gauge = [], Pipeline(), StereoGauge()
    pipeline._locate._stereo = lambda *given: calls.append(given) or gauge(*given)  # type: ignore
    for frame in frames:
        pipeline.process(frame)
    matcher = cv2.StereoSGBM.create(0, 64, 5, 200, 800)
    greys = [[cv2.cvtColor(np.asarray(view), cv2.COLOR_BGR2GRAY) for view in (f.image, f.right)] for f in frames[:10]]
    ours, theirs = in_turns(
        lambda: each_ms(gauge(*given) for given in calls), lambda: each_ms(matcher.compute(*pair) for pair in greys)
    )
    print(f"stereo positions of three people: {ours:.2f} ms, SGBM {theirs:.1f} ms, {theirs / ours:.1f} times")
