"""RealSense through the real SDK, with its software device as the camera."""

import time
from contextlib import closing
from itertools import islice, pairwise

import cv2
import numpy as np
import pytest
from support import PATIENCE_S, require
from support.drivers import before_the_driver, failing_import

from eyeline.capture import list_sensors, open_source, sensors
from eyeline.config import EyelineError, Settings

PATIENT = Settings(capture={"timeout": PATIENCE_S})


@pytest.fixture(scope="module")
def sdk():
    try:
        from support import realsense
    except ImportError:
        realsense = None
    require(realsense, "pyrealsense2 and libusb")
    return realsense


@pytest.fixture
def cameras(sdk, tmp_path, monkeypatch):
    """A folder with a file for each attached camera, named by its serial number."""
    before_the_driver(monkeypatch, tmp_path, "import realsense; realsense.plug_in()")
    monkeypatch.setenv("CAMERAS", str(folder := tmp_path / "cameras"))
    monkeypatch.setattr(sensors, "START_S", PATIENCE_S)
    folder.mkdir()
    return folder


def frames(path):
    with open_source(path) as source:
        return list(source)


def numbers(frame):
    """Which colour frame and which depth frame it was made from."""
    return int(frame.image[0, 0, 2]), None if frame.depth is None else round(1000 * float(frame.depth[100, 100] - 2))


def test_a_slow_reader_gets_every_frame_once_with_its_own_depth_and_time(sdk, tmp_path):
    times = 50 + np.cumsum(np.resize([0.033, 0.034, 0.1], 60))
    pushes = [(name, number, at) for number, at in enumerate(times, 1) for name in ("depth", "color")]
    with open_source(sdk.record(tmp_path / "é 1.db3", pushes, pause_s=0.01)) as source:
        seen = [(time.sleep(0.01), frame)[1] for frame in source]
    assert [numbers(frame) for frame in seen] == [(number, number) for number in range(1, 61)]
    assert [frame.time for frame in seen] == pytest.approx(times - times[0], abs=1e-5)
    assert (source.live, source.exhausted, source.warning, source.stem, source.fps) == (False, True, None, "é 1", 30)


def test_depth_is_in_metres_and_moved_to_the_colour_camera(sdk, tmp_path):
    (frame,) = frames(sdk.record(tmp_path / "a.db3", sdk.pairs(1)))
    assert frame.image[0, 0].tolist() == [200, 100, 1] and np.isnan(frame.depth[:19]).all()
    columns = np.flatnonzero(np.isclose(frame.depth[60], 1))
    assert (columns[0], columns[-1]) == pytest.approx(np.add((40, 79), sdk.FOCAL * sdk.OFFSET_M), abs=1)
    assert (frame.camera.fx, frame.camera.cx, frame.camera.cy) == (300, 81.5, 58.5)


def test_frames_are_paired_by_time_whatever_was_lost(sdk, tmp_path):
    depths = [("depth", number, 50.004 + number / 30) for number in (3, 4, 5, 7, 8, 9, 10)]
    colours = [("color", number, 50 + number / 30) for number in (1, 2, 3, 5, 6, 7, 7, 8)]
    seen = frames(sdk.record(tmp_path / "a.db3", depths + colours))
    assert [numbers(frame) for frame in seen] == [(1, None), (2, None), (3, 3), (5, 5), (6, None), (7, 7), (8, 8)]


def test_a_change_of_clock_keeps_times_and_pairs(sdk, tmp_path):
    pushes = []
    for name, number, at in sdk.pairs(6):
        late = name == "color" and number > 2
        pushes.append((name, number, at + 1e9 * late, None, "global_time" if late else "hardware_clock", 1e9 + at))
    seen = frames(sdk.record(tmp_path / "a.db3", pushes))
    assert [numbers(frame) for frame in seen] == [(number, number) for number in range(1, 7)]
    assert [frame.time for frame in seen] == pytest.approx(np.arange(6) / 30, abs=0.002)


def test_depth_that_never_meets_the_colour_is_reported(sdk, tmp_path):
    pushes = [(name, number, at + 9 * (name == "depth")) for name, number, at in sdk.pairs(3)]
    with open_source(sdk.record(tmp_path / "a.db3", pushes)) as source:
        assert [frame.depth for frame in source] == [None] * 3
    assert "only 0 of its 3" in source.warning


