"""The Kinect v2 against a stand-in for its library, and the child process that every SDK runs in."""

import os
import signal
import subprocess
import sys
import threading
from contextlib import closing
from itertools import islice

import numpy as np
import pytest
from support import PATIENCE_S, kinect, require, until
from support.drivers import before_the_driver, failing_import

from eyeline.capture import list_sensors, open_source, sensors
from eyeline.capture.driver_process import DriverProcess
from eyeline.config import EyelineError, Settings

PATIENT = Settings(capture={"timeout": PATIENCE_S})
SCRIPT = """
import sys
from eyeline.capture import open_source
from eyeline.config import Settings

print("started", flush=True)
try:
    with open_source("kinect", Settings(capture={"timeout": 120})) as source:
        for frame in source:
            print(frame.number, flush=True)
except KeyboardInterrupt:
    sys.exit("an SDK was imported" if "pyrealsense2" in sys.modules else 7)
"""


@pytest.fixture
def flags(tmp_path, monkeypatch):
    before_the_driver(monkeypatch, tmp_path, "import kinect; kinect.install(); print('not a reply', flush=True)")
    monkeypatch.setenv("KINECT", str(tmp_path))
    monkeypatch.setattr(sensors, "START_S", PATIENCE_S)
    (tmp_path / "plugged").touch()
    return tmp_path


@pytest.fixture
def script(flags):
    """A user's script with no main guard, which has had its first frame."""
    require(os.name == "posix", "POSIX signals")
    (flags / "script.py").write_text(SCRIPT)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen([sys.executable, "-P", flags / "script.py"], **pipes) as process:
        assert "started\n" in process.stdout and int(process.stdout.readline()) > 0
        yield process
        process.kill()


def driver_runs(flags):
    require(os.name == "posix", "POSIX signals")
    pid = int((flags / "pid").read_text())
    try:
        os.kill(pid, 0)
        if sys.platform != "linux":
            return True
        with open(f"/proc/{pid}/stat") as stat:  # noqa: PTH123
            return stat.read().rpartition(") ")[2][0] != "Z"  # In a container nobody may collect an orphan.
    except ProcessLookupError, FileNotFoundError:
        return False


def test_frames_are_unmirrored_aligned_and_never_the_first_zeros(flags):
    (flags / "slow").touch()
    with closing(sensors.depth_reader("Kinect", PATIENT)) as reader:
        reader.open()
        first, second = islice(reader.pictures(), 2)
    assert reader.live and second.stamp > first.stamp and not np.shares_memory(first.image, second.image)
    box = np.zeros((1080, 1920), bool)
    box[kinect.BOX] = True
    assert ((first.image == kinect.RED).all(axis=2) == box).all()
    assert first.depth.dtype == np.float32 and (first.depth[box] == kinect.BOX_M).all()
    assert (first.depth[:, 720:1600] == kinect.WALL_M).all()
    assert np.isnan(first.depth[:, :100]).all() and not np.isinf(first.depth).any()
    camera = first.camera
    assert (camera.fx, camera.fy, camera.cx - 0.5, camera.cy - 0.5) == pytest.approx(
        (kinect.FOCAL, kinect.FOCAL, *kinect.CENTRE), abs=0.01
    )


def test_silence_is_a_gap_and_the_sensor_is_opened_again(flags):
    with open_source("kinect", PATIENT) as source:
        frames = iter(source)
        assert not next(frames).after_gap
        source._reader._timeout_s, dropped = 0.3, source.dropped
        until(lambda: source.trouble or source.dropped > dropped + 1)  # The wait under way is still the long one.
        (flags / "plugged").unlink()
        assert "cannot read kinect" in until(lambda: source.trouble)
        source._reader._timeout_s = PATIENCE_S
        (flags / "plugged").touch()
        assert next(frame for frame in frames if frame.after_gap).depth is not None


def test_an_absent_sensor_is_named_and_not_listed(flags):
    assert list_sensors()["kinect"] == "Kinect v2"
    (flags / "plugged").unlink()
    assert "kinect" not in list_sensors()
    with pytest.raises(EyelineError, match=r"no Kinect v2 is attached.*USB 3"):
        open_source("kinect")
    assert (flags / "closed").exists()


@pytest.mark.parametrize(
    ("error", "advice"),
    [
        ("ModuleNotFoundError('pykinect2024')", r"\[kinect\]" if sys.platform == "win32" else "only on Windows"),
        ("FileNotFoundError('Kinect20')", "install Microsoft's Kinect for Windows SDK"),
    ],
    ids=["extra", "sdk"],
)
def test_what_is_missing_gets_one_line(tmp_path, monkeypatch, error, advice):
    failing_import(monkeypatch, tmp_path, "pykinect2024", error)
    with pytest.raises(EyelineError, match=rf"\A.*{advice}.*\Z"):
        open_source("kinect", PATIENT)


def test_a_crash_of_the_sdk_is_an_error(tmp_path, monkeypatch):
    failing_import(monkeypatch, tmp_path, "pykinect2024", "__import__('os')._exit(9)")
    with pytest.raises(EyelineError, match=r"kinect: its SDK crashed.*9"):
        open_source("kinect", PATIENT)


@pytest.mark.parametrize("how", [["hang"], ["hang", "hold"]], ids=["blocked", "with-the-lock"])
def test_closing_ends_an_sdk_that_blocks_for_ever(flags, how):
    for name in how:
        (flags / name).touch()
    reader = sensors.depth_reader("kinect", PATIENT)
    reader.open()
    seen = []
    reading = threading.Thread(target=lambda pictures: seen.extend(pictures), args=[reader.pictures()])
    reading.start()
    until((flags / "hanging").exists)
    reader.close()
    reading.join(PATIENCE_S)
    assert not reading.is_alive() and not seen and until(lambda: not driver_runs(flags))


def test_a_child_that_cannot_hear_of_its_parent_gives_up_by_itself(flags):
    (flags / "hang").touch()
    (flags / "hold").touch()
    with closing(DriverProcess("kinect_driver.live", "kinect", patience_s=1)) as process:
        with pytest.raises(EyelineError, match="hung"):
            while True:
                process.receive(PATIENCE_S, dict)
        assert process._process.poll() is not None


def test_ctrl_c_reaches_only_the_parent_which_has_loaded_no_sdk(flags, script):
    os.killpg(script.pid, signal.SIGINT)
    said, errors = script.communicate(timeout=PATIENCE_S)
    assert (script.returncode, errors) == (7, "") and "started" not in said
    assert until(lambda: not driver_runs(flags))


def test_a_killed_parent_leaves_no_child_even_in_a_blocked_sdk(flags, script):
    (flags / "hang").touch()
    until((flags / "hanging").exists)
    assert driver_runs(flags)
    script.kill()
    assert until(lambda: not driver_runs(flags))
