"""Media, processes and servers that the tests make for themselves."""

import os
import subprocess
import sys
import time
from fractions import Fraction
from pathlib import Path

import av
import pytest

ROOT = Path(__file__).parents[2]
DEMO = ROOT / "app/demo.mp4"
COMMAND = [sys.executable, "-P", "-m", "eyeline.app"]
NO_SCREEN = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
PATIENCE_S = 120
POSIX = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")


def require(present, what):
    if not present:
        (pytest.fail if os.environ.get("EYELINE_SKIP_NOTHING") else pytest.skip)(f"needs {what}")


def eyeline(*arguments, **options):
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=NO_SCREEN, timeout=2 * PATIENCE_S, **options)


def until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def write_video(path, images, times=None, codec="libx264", prepare=lambda stream: None, **options):
    with av.open(path, "w", **options) as container:
        stream = container.add_stream(codec, 25, width=images[0].shape[1], height=images[0].shape[0])
        if times:
            stream.time_base = stream.cctx.time_base = Fraction(1, 1000)
        prepare(stream)
        for index, image in enumerate(images):
            frame = av.VideoFrame.from_ndarray(image, "bgr24")
            if times:
                frame.pts, frame.time_base = round(1000 * times[index]), Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path
