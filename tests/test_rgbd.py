"""RGB-D folders in the TUM layout."""

import json

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eyeline.capture import open_source
from eyeline.capture.tum import read_list
from eyeline.config import EyelineError, Settings

TIMES = [1305031102.175304 + index / 30 for index in range(8)]
LENS = {"width": 64, "height": 48, "fx": 50, "fy": 51, "cx": 31.5, "cy": 23.5}


def write_list(folder, kind, times, row="{:.6f} {}\n", head="# timestamp filename\n"):
    rows = [row.format(time, f"{kind}/{index}.png") for index, time in enumerate(times) if time is not None]
    (folder / f"{kind}.txt").write_bytes((head + "".join(rows)).encode())


@pytest.fixture
def folder(tmp_path):
    """Frame n has the grey level n, and 5000 + n units of depth but for a hole in the corner."""
    for kind in ("rgb", "depth"):
        (tmp_path / kind).mkdir()
        write_list(tmp_path, kind, TIMES)
    for index in range(len(TIMES)):
        depth = np.full((48, 64), 5000 + index, np.uint16)
        depth[0, 0] = 0
        cv2.imwrite(str(tmp_path / f"rgb/{index}.png"), np.full((48, 64, 3), index, np.uint8))
        cv2.imwrite(str(tmp_path / f"depth/{index}.png"), depth)
    return tmp_path


def frames(folder, **settings):
    with open_source(folder, Settings(**settings)) as source:
        return list(source)


def pairs(seen):
    return [(f.image[0, 0, 0], None if f.depth is None else round(5000 * float(f.depth[9, 9])) - 5000) for f in seen]


def test_every_frame_comes_in_metres_with_its_time(folder):
    with open_source(folder) as source:
        seen = list(source)
    assert pairs(seen) == [(index, index) for index in range(8)]
    assert [frame.time for frame in seen] == pytest.approx(np.arange(8) / 30, abs=1e-5)
    assert np.isnan(seen[0].depth).sum() == 1 and np.isnan(seen[0].depth[0, 0])
    assert (source.length, round(source.fps), source.warning, source.live) == (8, 30, None, False)


def test_the_nearest_depth_is_taken_unless_it_is_far(folder):
    write_list(folder, "depth", [None if index in (0, 4, 5) else time + 0.01 for index, time in enumerate(TIMES)])
    assert [depth for _, depth in pairs(frames(folder))] == [None, 1, 2, 3, None, None, 6, 7]


@pytest.mark.parametrize(("unit_m", "scale", "metres"), [(None, None, 1), (0.001, None, 5), (0.001, 2500, 2)])
def test_the_flag_wins_over_the_folder_and_that_over_the_default(folder, unit_m, scale, metres):
    (folder / "intrinsics.json").write_text(json.dumps(LENS | {"depth_unit_m": unit_m, "note": "mine"}), "utf-8-sig")
    frame = frames(folder, depth={"scale": scale})[0]
    assert (frame.depth[9, 9], frame.depth_scale) == pytest.approx((metres, 5000 / metres))
    assert (frame.camera.fx, frame.camera.fy, frame.camera.cx, frame.camera.cy) == (50, 51, 32, 24)


def test_intrinsics_follow_images_that_were_shrunk(folder):
    (folder / "intrinsics.json").write_text(json.dumps(LENS | {"width": 128, "height": 96, "cx": 63.5}))
    camera = frames(folder)[0].camera
    assert (camera.width, camera.fx, camera.cx) == (64, 25, 32)


def test_floating_point_depth_is_read(folder):
    cv2.imwrite(str(folder / "d.tiff"), np.resize(np.float32([1.5, np.inf, -1, np.nan]), (48, 64)))
    (folder / "depth.txt").write_text(f"{TIMES[0]} d.tiff")
    np.testing.assert_equal(frames(folder, depth={"scale": 1})[0].depth[0, :4], [1.5, np.nan, np.nan, np.nan])


@pytest.mark.parametrize(
    ("row", "head"),
    [
        ("{:.6f} {}\r\n", "\ufeff"),
        ("{:.6f},{},,\r", "Kitchen, take 2\n\ntimestamp,filename\n"),
        ('"{:.6f}";"{}"\n;\n', "2024 study\n"),
        ("  {:.15e}\t{}  # fine\n\n", ""),
        ("{0:.6f} {1}\n{0:.6f} {1}\n", ""),
    ],
    ids=["windows", "commas", "quotes", "tabs", "doubled"],
)
def test_lists_as_people_save_them(folder, row, head):
    for kind in ("rgb", "depth"):
        write_list(folder, kind, TIMES, row, head)
    assert pairs(frames(folder)) == [(index, index) for index in range(8)]


