"""`eyeline calibrate`, from files and live."""

import shutil
import signal
from itertools import count
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from playwright.sync_api import expect
from support import PATIENCE_S, write_video
from support.boards import CHESSBOARD, LEFT, RIG, RIGHT, from_right, photograph, poses
from support.streams import motion_jpeg

from eyeline.app.calibrate_files import Take, list_takes
from eyeline.app.cli import main
from eyeline.calibration import load_calibration
from eyeline.calibration.board import OWN_BOARD


def calibrate(*arguments):
    return CliRunner().invoke(main, ["calibrate", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture(scope="module")
def pairs():
    placed = list(poses(CHESSBOARD, count=12, reach=0.22))
    return [(photograph(LEFT, CHESSBOARD, pose), photograph(RIGHT, CHESSBOARD, from_right(pose))) for pose in placed]


@pytest.fixture(scope="module")
def folder(pairs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("boards")
    for number, (left, right) in enumerate(pairs):
        cv2.imwrite(folder / f"left{number:02}.png", left)
        cv2.imwrite(folder / f"right{number:02}.png", right)
    return folder


def assert_is_the_rig(path):
    rig = load_calibration((path,), (640, 480))
    assert rig.baseline_m == pytest.approx(RIG.baseline_m, rel=0.005)
    assert (rig.left.fx, rig.right.fx) == pytest.approx((LEFT.fx, RIGHT.fx), rel=0.005)
    assert (rig.left.cx, rig.right.cy) == pytest.approx((LEFT.cx, RIGHT.cy), abs=2)


def test_stereo_from_an_untidy_folder(folder, pairs, tmp_path):
    copy, out = shutil.copytree(folder, tmp_path / "my boards"), tmp_path / "new/rig.yml"
    odd = [photograph(LEFT, CHESSBOARD, pose) for pose in poses(CHESSBOARD, count=2, reach=0.1, distance=15)]
    small, blank = cv2.resize(pairs[0][0], (480, 360)), np.zeros((480, 640, 3), np.uint8)
    extra = {"left20": odd[0], "right20": odd[1], "left21": blank, "right21": blank, "left22": blank}
    for name, image in (extra | {"left23": small, "right23": small, "left24": blank}).items():
        cv2.imwrite(copy / f"{name}.png", image)
    (copy / "right24.png").write_text("cut short")
    run = calibrate("stereo", copy, "--board", "9X6", "--square", "3cm", "--out", out)
    assert run.exit_code == 0 and "12 pairs of a chessboard of 8x5" in run.stdout
    for words in ["Dropped left20.png", "left21.png: no board", "left22.png: it has no partner", "left23.png: another"]:
        assert words in run.stderr
    assert "right24.png: it is not an image" in run.stderr
    assert_is_the_rig(out)
    assert cv2.imread(tmp_path / "new/rig.report.png").std() > 10


def test_stereo_from_one_video_or_two(pairs, tmp_path):
    both = write_video(tmp_path / "both.mp4", [np.hstack(pair) for pair in pairs], codec="mpeg4", prepare=sharp)
    assert calibrate("stereo", both, "--side-by-side", "--square", 30, "--out", tmp_path / "rig.json").exit_code == 0
    assert_is_the_rig(tmp_path / "rig.json")

    left, right = (
        write_video(tmp_path / f"{n}.mp4", [p[n] for p in pairs], codec="mpeg4", prepare=sharp) for n in (0, 1)
    )
    run = calibrate("stereo", right, "--right", left, "--square", 30, "--out", tmp_path / "swapped.yml")
    assert run.exit_code == 1 and "the cameras are swapped" in run.stderr
    assert [path.name for path in tmp_path.glob("swapped*")] == ["swapped.refused.png"]


def sharp(stream):
    stream.cctx.bit_rate = 50_000_000


def test_an_earlier_calibration_is_replaced_only_on_request_and_by_a_good_one(folder, tmp_path):
    lefts, out = sorted(folder.glob("left*")), tmp_path / "camera.yml"
    out.write_text("earlier")
    assert "--overwrite" in calibrate("camera", *lefts, "--out", out).stderr
    assert "too few views" in calibrate("camera", *lefts[:3], "--out", out, "--overwrite").stderr
    assert out.read_text() == "earlier"
    assert calibrate("camera", *lefts, "--out", out, "--overwrite").exit_code == 0
    assert load_calibration((out,), (640, 480)).fx == pytest.approx(LEFT.fx, rel=0.005)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("stereo {}", "--square 25mm"),
        ("stereo {}/left00.png --square 30", "--right SOURCE or --side-by-side"),
        ("stereo {}/none --square 30", "cannot open"),
        ("stereo {} --right {} --square 30", "both views"),
        ("camera {}", "a left and a right camera"),
        ("camera {}/none.png", "cannot open"),
        ("camera {}/left00.png --board 12x10", "try --board 8x5"),
        ("board", ".pdf, .svg or .png"),
        ("board --paper foolscap", "no paper"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(folder, tmp_path, arguments, cause):
    run = calibrate(*(word.replace("{}", str(folder)) for word in arguments.split()), "--out", tmp_path / "out.yml")
    assert run.exit_code != 0 and cause in run.stderr.splitlines()[-1]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("left/1.png left/2.png left/3.png right/1.png right/3.png", "left/1.png right/1.png left/3.png right/3.png"),
        ("Left/a7.png Left/a10.png Right/b8.png Right/b11.png", "Left/a7.png Right/b8.png Left/a10.png Right/b11.png"),
        ("1_L.JPG 1_R.JPG rig.report.png bright.png", "1_L.JPG 1_R.JPG"),
        ("imageLeft1.png imageRight1.png", "imageLeft1.png imageRight1.png"),
    ],
)
def test_images_pair_by_name_or_else_in_order(tmp_path, names, expected):
    for name in names.split():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    paths = [str(tmp_path / name) for name in expected.split()]
    assert list_takes([str(tmp_path)], None, cameras=2, side_by_side=False) == list(
        map(Take, paths[::2], paths[1::2], strict=True)
    )


@pytest.fixture
def camera():
    """Streams each of its `shots` for a few frames, round and round."""
    camera = SimpleNamespace(shots=[np.full((480, 640, 3), 110, np.uint8)])
    with motion_jpeg(lambda: (camera.shots[number // 3 % len(camera.shots)] for number in count()), 0.08) as host:
        camera.url = f"http://{host}/cam"
        yield camera


def test_the_page_leads_a_live_calibration_to_its_end(camera, start, page, tmp_path):
    shots = [photograph(LEFT, OWN_BOARD, pose) for pose in poses(OWN_BOARD, count=18, distance=16)]
    process = start("calibrate", "camera", camera.url, "--out", tmp_path / "camera.yml")
    page.goto(process.url)
    expect(page.locator("#board")).to_have_text("No board in view")
    camera.shots = shots[:1]
    expect(page.locator("#views")).to_have_text("1")
    expect(page.locator("#advice")).to_have_text("Move the board into the shaded parts of the picture")
    assert 0.1 < page.get_by_label("Coverage").evaluate("bar => bar.value") < 0.6
    purple = """c => c.getContext("2d").getImageData(0, 0, c.width, c.height).data
        .filter((v, i, d) => i % 4 == 2 && v > d[i - 1] + 30).length / c.width / c.height"""
    assert 0.6 < page.locator("#video").evaluate(purple) < 0.95
    camera.shots = shots
    expect(page.locator("#status")).to_have_text("Calibrated")
    expect(page.locator("#advice")).to_contain_text("camera.yml")
    assert process.wait(PATIENCE_S) == 0
    assert load_calibration((tmp_path / "camera.yml",), (640, 480)).fx == pytest.approx(LEFT.fx, rel=0.005)


def test_ending_a_live_calibration_early_saves_nothing(camera, pairs, start, tmp_path):
    camera.shots = [np.hstack(pairs[3])]
    process = start("calibrate", "stereo", camera.url, "--side-by-side", "--square", 30, "--out", tmp_path / "rig.yml")
    assert any("shaded" in line for line in process.stderr)
    process.send_signal(signal.SIGINT)
    assert process.wait(PATIENCE_S) == 1 and not list(tmp_path.iterdir())
    assert process.stderr.read().splitlines()[-1].startswith(("Error: too few pairs", "Error: found no board"))


def test_the_svg_board_prints_at_its_true_scale(page, tmp_path):
    run = calibrate("board", "--chessboard", "--board", "6x4", "--square", "1in", "--out", tmp_path / "board.svg")
    assert "--board 6x4 --square 25.4mm" in run.stdout
    page.goto((tmp_path / "board.svg").as_uri())
    seen, corners = cv2.findChessboardCornersSB(cv2.imdecode(np.frombuffer(page.screenshot(), np.uint8), 0), (6, 4))
    steps = np.linalg.norm(np.diff(corners.reshape(4, 6, 2), axis=1), axis=2)
    assert seen and steps == pytest.approx(96, abs=0.3)  # CSS pixels to the inch.
