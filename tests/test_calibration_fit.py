"""Finding boards and fitting cameras, against the truth that the pictures were made from."""

import re
from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.boards import CHESSBOARD, LEFT, RIG, SQUARE_M, corners, photograph, poses, views

from eyeline.calibration import Camera, Rig
from eyeline.calibration.board import OWN_BOARD, Board, Sighting, parse_counts, parse_square
from eyeline.calibration.finding import Finder
from eyeline.calibration.result import Result
from eyeline.calibration.sheet import Sheet
from eyeline.calibration.views import MOST_VIEWS, Collector, View
from eyeline.config import EyelineError

FISHEYE = Camera(640, 480, 250.0, 250.0, 322.0, 238.0, (-0.02, 0.01, 0.0, 0.0), fisheye=True)
OLD_CHARUCO = Board(6, 5, cv2.aruco.DICT_6X6_1000, legacy=True, marker=0.8)


@pytest.mark.parametrize(
    ("board", "counts"),
    [
        *((CHESSBOARD, counts) for counts in [(8, 5), (5, 8), (9, 6), None]),
        (OWN_BOARD, None),
        (OWN_BOARD, (8, 11)),
        (OLD_CHARUCO, (7, 6)),
        (Board(4, 6, cv2.aruco.DICT_5X5_1000, marker=0.6), (4, 6)),
    ],
)
def test_a_board_is_found_to_a_tenth_of_a_pixel_however_it_is_counted(board, counts):
    pose = next(poses(board, reach=0.05, distance=14))
    found = Finder(counts).find(photograph(LEFT, board, pose))
    true = corners(LEFT, board, pose).reshape(-1, 2)
    assert len(found.pixels) == len(true)
    assert np.linalg.norm(found.pixels[:, None] - true, axis=2).min(axis=1).mean() < 0.1


def test_a_large_image_is_searched_small_and_measured_in_full():
    pose = next(poses(CHESSBOARD, reach=0.1))
    found = Finder().find(
        cv2.resize(photograph(LEFT, CHESSBOARD, pose), None, fx=4, fy=4, interpolation=cv2.INTER_CUBIC)
    )
    assert found.distance(Sighting(CHESSBOARD, (2560, 1920), 4 * corners(LEFT, CHESSBOARD, pose))) * 3200 < 0.4


def test_a_charuco_board_may_be_partly_out_of_view():
    pose = next(poses(OWN_BOARD, reach=0.45, distance=14))
    found = Finder().find(photograph(LEFT, OWN_BOARD, pose))
    assert 12 <= len(found.pixels) < 60
    assert np.nanmax(abs(found.grid - corners(LEFT, OWN_BOARD, pose))) < 0.5


@pytest.mark.parametrize(
    ("board", "counts", "hint"),
    [(CHESSBOARD, (11, 9), "--board 8x5"), (CHESSBOARD, (7, 5), "--board 8x5"), (OLD_CHARUCO, None, "ArUco")],
)
def test_another_board_is_not_taken_but_named(board, counts, hint):
    finder = Finder(counts)
    assert finder.find(photograph(LEFT, board, next(poses(board, reach=0.05, distance=14)))) is None
    assert hint in finder.hint


@pytest.mark.parametrize("turns", range(4))
def test_a_square_chessboard_is_numbered_alike_in_both_views(turns):
    board = Board(5, 5)
    grid = corners(LEFT, board, next(poses(board)))
    other = Sighting(board, (640, 480), np.rot90(grid - (70, 0), turns))
    assert np.allclose(other.numbered_like(Sighting(board, (640, 480), grid)).grid, grid - (70, 0))


@settings(max_examples=8)
@given(st.floats(420, 1500), st.floats(-0.2, 0.1), st.floats(-20, 20), st.integers(0, 99))
def test_any_usual_lens_is_recovered_within_its_stated_uncertainty(focal, k1, offset, seed):
    true = Camera(640, 480, focal, focal, 320 + offset, 240 - offset, (k1, 0.04, 0.0, 0.0, 0.0))
    result = Result(views(true, distance=focal / 30, reach=150 / focal, seed=seed))
    assert not result.problems and not result.dropped and not result.known.fisheye
    assert abs(result.known.fx / focal - 1) < 4 * result.doubts["focal length"] < 0.02
    assert abs(result.known.cx - true.cx) / focal < 4 * result.doubts["principal point"]


def test_the_fit_reaches_the_optimum_that_opencv_finds():
    made = views(RIG)
    result = Result(made, SQUARE_M)
    points = [view.sightings[0].points.astype(np.float32) * SQUARE_M for view in made]
    left, right = ([view.sightings[side].pixels.astype(np.float32) for view in made] for side in (0, 1))
    lenses = LEFT.matrix, np.zeros(5), LEFT.matrix, np.zeros(5)
    flags, criteria = cv2.CALIB_USE_INTRINSIC_GUESS | cv2.CALIB_FIX_K3, (3, 100, 1e-9)
    error, matrix, *_, shift, _, _ = cv2.stereoCalibrate(
        points, left, right, *lenses, (640, 480), flags=flags, criteria=criteria
    )
    assert result.error_px == pytest.approx(error, rel=1e-3)
    assert result.known.left.matrix == pytest.approx(matrix, abs=0.05)
    assert result.known.translation == pytest.approx(shift.ravel(), abs=2e-5)


def test_a_fisheye_rig_gets_the_fisheye_model():
    result = Result(
        views(Rig(FISHEYE, FISHEYE, RIG.rotation, RIG.translation), distance=6, reach=0.8, tilt=20), SQUARE_M
    )
    assert not result.problems and result.known.left.fisheye
    assert (result.known.left.fx, result.known.baseline_m) == pytest.approx((250, RIG.baseline_m), rel=0.005)


