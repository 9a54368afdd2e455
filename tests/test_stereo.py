import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation
from support import eyeline, write_video
from support.cards import Cards

from eyeline.calibration import Camera, Rig
from eyeline.capture import Frame, open_source
from eyeline.config import EyelineError, Settings
from eyeline.pipeline import Pipeline
from eyeline.pipeline.rectify import LEFT, RIGHT, Rectifier
from eyeline.session import Session

PLAIN = Camera.from_fov(640, 480, 60)
BARREL = Camera(640, 480, 560, 562, 310, 250, (-0.25, 0.08, 0.001, -0.001, 0))
FISHEYE = Camera(640, 480, 480, 480, 325, 236, (0.05, -0.01, 0.0, 0.0), fisheye=True)
RIGS = {
    "parallel": Rig.parallel(PLAIN, 0.12),
    "askew": Rig(
        BARREL, Camera(800, 600, 690, 690, 420, 290, (-0.1, 0, 0, 0)), (0.02, 0.05, -0.03), (-0.15, 0.01, 0.02)
    ),
    "fisheye": Rig(FISHEYE, FISHEYE, (0.0, -0.02, 0.01), (-0.2, 0.0, 0.0)),
    "upright": Rig(PLAIN, PLAIN, (0.0, 0.0, 0.0), (0.0, -0.2, 0.0)),
}
PEOPLE = [(2, (-0.9, -0.6, 3.0)), (4, (0.9, -0.6, 5.5))]
PARALLEL = {"camera": {"fov": 60}, "stereo": {"baseline": 0.12}}


@pytest.fixture(scope="module")
def pair(scenes):
    def pair(rig, people, number=1):
        cards = Cards(scenes[-1])
        right = cards.view(rig.right, people, rig.rotation, rig.translation)[0] * 0.6 + 15  # Another exposure.
        return Frame(
            cards.view(rig.left, people)[0], number, number / 2, rig.left, right=right.astype(np.uint8), rig=rig
        )

    return pair


def check(people, placed, kinds=None):
    assert [person.position_kind for person in people] == (kinds or ["measured"] * len(placed))
    for person, (_, place) in zip(people, placed, strict=True):
        centre = np.multiply(place, 1 + 0.08 / np.linalg.norm(place))
        assert person.position == pytest.approx(
            centre, abs=(0.02 if person.position_kind == "measured" else 0.1) * place[2]
        )


@given(st.sampled_from([PLAIN, BARREL, FISHEYE]), st.floats(0, 640), st.floats(0, 480))
def test_a_lens_projects_back_what_it_unprojects(camera, x, y):
    assert camera.project(3 * camera.unproject(np.array([[x, y]])))[0] == pytest.approx([x, y], abs=0.01)


@given(st.sampled_from(list(RIGS.values())), st.floats(-0.3, 0.3), st.floats(-0.3, 0.3), st.floats(1, 20))
def test_rectified_points_share_a_row_and_give_their_depth(rig, x, y, z):
    rectifier, point = Rectifier(rig), np.array([[x * z, y * z, z]])
    left = rectifier.points(LEFT, rig.left.project(point))[0]
    right = rectifier.points(
        RIGHT, rig.right.project(Rotation.from_rotvec(rig.rotation).apply(point) + rig.translation)
    )[0]
    assert left - right == pytest.approx([rig.baseline_m / (rectifier.turns[LEFT] @ point[0])[2], 0], abs=1e-5)


@pytest.mark.parametrize("rig", RIGS)
def test_positions_are_measured_through_any_rig(pair, rig):
    scene = Pipeline().process(pair(RIGS[rig], PEOPLE))
    check(scene.people, PEOPLE)
    assert all(type(value) is float for value in scene.people[0].position) and json.dumps(scene.as_dict())


def test_twins_side_by_side_are_not_confused(pair):
    twins = [(2, (-0.5, -0.6, 4.0)), (2, (0.3, -0.6, 4.0))]
    check(Pipeline().process(pair(Rig.parallel(PLAIN, 0.8), twins)).people, twins)


