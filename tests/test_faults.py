"""What goes wrong in a run of days."""

import json
import re
import shutil
import signal
import subprocess
import sys
import threading
from itertools import islice
from urllib.error import HTTPError
from urllib.request import urlopen

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import NO_SCREEN, PATIENCE_S, POSIX, eyeline, until
from support.sessions import scripted
from support.streams import motion_jpeg

from eyeline.app.outputs import scenes_of
from eyeline.app.review import Review
from eyeline.app.server import Server
from eyeline.capture import Source, open_source
from eyeline.capture.geometry import Geometry
from eyeline.capture.reader import Picture, Reader
from eyeline.config import EyelineError, Settings
from eyeline.pipeline import Pipeline
from eyeline.pipeline.stages import Stages
from eyeline.session import Session, export

HANGING = """
import cv2, numpy, threading, time
class Camera:
    reads = 0
    open = set = get = lambda *_: 1
    def read(self):
        self.reads += 1
        time.sleep(0.05)
        return (True, numpy.zeros((48, 64, 3), "u1")) if self.reads < 20 else self.release()
    def release(self):
        threading.Event().wait()
cv2.VideoCapture = Camera
from eyeline.app.cli import main
main()
"""


@POSIX
@pytest.mark.parametrize(
    ("timeout", "status", "flags"), [(2, 0, ""), (0.2, 1, ""), (0.2, 1, "--side-by-side --baseline 0.1 --fov 60")]
)
def test_a_driver_that_hangs_is_downtime_and_at_last_an_error(tmp_path, timeout, status, flags):
    command = [
        sys.executable,
        "-c",
        HANGING,
        "live",
        "--jsonl",
        "--record",
        tmp_path,
        "--set",
        f"capture.timeout={timeout}",
        *flags.split(),
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=NO_SCREEN) as process:
        if not status:
            assert any(json.loads(line)["type"] == "down" for line in process.stdout)
            process.send_signal(signal.SIGTERM)
        said = process.communicate(timeout=PATIENCE_S)[1]
    assert process.returncode == status and ("has hung" in said) == bool(status)
    with Session(*tmp_path.iterdir()) as session:
        assert status or session.gaps[-1].reason == "camera 0 sends no pictures"


class Endless(Reader):
    name = stem = "cam"
    live = True

    def __init__(self, image):
        self.image = image

    def pictures(self):
        while not threading.Event().wait(0.02):
            yield Picture(self.image, None)

    open = close = lambda _: None


def test_a_stage_that_raises_costs_a_gap_and_no_id_is_used_twice(scenes, monkeypatch, capsys):
    with Source(Endless(scenes[0].image), Geometry(Settings())) as source:
        found = scenes_of(Pipeline(), source)
        assert [person.id for person in next(found).people] == [1, 2, 3]
        monkeypatch.setattr(Stages, "step", lambda *_: monkeypatch.undo() or 1 / 0)
        after = next(found)
        assert after.after_gap and [person.id for person in after.people] == [4, 5, 6]
        assert "ZeroDivisionError" in capsys.readouterr().err
        monkeypatch.setattr(Stages, "step", lambda *_: 1 / 0)
        with pytest.raises(EyelineError, match="the analysis of cam failed"):
            next(found)


def test_black_frames_noise_and_a_new_size_are_recorded_and_exported(scenes, start, tmp_path):
    person, noise = (
        cv2.resize(scenes[0].image, (480, 270)),
        np.random.default_rng(0).integers(0, 255, (270, 480, 3), np.uint8),
    )

    def pictures():
        for image in (person, 0 * person, noise, cv2.resize(person, (322, 182))):
            yield from [image] * 12

    with motion_jpeg(pictures, 0.04) as host:
        process, widths = start("live", f"http://{host}/cam", "--jsonl", "--record", tmp_path / "home"), set()
        lines = map(json.loads, process.stdout)
        until(lambda: widths.add(next(lines).get("camera", {}).get("width")) or widths >= {480, 322, None})
        process.terminate()
        assert "Warning: the analysis" not in process.communicate(timeout=PATIENCE_S)[1] and process.returncode == 0
    with Session(*(tmp_path / "home").iterdir()) as session, open_source(session.folder) as source:
        for format in ("video", "coco", "report"):
            export(session, format, tmp_path / format)
        assert {frame.camera.width for frame in islice(source, 500)} == {480, 322}


def test_corrupt_frames_of_a_stream_are_left_out(scenes):
    good = cv2.resize(scenes[0].image, (320, 180))
    jpeg, junk = cv2.imencode(".jpg", good)[1].tobytes(), np.random.default_rng(0).bytes(3000)
    pictures = [good] * 20 + [junk, jpeg[:100], jpeg[:2] + junk] + [255 - good] * 500
    with motion_jpeg(lambda: pictures, 0.03) as host, open_source(f"http://{host}/cam") as source:
        for frame in source:
            assert not frame.after_gap
            if cv2.absdiff(frame.image, good).mean() > 5:
                assert cv2.absdiff(frame.image, 255 - good).mean() < 5
                break


