"""How long the work on a long session takes, through the commands and the page's server."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from urllib.request import urlopen

from eyeline.app.demo import DEMO_FOV_DEG
from eyeline.app.live import DEMO_CLIP
from eyeline.capture import open_source
from eyeline.config import Settings
from eyeline.pipeline import Pipeline
from eyeline.session import SessionWriter

COMMAND, FPS = [sys.executable, "-P", "-m", "eyeline.app"], 30


def make(folder: Path, hours: float) -> None:
    """The demo's scenes with four people, over and over, at 30 frames a second. Masks are coarse, to make it soon."""
    with open_source(DEMO_CLIP, Settings(camera={"fov": DEMO_FOV_DEG})) as source:  # type: ignore[arg-type]
        scenes = [replace(s, labels=s.labels[::16, ::16]) for s in Pipeline().run(source) if len(s.people) == 4]
        with SessionWriter(folder, source) as writer:
            for index, scene in zip(range(round(hours * 3600 * FPS)), cycle(scenes), strict=False):
                writer.add(replace(scene, number=index + 1, time=index / FPS))


def resident_mb(process: int) -> float:
    return int(Path(f"/proc/{process}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def timed(title: str, *arguments: object) -> None:
    started = time.perf_counter()
    process = subprocess.Popen([*COMMAND, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    peak_mb = 0.0
    while process.poll() is None:  # The kernel's own peak for a child starts at its parent's.
        peak_mb = max(peak_mb, resident_mb(process.pid))
        time.sleep(0.02)
    assert process.returncode == 0, title
    print(f"  {title}: {time.perf_counter() - started:.1f} s, {peak_mb:.0f} MB at most")


def reviewed(folder: Path) -> None:
    started = time.perf_counter()
    with subprocess.Popen([*COMMAND, "review", folder, "--no-browser"], stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr
        address = re.findall(r"http://\S+", process.stderr.readline())[0]

        def act(action: str, **fields: object) -> None:
            urlopen(f"{address}do/1/{action}", json.dumps(fields).encode()).read()

        act("overview")
        act("frame", time=0, layers=Settings().overlay.layers)
        print(f"  review, from its start to the timeline and the first picture: {time.perf_counter() - started:.1f} s")
        for kind, fields in [("name", {"person": 1, "name": "A"}), ("swap", {"person": 1, "other": 2, "start": 5})]:
            started = time.perf_counter()
            act("edit", kind=kind, fields=fields)
            act("overview")
            print(f"  a {kind} in review, with the new timeline: {time.perf_counter() - started:.1f} s")
        process.terminate()


def sessions(_: Path | None = None) -> None:
    for hours in (0.1, 2):
        with tempfile.TemporaryDirectory() as home:
            make(folder := Path(home, "session"), hours)
            print(f"a session of {hours} hours with four people:")
            reviewed(folder)
            timed("rescore with a target", "rescore", folder, "--set", 'targets=[{name="screen", position=[2, 0, 3]}]')
            for format in ("csv", "events", "elan", "boris"):
                timed(f"export as {format}", "export", folder, "--format", format, "--out", Path(home, format))
            timed("report", "report", folder)
