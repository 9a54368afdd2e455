import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.cards import WALL_M, Cards

from benchmarks.measures import mask_iou
from eyeline.calibration import Camera
from eyeline.capture import Frame
from eyeline.config import EyelineError
from eyeline.pipeline import Pipeline
from eyeline.pipeline.belief import Belief
from eyeline.pipeline.depth import quantile
from eyeline.pipeline.depth_cue import DepthCue

CAMERA, PLACE = Camera.from_fov(640, 480, 60), (0.5, -0.6, 3.0)


@pytest.fixture(scope="module")
def view(scenes):
    return Cards(scenes[-1]).view(CAMERA, [(2, PLACE)])


def seen(image, depth, scale=None):
    return Pipeline().process(Frame(image, 1, 0, CAMERA, depth=depth, depth_scale=scale))


@given(st.lists(st.integers(0, 9), min_size=5, max_size=40), st.floats(0, 0.99))
def test_selection_agrees_with_sorting(values, share):
    assert quantile(np.array(values, float), len(values), share) == sorted(values)[int(share * len(values))]


def test_the_centre_lies_behind_the_surface(view):
    (person,) = seen(*view, 1000).people
    assert person.position_kind == "measured"
    assert np.linalg.norm(person.position) == pytest.approx(np.linalg.norm(PLACE) + 0.08, abs=0.02)


@pytest.mark.parametrize(("rows", "kind"), [(slice(165), "measured"), (slice(None), "estimated")])
def test_holes_over_the_head_fall_back_on_the_chest_and_then_on_size(view, rows, kind):
    depth = view[1].copy()
    depth[rows] = np.nan
    (person,) = seen(view[0], depth).people
    assert person.position_kind == kind and person.position[2] == pytest.approx(
        3.08, abs=0.05 if kind == "measured" else 0.4
    )


def test_a_doll_beside_a_person_is_nobody(scenes):
    image, depth = Cards(scenes[-1]).view(CAMERA, [(2, PLACE), (4, (-0.9, -0.6, 4.0))])
    assert len(seen(image, depth).people) == 2
    scene = seen(image, np.where(depth == 4, np.float32(1), depth))
    (person,) = scene.people
    assert person.position[2] == pytest.approx(3.08, abs=0.05) and set(np.unique(scene.mask)) == {0, person.id}


def test_depth_sharpens_the_mask(view):
    true = view[1] < WALL_M
    assert 1 - mask_iou(seen(*view).mask > 0, true) < 0.75 * (1 - mask_iou(seen(view[0], None).mask > 0, true))


def test_the_depth_background_speaks_for_what_is_nearer_and_is_silent_on_holes():
    cue, nobody, occupied = DepthCue((64, 64), 10), Belief((64, 64)), np.zeros((32, 32), np.uint8)
    occupied[8:16] = 1
    for step in range(100):
        depth = np.full((64, 64), 3, np.float32)
        depth[16:32], depth[40:44] = (3, 3) if step < 10 else (2.6, np.nan)
        cue.see(depth, nobody, [])
        cue.learn(step / 10, occupied * (step >= 10))
    odds, (right, down) = np.zeros((64, 64), np.float32), np.full((2, 64, 64), 100, np.int16)
    cue.add(0, 0, odds, right, down)
    assert odds[16:32].min() > 2 and odds[:16].max() < -2 and not odds[40:44].any()
    assert np.flatnonzero(down[:, 0] < 100).tolist() == [15, 31] and right.min() == 100


@pytest.mark.parametrize(("true", "stated", "size"), [(1000, 5000, "small"), (5000, 1000, "large"), (1000, 1, "large")])
def test_a_wrong_scale_is_named_with_the_likely_one(view, true, stated, size):
    with pytest.raises(EyelineError, match=f"absurdly {size}.*--depth-scale {true}$"):
        seen(view[0], view[1] * np.float32(true / stated), stated)


def test_a_picture_on_the_wall_is_no_proof_of_a_wrong_scale(view):
    assert seen(view[0], np.full_like(view[1], 0.7), 1000).people[0].position_kind == "estimated"
