"""Many people, many cameras, large pictures and long runs. It needs Linux, and a machine that is otherwise idle."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np

from eyeline.capture import Frame, open_source
from eyeline.pipeline import Pipeline
from eyeline.session import SessionWriter

from .clips import clip
from .peers import each_ms, in_turns
from .sessions import COMMAND, resident_mb
from .videos import scenes

SETTLING_S, LONG_RUN = 1.5, 200_000


@contextmanager
def watched(address: str) -> Iterator[None]:
    """Asks for pictures as the page does. The browser itself would run on another machine."""
    script = """
import aiohttp, asyncio, json, sys
async def watch():
    async with aiohttp.ClientSession() as session, session.ws_connect(sys.argv[1] + "feed/1") as feed:
        while await feed.send_str("masks heads arrows labels looks") or True:
            if json.loads((await feed.receive()).data)["picture"]:
                await feed.receive()
asyncio.run(watch())
"""
    with subprocess.Popen([sys.executable, "-c", script, address], stderr=subprocess.DEVNULL) as viewer:
        yield
        viewer.terminate()


def live(title: str, videos: list[Path], *flags: object, page: bool = False) -> None:
    """Files play as cameras would. The delay is from a frame's capture to its line on standard output."""
    command = [*COMMAND, "live", *map(str, videos), "--jsonl", "--no-browser", *map(str, flags)]
    times, delays, ticks, peak_mb = defaultdict(list), [], [], 0.0
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process,
        ExitStack() as stack,
    ):
        assert process.stdout and process.stderr
        address = next(found[0] for line in process.stderr if (found := re.search(r"http://\S+", line)))
        if page:
            stack.enter_context(watched(address))
        for message in map(json.loads, process.stdout):
            if message["type"] == "scene" and message["time"] > SETTLING_S:
                delays.append(1000 * (time.time() - message["captured"]))
                times[message["source"]].append(message["time"])
                if len(delays) % 15 == 1:
                    used = Path(f"/proc/{process.pid}/stat").read_text().split()[13:15]
                    ticks.append((time.monotonic(), sum(map(int, used)) / os.sysconf("SC_CLK_TCK")))
                    peak_mb = max(peak_mb, resident_mb(process.pid))
    rate, (seconds, busy) = (
        min((len(own) - 1) / (own[-1] - own[0]) for own in times.values()),
        np.subtract(ticks[-1], ticks[0]),
    )
    print(
        f"live, {title}: {rate:.1f} frames a second, 95% within {np.percentile(delays, 95):.0f} ms, "
        f"{busy / seconds:.0%} of a core, {peak_mb:.0f} MB"
    )


def report(data: Path) -> None:
    two, twenty = in_turns(lambda: each_ms(scenes(clip(data, 2))), lambda: each_ms(scenes(clip(data, 20, seconds=4))))
    found = np.median([len(scene.people) for scene in scenes(clip(data, 20, seconds=4))])
    print(
        f"2 people: {two:.1f} ms; 20 people, of whom {found:.0f} are found: {twenty:.1f} ms, {twenty / two:.1f} times"
    )
    with tempfile.TemporaryDirectory() as home:
        large = clip(data, 4, (1920, 1080), 30, 6)
        live("1080p, four people, with page and recording", [large], "--record", home, page=True)
    live("four cameras of 640x480 at 25, four people each", [clip(data, 4, fps=25)] * 4)
    live("an empty room, 640x480 at 30", [clip(data, 0, fps=30)])
    start = time.perf_counter()
    subprocess.run([*COMMAND, "--help"], stdout=subprocess.DEVNULL, check=True)
    print(f"--help: {time.perf_counter() - start:.2f} s")
    with tempfile.TemporaryDirectory() as cache:
        caches = {"NUMBA_CACHE_DIR": cache, "PYTHONDONTWRITEBYTECODE": ""}  # An installed package has bytecode.
        for title in ("the very first run", "a later run"):
            start, quiet = time.perf_counter(), {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
            command = [*COMMAND, "live", clip(data, 4), "--jsonl", "--no-browser"]
            with subprocess.Popen(command, env=os.environ | caches, **quiet) as process:  # type: ignore
                process.stdout.readline()
                print(f"start to the first result, {title}: {time.perf_counter() - start:.1f} s")


def memory(data: Path) -> None:
    """A small picture, so that it ends within the hour. People are there for 8 s and away for 32, so they are new."""
    with open_source(clip(data, 4)) as full, open_source(clip(data, 0, fps=30)) as empty:
        images = [[cv2.resize(frame.image, (320, 240)) for frame in source] for source in (full, empty)]
        frames = (Frame.from_image(image, i + 1, i / 15) for i, image in enumerate(cycle(images[0] + 2 * images[1])))
        with tempfile.TemporaryDirectory() as home, SessionWriter(Path(home, "session"), full) as writer:
            last = 0
            for scene in Pipeline().run(islice(frames, LONG_RUN)):
                writer.add(scene)
                last = max([last, *(person.id for person in scene.people)])
                if scene.number % (LONG_RUN // 5) == 0:
                    print(
                        f"after {scene.number:,} frames and {last:,} people: {resident_mb(os.getpid()):.0f} MB",
                        flush=True,
                    )
