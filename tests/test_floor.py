import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eyeline.calibration import Camera
from eyeline.calibration.floor import Floor, floor_from_people, floor_from_points
from eyeline.capture import Frame
from eyeline.config import Settings
from eyeline.pipeline import Pipeline

RAYS = Camera.from_fov(52, 40, 65).unproject(np.mgrid[:52, :40].T.reshape(-1, 2) + 0.5).reshape(40, 52, 3)


def in_camera(floor, right, forward, up):
    return np.array([right, forward, up - floor.height]) @ np.array(floor.axes)


def room(floor, table_half_m):
    """The points of a floor, a wall at 7 m and a table."""
    right, forward, up = np.moveaxis(RAYS @ np.array(floor.axes).T, 2, 0)
    fall = np.maximum(-up, 1e-9)
    z, top = np.minimum(floor.height / fall, 7 / forward), (floor.height - 0.75) / fall
    z = np.where((abs(top * right) < table_half_m) & (abs(top * forward - 2.5) < table_half_m), top, z)
    return RAYS * np.random.default_rng(0).normal(z, 0.0015 * z**2)[..., None]


@given(st.floats(-30, 80), st.floats(-20, 20))
def test_the_axes_are_square_and_a_tilted_camera_looks_down(tilt, roll):
    floor = Floor(tilt, roll, 2.0, "given")
    assert np.array(floor.axes) @ np.array(floor.axes).T == pytest.approx(np.eye(3), abs=1e-9)
    assert floor.place((0, 0, 1)) == pytest.approx((0, np.cos(np.radians(tilt)), 2 - np.sin(np.radians(tilt))))


@settings(max_examples=40)
@given(st.floats(8, 45), st.floats(-8, 8), st.floats(1.2, 2.8))
def test_depth_gives_the_floor_and_not_the_table(tilt, roll, height):
    true = Floor(tilt, roll, height, "given")
    found = floor_from_points(room(true, 0.6), in_camera(true, 1, 3, 1.6)[None])
    assert (found.tilt, found.roll) == pytest.approx((tilt, roll), abs=1) and found.height == pytest.approx(
        height, abs=0.06
    )


def test_a_table_that_fills_the_view_or_nothing_at_all_is_no_floor():
    true = Floor(30, 0, 1.5, "given")
    assert floor_from_points(room(true, 9), in_camera(true, 0, 2, 1.25)[None]) is None
    assert floor_from_points(RAYS * np.nan, np.zeros((0, 3))) is None


def walker(floor, stature, size, distances):
    rows = []
    for forward in distances:
        top, toe, head = (
            in_camera(floor, 0, forward - d, up) for d, up in ((0, stature), (0.1, 0), (0, stature - 0.13))
        )
        rows.append([top[1] / top[2], toe[1] / toe[2], head[2] * size, 0.08])
    return np.array(rows)


@settings(max_examples=40)
@given(st.floats(0, 40), st.floats(1.2, 4), st.floats(1.55, 1.85), st.floats(0.92, 1.08))
def test_one_person_who_walks_gives_the_floor(tilt, height, stature, size):
    found = floor_from_people([walker(Floor(tilt, 0, height, "given"), stature, size, np.linspace(3, 7, 10))], 1.7)
    assert found.tilt == pytest.approx(tilt, abs=2.5) and found.height == pytest.approx(height, rel=0.13)


def test_one_person_who_stands_gives_it_only_with_the_tilt_or_the_height():
    people = [walker(Floor(20, 0, 2.4, "given"), 1.7, 1, [4])]
    assert floor_from_people(people, 1.7) is None
    assert floor_from_people(people, 1.7, tilt=20).height == pytest.approx(2.4, abs=0.05)
    assert floor_from_people(people, 1.7, height=2.4).tilt == pytest.approx(20, abs=1)


def test_the_demos_floor_is_found_from_its_people(scenes):
    floor = scenes[-1].floor
    assert (floor.kind, floor.tilt, floor.height) == (
        "people",
        pytest.approx(10.1, abs=3),
        pytest.approx(1.65, abs=0.25),
    )


def test_a_given_floor_stands(scenes):
    scene = Pipeline(Settings(camera={"tilt": 25, "height": 2.4})).process(Frame.from_image(scenes[0].image))
    assert scene.floor == Floor(25, 0, 2.4, "given")