@POSIX
def test_a_stop_ends_the_wait_for_streams_that_are_all_down(start):
    with motion_jpeg(list, 0) as host:
        process = start("live", f"http://{host}/one", f"http://{host}/two")
        process.terminate()
        said = process.communicate(timeout=PATIENCE_S)[1]
    assert process.returncode == 1 and "Traceback" not in said


def test_one_sources_missing_background_leaves_the_others_running(clip, tmp_path):
    shutil.copy(clip, other := tmp_path / "other.mp4")
    (config := tmp_path / "both.toml").write_text('[sources.other.background]\nimage = "gone.png"')
    result = eyeline("live", other, clip, "--config", config, "--jsonl")
    assert result.returncode == 1 and "other.mp4: cannot open" in result.stderr and "gone.png" in result.stderr
    assert {json.loads(line)["source"] for line in result.stdout.splitlines()} == {2}


def vast(path):
    with path.open("wb") as file:
        file.truncate(8 << 30)
    return path


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on memory")
@pytest.mark.parametrize("kind", ["picture", "photograph", "settings", "coder", "calibration", "list"])
def test_what_is_over_a_limit_is_refused_under_a_memory_cap(tmp_path, clip, kind):
    import resource

    def capped():
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30,) * 2)

    out = "--out", tmp_path / "out"
    if kind == "picture":
        cv2.imwrite(str(tmp_path / "vast.png"), np.zeros((20_000, 20_000), np.uint8), [cv2.IMWRITE_PNG_BILEVEL, 1])
    if kind == "list":
        (tmp_path / "vast").mkdir()
        vast(tmp_path / "vast/rgb.txt"), vast(tmp_path / "vast/depth.txt")
    arguments = {
        "picture": lambda: ("segment", tmp_path / "vast.png", *out),
        "photograph": lambda: ("segment", vast(tmp_path / "vast.jpg"), *out),
        "settings": lambda: ("analyze", clip, *out, "--config", vast(tmp_path / "vast.toml")),
        "coder": lambda: ("agree", scripted(tmp_path / "s", "a:bbbbb", "b:aaaaa"), vast(tmp_path / "vast.csv")),
        "calibration": lambda: ("analyze", clip, *out, "--calibration", vast(tmp_path / "vast.yml")),
        "list": lambda: ("analyze", tmp_path / "vast", *out),
    }[kind]()
    result = eyeline(*arguments, preexec_fn=capped)
    assert result.returncode == 1 and re.search(r"^Error: .*vast.*limit.*\n\Z", result.stderr, re.M)


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with Session(scripted(tmp_path_factory.mktemp("page") / "s", "a:bbbbb", "b:aaaaa")) as session:
        desk = Review(session)
        with Server([], Settings(), desks=[desk]) as server:
            yield server.url
        desk.close()


VALUES = st.recursive(
    st.sampled_from([None, True, 0, 1, 2, -1, 0.2, 1e308, 10**30, "", "x", "\ud800", "camera", "targets", "csv"]),
    lambda inner: (
        st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(["targets", "name", "area", "1"]), inner)
    ),
    max_leaves=5,
)
FIELDS = {
    "frame": {"time": 0, "layers": ["masks"], "step": 1},
    "distance": {"time": 0, "area": [0, 0, 1, 1]},
    "note": {"time": 0, "text": "a"},
    "place": {"targets": [], "ignore": []},
    "pick": {"time": 0, "person": 1, "click": [0.5, 0.5, True]},
    "export": {"format": "events"},
    "edit": {"kind": "name", "fields": {}},
    "name": {"person": 1, "name": "a"},
    "swap": {"person": 1, "other": 2, "start": 0, "end": 1},
    "look": {"person": 1, "target": 2, "start": 0, "end": 0.3, "replaces": None},
    "settings": {"values": {}},
    "participants": {"count": 2, "ids": {}, "kind": None},
    "masks": {"person": 1, "frames": {}},
}


@settings(max_examples=300)
@given(st.sampled_from([(action, name) for action, own in FIELDS.items() for name in own]), VALUES)
def test_no_request_of_the_page_breaks_the_server(address, which, value):
    action, fields = which[0], FIELDS[which[0]] | {which[1]: value}
    if not hasattr(Review, action):
        action, fields = "edit", {"kind": action, "fields": fields}
    try:
        urlopen(f"{address}do/1/{action}", json.dumps(fields).encode()).close()
    except HTTPError as error:
        assert error.code == 400 and "\n" not in json.load(error)["error"]
    assert "duration" in json.load(urlopen(f"{address}do/1/overview", b"{}"))["result"]