@pytest.mark.parametrize(
    ("kind", "code"),
    [("bgr8", cv2.COLOR_RGB2BGR), ("rgba8", cv2.COLOR_RGB2RGBA), ("yuyv", cv2.COLOR_RGB2YUV_YUYV)],
    ids=["bgr8", "rgba8", "yuyv"],
)
def test_the_recorded_colour_format_is_converted(sdk, tmp_path, kind, code):
    pushes = [("depth", 1, 5), ("color", 1, 5, cv2.cvtColor(sdk.colour_of(40), code))]
    (frame,) = frames(sdk.record(tmp_path / "a.db3", pushes, colour_format=kind))
    assert frame.image[7, 9].tolist() == pytest.approx([200, 100, 40], abs=2)


@pytest.mark.parametrize("model", ["inverse_brown_conrady", "kannala_brandt4"])
def test_the_camera_projects_as_the_sdk_does(sdk, tmp_path, model):
    lens, point = sdk.lens(model, (-0.3, 0.1, 0.001, -0.002, 0)), [0.25, -0.18, 1.0]
    (frame,) = frames(sdk.record(tmp_path / "a.db3", sdk.pairs(1), colour_lens=lens))
    expected = np.add(sdk.rs.rs2_project_point_to_pixel(lens, point), 0.5)
    assert frame.camera.project(np.array([point]))[0] == pytest.approx(expected, abs=0.02)


def test_a_recording_without_colour_is_named(sdk, tmp_path):
    with pytest.raises(EyelineError, match=r"a\.db3: it has no colour stream"):
        frames(sdk.record(tmp_path / "a.db3", [("depth", 1, 5)], streams=["depth"]))


@pytest.mark.parametrize("name", ["a.bag", "a.db3"])
def test_a_foreign_file_is_named(sdk, tmp_path, name):
    (tmp_path / name).write_text("words\n" * 500)
    with pytest.raises(EyelineError, match=rf"\A.*{name}: it is not a RealSense recording.*\Z"):
        frames(tmp_path / name)


def test_a_suffix_that_the_sdk_would_misread_is_named(tmp_path):
    (tmp_path / "a.DB3").write_text("words")
    with pytest.raises(EyelineError, match="lower case"):
        frames(tmp_path / "a.DB3")


def test_a_live_camera_is_chosen_by_serial_and_fails_on_silence(cameras):
    (cameras / "11").touch()
    (cameras / "22").touch()
    with closing(sensors.depth_reader("realsense:22", PATIENT)) as reader:
        reader.open()
        pictures = reader.pictures()
        seen = list(islice(pictures, 12))
        (cameras / "22").unlink()
        reader._timeout_s = 0.3
        with pytest.raises(EyelineError, match="realsense:22: nothing came"):
            list(pictures)
    assert reader.live and reader.stem == "realsense-22" and all(a.stamp < b.stamp for a, b in pairwise(seen))
    paired = [numbers(picture) for picture in seen if picture.depth is not None]
    assert paired and all(colour == depth for colour, depth in paired)


def test_cameras_are_listed_and_a_wrong_serial_gets_the_right_ones(cameras):
    (cameras / "11").touch()
    assert "realsense:11" in list_sensors()
    with pytest.raises(EyelineError, match=r"no camera has that serial number; attached: .*11"):
        open_source("realsense:99")


def test_no_camera_is_an_error_before_the_sdk_waits_for_one(sdk, tmp_path, monkeypatch):
    code = "import pyrealsense2 as rs; rs.context.query_devices = lambda self: []; del rs.pipeline"
    before_the_driver(monkeypatch, tmp_path, code)
    with pytest.raises(EyelineError, match="no RealSense camera is attached"):
        open_source("realsense", PATIENT)


@pytest.mark.parametrize(
    ("error", "advice"),
    [
        ("ModuleNotFoundError('pyrealsense2')", r"(pip install .*\[realsense\]|no release for macOS)"),
        ("ImportError('libusb-1.0.so.0: cannot open shared object file')", "apt install libusb-1.0-0"),
    ],
    ids=["extra", "libusb"],
)
def test_what_is_missing_gets_one_line(tmp_path, monkeypatch, error, advice):
    failing_import(monkeypatch, tmp_path, "pyrealsense2", error)
    with pytest.raises(EyelineError, match=rf"\A.*{advice}.*\Z"):
        open_source("realsense", PATIENT)


def test_a_sensor_takes_no_depth_scale():
    with pytest.raises(EyelineError, match="--depth-scale is for RGB-D folders"):
        open_source("realsense", Settings(depth={"scale": 1000}))