def test_rows_in_any_order_with_backslashes_and_spaces(folder):
    (folder / "rgb/1.png").rename(folder / "rgb/take 1.png")
    (folder / "rgb.txt").write_text(f"{TIMES[1]} rgb\\take 1.png\n{TIMES[0]} rgb\\0.png")
    assert pairs(frames(folder)) == [(0, 0), (1, 1)]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("depth.txt", None, "depth.txt: No such file"),
        ("rgb.txt", None, "rgb.txt: No such file"),
        ("rgb.txt", b"# nothing\n", "lists no images"),
        ("rgb.txt", "0 rgb/0.png".encode("utf-16"), "not UTF-8"),
        ("rgb.txt", b"0,033;rgb/0.png", "line 1 .*decimal point"),
        ("rgb.txt", b"0,033 rgb/0.png", "line 1 .*decimal point"),
        ("rgb.txt", b"rgb/0.png 0.0\n", "line 1 .*and then an image"),
        ("rgb.txt", b"#VALUE!,rgb/0.png\n0.03,rgb/1.png", "line 1 .*#VALUE"),
        ("rgb.txt", b"0 rgb/0.png\n\n0.03 rgb/1", "line 3 "),
        ("rgb.txt", b"1.31E+09 rgb/0.png\n1.31E+09 rgb/1.png", "rounded"),
        ("rgb.txt", b"0 rgb/0.png\n33 rgb/1.png", "must be in seconds"),
        ("depth.txt", b"0 depth/0.png", "no time in .*depth.txt is within"),
        ("intrinsics.json", b"{", "intrinsics.json.*JSON"),
        ("intrinsics.json", b'{"fx": 0}', "fx cannot be 0"),
        ("intrinsics.json", b'{"fx": 50, "fy": 50}', "lacks cx, cy"),
        ("intrinsics.json", json.dumps(LENS | {"depth_scale": 1000}).encode(), "give it as depth_unit_m"),
        ("intrinsics.json", json.dumps(LENS | {"distortion": [1]}).encode(), "1 distortion coefficients"),
        ("intrinsics.json", json.dumps(LENS | {"width": 96}).encode(), "is for 96x48, but the images are 64x48"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_text_file_is_named_with_its_cause(folder, name, content, message):
    (folder / name).unlink() if content is None else (folder / name).write_bytes(content)
    with pytest.raises(EyelineError, match=message):
        open_source(folder)


@pytest.mark.parametrize(
    ("image", "message"),
    [
        (None, "No such file"),
        (np.ones((48, 64), np.uint8), "8-bit grey"),
        (np.ones((48, 64, 3), np.uint8), "8-bit colour"),
        (np.ones((24, 32), np.uint16), "32x24, but its colour image is 64x48"),
    ],
    ids=["missing", "8-bit", "coloured", "small"],
)
def test_the_wrong_kind_of_depth_is_refused(folder, image, message):
    for file in list((folder / "depth").iterdir()):
        file.unlink() if image is None else cv2.imwrite(str(file), image)
    with pytest.raises(EyelineError, match=rf"0\.png.*{message}"):
        open_source(folder)


def test_single_bad_images_are_passed_over_and_named(folder):
    (folder / "depth/0.png").write_bytes(b"")
    (folder / "depth/5.png").unlink()
    (folder / "rgb/2.png").write_text("words")
    with open_source(folder) as source:
        assert pairs(source) == [(0, None), (1, 1), (3, 3), (4, 4), (5, None), (6, 6), (7, 7)]
    assert all(part in source.warning for part in ("1 were left out", "2.png", "2 came without depth", "0.png"))


@given(
    st.integers(0, 80),
    st.integers(0, 20),
    st.sampled_from(["nan", "1e999", "\0", " ", "\n", "#", "-", "..", "9" * 400, ""]),
)
def test_a_damaged_list_gives_rising_times_or_one_line(tmp_path_factory, place, removed, added):
    text = "".join(f"{time:.6f} rgb/{index}.png\n" for index, time in enumerate(TIMES[:3]))
    (path := tmp_path_factory.getbasetemp() / "rgb.txt").write_text(text[:place] + added + text[place + removed :])
    try:
        times, names = read_list(path)
        assert np.isfinite(times).all() and (np.diff(times) >= 0).all() and "\0" not in "".join(names)
    except EyelineError as error:
        assert "\n" not in str(error)
