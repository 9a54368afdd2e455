"""Streams and a webcam, through FFmpeg's and OpenCV's real clients."""

import json
import shutil
import signal
import subprocess
import sys
import time
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from support import DEMO, PATIENCE_S, ROOT, eyeline, require, until
from support.streams import motion_jpeg

from eyeline.capture import open_source
from eyeline.capture.addresses import without_secrets
from eyeline.config import EyelineError, Settings
from eyeline.session import Session


@pytest.fixture
def host():
    """Ten pictures a second, and it hangs up after twelve."""
    noise = np.random.default_rng(0).integers(0, 255, (120, 160, 3), np.uint8)
    with motion_jpeg(lambda: [noise] * 12, 0.1) as host:
        yield host


def test_an_http_stream_reconnects_and_marks_the_gap(host, caplog):
    with open_source(f"http://me:hunter2@{host}/cam?key=hunter2") as source:
        frames = []
        for frame in islice(source, 100):
            frames.append(frame)
            if frame.after_gap:
                break
    assert source.live and frames[-1].after_gap and frames[-1].time - frames[-2].time > 0.4
    assert frames[0].image.shape == (120, 160, 3)
    assert "reconnecting" in caplog.text and "hunter2" not in caplog.text + source.name + source.stem
    assert any(message.startswith("reconnected") and source.name in message for message in caplog.messages)


@pytest.mark.parametrize(
    ("address", "shown"),
    [
        ("rtsp://me:p@ss/word@cam/real?channel=2&subtype=0&password=x", "rtsp://cam/real?channel=2&subtype=0"),
        ("rtsp://cam/user=me&password=hunter2&channel=1.sdp", "rtsp://cam/user=me&password=&channel=1.sdp"),
        ("rtsp://cam/user=me_password=hun_ter2_channel=1", "rtsp://cam/user=me_password=_channel=1"),
        ("rtsp:/me:hunter2@cam/x", "cam/x"),
        ("C:/videos/talk@home?.mp4", "C:/videos/talk@home?.mp4"),
    ],
)
def test_an_address_is_shown_without_its_secrets(address, shown):
    assert without_secrets(address) == shown


def test_a_camera_that_is_not_there_yet_is_waited_for():
    with motion_jpeg(lambda: [np.zeros((48, 64, 3), np.uint8)] * 30 * bool(there), 0.02) as host:
        there = False
        with open_source(f"http://{host}/cam", patient=True) as source:
            assert source.trouble
            there = True
            source.listeners.append((frames := []).append)  # Iterating may drop the first.
            next(iter(source))
    assert (frames[0].time, frames[0].after_gap, source.live) == (0, False, True)


def test_a_refused_stream_is_named_without_its_password(host):
    with pytest.raises(EyelineError, match="404") as caught:
        open_source(f"http://me:hunter2@{host}/other")
    assert "hunter2" not in str(caught.value)


def test_an_rtsp_stream_plays_and_comes_back_after_a_freeze():
    python, probe = Path("/usr/bin/python3"), "import gi; gi.require_version('GstRtspServer', '1.0')"
    require(
        python.exists() and not subprocess.run([python, "-c", probe], capture_output=True).returncode,
        "GStreamer's RTSP server",
    )
    with subprocess.Popen([python, ROOT / "tests/support/rtsp_server.py", DEMO], stdout=subprocess.PIPE) as server:
        try:
            address = f"rtsp://127.0.0.1:{int(server.stdout.readline())}/room"
            with open_source(address, Settings(capture={"timeout": 2})) as source:
                frames = list(islice(source, 20))
                server.send_signal(signal.SIGSTOP)
                until(lambda: source.trouble)
                server.send_signal(signal.SIGCONT)
                back = next(frame for frame in source if frame.after_gap)
                assert back.time > frames[-1].time + 2 and not source.trouble
        finally:
            server.kill()
    assert source.live and frames[-1].image.shape == (540, 960, 3)
    assert (frames[-1].time - frames[5].time) / (frames[-1].number - frames[5].number) == pytest.approx(0.05, abs=0.005)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_a_webcam_survives_a_pulled_cable_and_ends_cleanly(tmp_path, start, ending):
    require(sys.platform == "linux" and shutil.which("gcc"), "Linux and gcc")
    subprocess.run(
        ["gcc", "-shared", "-fPIC", "-o", tmp_path / "cam.so", ROOT / "tests/support/fake_webcam.c"], check=True
    )
    flag = tmp_path / "unplugged"
    environment = {"LD_PRELOAD": str(tmp_path / "cam.so"), "UNPLUGGED": str(flag)}
    process = start("live", 42, "--jsonl", "--record", tmp_path / "sessions", environment=environment)
    lines = map(json.loads, islice(process.stdout, 2000))
    assert next(lines)["camera"]["width"] == 320
    flag.touch()
    assert any(line["type"] == "down" for line in lines)
    flag.unlink()
    back = next(lines)
    assert back["after_gap"] and back["captured"] == pytest.approx(time.time(), abs=PATIENCE_S)
    process.send_signal(ending)
    assert "Traceback" not in process.communicate(timeout=PATIENCE_S)[1] and process.returncode == 0
    with Session(*(tmp_path / "sessions").iterdir()) as session:
        assert session.manifest.complete and back["frame"] in [moment.number for moment in session if moment.after_gap]


def test_a_missing_camera_gets_one_line():
    result = eyeline("live", 97)
    assert (
        result.returncode == 1
        and result.stderr.startswith("Error: cannot open camera 97")
        and result.stderr.count("\n") == 1
    )


def test_an_awaited_camera_that_does_not_fit_its_settings_is_an_error(tmp_path):
    (lens := tmp_path / "lens.json").write_text(
        '{"image_width": 900, "image_height": 100, "camera_matrix": [500, 0, 450, 0, 500, 50, 0, 0, 1]}'
    )
    with motion_jpeg(lambda: [np.zeros((48, 64, 3), np.uint8)] * 30 * bool(there), 0.02) as host:
        there = False
        with open_source(f"http://{host}/cam", Settings(camera={"calibration": [lens]}), patient=True) as source:
            there = True
            with pytest.raises(EyelineError, match="900x100"):
                next(iter(source))