def test_bad_views_and_mismatched_pairs_are_dropped_and_single_views_are_used():
    made = views(RIG, count=20)
    shaken = made[7].sightings[0].grid + np.random.default_rng(0).normal(0, 2, (5, 8, 2))
    made[0] = View("mixed up", (made[0].sightings[0], made[9].sightings[1]))
    made[4] = View("late", (made[4].sightings[0], replace(made[4].sightings[1], grid=made[4].sightings[1].grid + 2)))
    made[7] = View("shaken", (replace(made[7].sightings[0], grid=shaken), made[7].sightings[1]))
    made[10], made[11] = View("left", (made[10].sightings[0], None)), View("right", (None, made[11].sightings[1]))
    result = Result(made, SQUARE_M)
    assert [view.name for view in result.dropped] == ["mixed up", "late", "shaken"] and not result.problems
    assert result.known.baseline_m == pytest.approx(RIG.baseline_m, rel=0.003)
    assert result.known.rotation == pytest.approx(RIG.rotation, abs=0.005)


@pytest.mark.parametrize(
    ("known", "placing", "problem"),
    [
        (LEFT, {"tilt": 0}, "tilt varies by only"),
        (LEFT, {"reach": 0.02}, "covered only .* add views at the"),
        (FISHEYE, {"noise": 0.6, "distance": 7, "reach": 0.32}, "unknown near the image's edges"),
        (LEFT, {"noise": 1.5}, "the error is"),
        (LEFT, {"noise": 0.6, "tilt": 9, "count": 9, "distance": 22}, "is uncertain by"),
        (replace(RIG, translation=(0.06, 0.0, 0.0)), {}, "the cameras are swapped"),
        (replace(RIG, translation=(0.0, 0.06, 0.0)), {}, "side by side"),
        (Rig.parallel(LEFT, 0), {}, "that there are two cameras"),
    ],
)
def test_what_cannot_be_trusted_is_refused_for_its_cause(known, placing, problem):
    assert re.search(problem, Result(views(known, **placing), SQUARE_M).problems[0])


def test_pairs_that_are_all_out_of_step_are_refused():
    made = views(RIG)
    shifted = [View(a.name, (a.sightings[0], b.sightings[1])) for a, b in pairwise(made)]
    assert "at one moment" in Result(shifted, SQUARE_M).problems[0]


def test_too_few_views_are_counted():
    with pytest.raises(EyelineError, match="too few pairs of the board: 5 usable"):
        Result(views(RIG, count=5))


def test_live_views_are_taken_once_and_only_when_still():
    collector = Collector(1)
    first, second = ([photograph(LEFT, CHESSBOARD, pose)] for pose in poses(CHESSBOARD, count=2))
    frames = enumerate([first, first, first, second, first, second, second])
    taken = [collector.add_frame("", images, number / 10, only_still=True) for number, images in frames]
    assert taken == [False, True, False, False, False, False, True]
    assert next(goal.name for goal in collector.goals() if goal.progress < 1) == "Coverage"


def test_a_long_video_keeps_a_bounded_number_of_views(monkeypatch):
    collector, random = Collector(1), np.random.default_rng(0)
    board = Board(3, 3, OWN_BOARD.dictionary)
    monkeypatch.setattr(
        collector.finder, "find", lambda _: Sighting(board, (640, 480), random.uniform(0, 480, (3, 3, 2)))
    )
    for number in range(MOST_VIEWS + 5):
        collector.add_frame("", [None], number, only_still=False)
    assert len(collector.views) == MOST_VIEWS


@pytest.mark.parametrize("text", ["25mm", "25 MM", "2.5cm", "2,5 cm", "0.025m", ".025", "25"])
def test_a_square_may_be_written_in_many_ways(text):
    assert parse_square(text) == pytest.approx(0.025)


@pytest.mark.parametrize(
    ("parse", "text", "cause"),
    [
        (parse_square, "2.5", "needs its unit"),
        (parse_square, "25m", "between 2 mm and 50 cm"),
        (parse_square, "-3mm", "not a length"),
        (parse_counts, "9", "two whole numbers"),
        (parse_counts, "2x900", "3 to 40"),
    ],
)
def test_a_doubtful_board_is_asked_about(parse, text, cause):
    with pytest.raises(EyelineError, match=cause):
        parse(text)


@pytest.mark.parametrize("board", [OWN_BOARD, Board(6, 9)])
def test_the_printed_board_is_found_at_its_true_scale(board):
    png = Sheet(board, 0.02).encoded(".PNG")
    per_metre = int.from_bytes(png[png.index(b"pHYs") + 4 :][:4])
    found = Finder().find(cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_COLOR))
    assert len(found.pixels) == board.columns * board.rows
    assert np.linalg.norm(np.diff(found.grid, axis=0), axis=2) / per_metre == pytest.approx(0.02, abs=2e-5)


def test_a_pdf_has_the_papers_size_and_a_true_index():
    pdf = Sheet(OWN_BOARD, 0.03).encoded(".pdf").decode()
    assert "/MediaBox [0 0 1190.551 841.890]" in pdf and "30.000 30.000 re" in pdf  # A3, in points.
    index = pdf[int(pdf.split()[-2]) :].splitlines()
    assert [pdf[int(line[:10]) :][:7] for line in index[3:7]] == [f"{number} 0 obj" for number in range(1, 5)]
    with pytest.raises(EyelineError, match="does not fit on A4; its squares can be 22 mm"):
        Sheet(OWN_BOARD, 0.03, "A4")