def test_someone_half_hidden_in_the_right_view_is_measured(pair):
    people = [(4, (-0.82, -0.7, 5.0)), (2, (0.1, -0.4, 2.5))]
    check(Pipeline().process(pair(Rig.parallel(PLAIN, 0.6), people)).people, people)


def test_someone_outside_the_right_view_is_estimated(pair):
    people = [(2, (-1.35, -0.6, 3.0)), (4, (0.9, -0.6, 4.5))]
    check(Pipeline().process(pair(Rig.parallel(PLAIN, 0.9), people)).people, people, ["estimated", "measured"])


def test_a_measured_head_keeps_its_own_size_when_the_right_view_is_gone(pair):
    pipeline, frame = Pipeline(Settings(head={"height": 0.2})), pair(RIGS["parallel"], PEOPLE)
    pipeline.process(frame)
    check(pipeline.process(replace(frame, time=9, right=None, rig=None)).people, PEOPLE, ["estimated"] * 2)


@pytest.mark.parametrize("rig", [RIGS["parallel"], replace(RIGS["askew"], right=replace(BARREL, cx=335))])
def test_swapped_cameras_are_named(pair, rig):
    frame = pair(rig, PEOPLE)
    with pytest.raises(EyelineError, match="swapped"):
        Pipeline().process(replace(frame, image=frame.right, right=frame.image))


def test_a_rig_that_is_not_parallel_is_named(pair):
    frame = pair(replace(RIGS["parallel"], rotation=(0, 0, 0.08)), PEOPLE)
    with pytest.raises(EyelineError, match="do not line up"):
        Pipeline().process(replace(frame, rig=RIGS["parallel"]))


@pytest.mark.parametrize(("baseline", "warnings"), [(0.12, 0), (0.04, 1), (1.2, 1)])
def test_a_wrong_baseline_gets_one_warning(pair, caplog, baseline, warnings):
    frame, rig = pair(RIGS["parallel"], PEOPLE), Rig.parallel(PLAIN, baseline)
    list(Pipeline().run(replace(frame, time=i / 10, rig=rig) for i in range(12)))
    assert caplog.text.count("Check the baseline") == warnings


def test_files_are_paired_by_time(tmp_path):
    def video(name, times):
        return write_video(tmp_path / name, [np.full((48, 64, 3), 20 + round(400 * t), np.uint8) for t in times], times)

    left, right = (
        video("l.mp4", [i * 0.04 for i in range(12)]),
        video("r.mp4", [i * 0.02 for i in range(18) if not 6 < i < 10]),
    )
    with open_source(left, Settings(**PARALLEL), right=right) as source:
        frames = list(source)
    assert [frame.number for frame in frames if frame.right is None] == [5, 11, 12] and "3 of 12" in source.warning
    assert all(abs(frame.image.mean() - frame.right.mean()) < 4 for frame in frames[:4] + frames[5:9])


@pytest.mark.parametrize(
    ("settings", "right", "message"),
    [
        ({}, "r.mp4", "stereo needs --calibration"),
        (PARALLEL, None, "needs a second view"),
        (PARALLEL, "l.mp4", "both views"),
        (PARALLEL, "wide.mp4", "differ in shape"),
    ],
)
def test_a_wrong_rig_is_named(tmp_path, settings, right, message):
    for name, width in (("l.mp4", 64), ("r.mp4", 64), ("wide.mp4", 96)):
        write_video(tmp_path / name, [np.zeros((48, width, 3), np.uint8)])
    with pytest.raises(EyelineError, match=message):
        list(open_source(tmp_path / "l.mp4", Settings(**settings), right=right and tmp_path / right))


def test_analyze_takes_one_side_by_side_video(pair, tmp_path):
    frame = pair(RIGS["parallel"], PEOPLE)
    video = write_video(tmp_path / "both.mp4", [np.hstack([frame.image, frame.right])] * 4)
    assert (
        eyeline("analyze", video, "--side-by-side", "--baseline", 0.12, "--fov", 60, "--out", tmp_path).returncode == 0
    )
    with Session(tmp_path / "both") as session:
        check(list(session)[-1].people, PEOPLE)
