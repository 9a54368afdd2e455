"""Frames a second through each interface, decoding included. Run it on a machine that is otherwise idle."""

import contextlib
import io
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from statistics import median

from eyeline.app.batch import analyze_all
from eyeline.capture import Frame, open_source
from eyeline.config import Settings, load_settings
from eyeline.pipeline import Pipeline

from .videos import scenes

CLIPS = (
    "rendered/triad/left.mp4",
    "tracking/tud-campus/video.mp4",
    "tracking/pets09-s2l1/video.mp4",
    "meeting/two-cooks/video.mp4",
    "meeting/webcam-head-turn/video.mp4",
)


def seconds(work: Callable[[Path, Path], object], video: Path) -> float:
    """The median of three runs."""
    times = []
    for _ in range(3):
        quiet = io.StringIO()
        with tempfile.TemporaryDirectory() as out, contextlib.redirect_stdout(quiet), contextlib.redirect_stderr(quiet):
            start = time.perf_counter()
            work(video, Path(out))
            times.append(time.perf_counter() - start)
    return median(times)


def in_python(video: Path, _: Path) -> None:
    for _scene in scenes(video):
        pass


def analyzed(video: Path, out: Path) -> None:
    if analyze_all([str(video)], out, Settings(), video=False):
        raise RuntimeError(f"analyze failed on {video}")


def as_command(video: Path, out: Path) -> None:
    subprocess.run(
        [sys.executable, "-m", "eyeline.app", "analyze", video, "--out", out], check=True, capture_output=True
    )


def report(data: Path) -> None:
    for clip in CLIPS:
        video = data / "eval" / clip
        frames, size = max((s.number, f"{s.camera.width}x{s.camera.height}") for s in scenes(video))  # It warms up too.
        rates = [frames / seconds(work, video) for work in (in_python, analyzed, as_command)]
        print(
            f"frames a second, {video.parent.name} ({size}, {frames} frames): Python {rates[0]:.0f}, "
            f"analyze {rates[1]:.0f}, the whole command with its start {rates[2]:.0f}"
        )


def sensors(data: Path) -> None:
    """What a right view or depth adds to the pipeline's time, on the same decoded frames."""
    for clip in ("rendered/triad/stereo.mp4", "rendered/corner/stereo.mp4", "rendered/triad/rgbd"):
        source = data / "eval" / clip
        chosen = {"camera.calibration": source.parent / "rig.yml", "stereo.side_by_side": source.is_file()}
        with open_source(source, load_settings(overrides=chosen)) as opened:
            frames = list(opened)
        plain = [replace(frame, right=None, rig=None, depth=None) for frame in frames]
        full, alone = map(median, zip(*((frame_ms(frames), frame_ms(plain)) for _ in range(5)), strict=True))
        print(f"a frame of {clip}: {full:.2f} ms, {full / alone - 1:+.0%} beside its colour image alone")


def frame_ms(frames: list[Frame]) -> float:
    start = time.perf_counter()
    for _scene in Pipeline().run(frames):
        pass
    return 1000 * (time.perf_counter() - start) / len(frames)
