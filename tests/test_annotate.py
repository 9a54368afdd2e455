import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.dummies import CAMERA, click, room

from eyeline.calibration import Camera
from eyeline.config import EyelineError
from eyeline.pipeline.annotate import depth_mask, follow_mask
from eyeline.pipeline.belief import Belief
from eyeline.pipeline.cloud import Cloud, Region
from eyeline.pipeline.trim import two_means
from eyeline.pipeline.trim_cue import TrimCue

CHEST = click(0, 1.2, 3)


def iou(first, second):
    return (first & second).sum() / (first | second).sum()


def test_a_click_parts_someone_from_the_floor_wall_and_cupboard_that_they_touch():
    depth, numbers = room([(0, 3)], wall_z=3.15, cupboard_x=0.78)
    assert iou(depth_mask(depth, CAMERA, [CHEST]), numbers == 1) > 0.85
    assert iou(depth_mask(depth, CAMERA, [CHEST], weight=None), numbers == 1) < 0.2


def test_a_click_picks_one_of_two_neighbours():
    depth, numbers = room([(0, 3), (0.85, 3)])
    for number, x in ((1, 0), (2, 0.85)):
        assert iou(depth_mask(depth, CAMERA, [click(x, 1.2, 3)]), numbers == number) > 0.85


def test_further_clicks_add_and_remove_the_part_under_them():
    depth, numbers = room([(0, 3)], cupboard_x=0.78)
    start, shin = numbers != 0, np.s_[350:410, :320]
    start[shin] = False
    removed = depth_mask(depth, CAMERA, [click(0.8, 0.5, 3, adds=False)], start)
    assert iou(removed, start & (numbers == 1)) > 0.95
    assert start[numbers == -1].all()
    added = depth_mask(depth, CAMERA, [click(-0.12, 0.3, 3)], removed)
    assert iou(added[shin], numbers[shin] == 1) > 0.8
    astray = depth_mask(depth, CAMERA, [click(-0.4, 0, 3)], added)
    assert 0 < (astray & ~added).sum() < 0.1 * added.sum()


def test_a_mask_follows_its_person_past_another_and_ends_when_they_are_gone():
    before, numbers = room([(-0.6, 2.6), (0, 3.2)])
    mask = depth_mask(before, CAMERA, [click(-0.6, 1.2, 2.6)])
    for step in range(1, 10):
        depth, numbers = room([(-0.6 + 0.12 * step, 2.6), (0, 3.2)], seed=step)
        mask, before = follow_mask(mask, before, depth, CAMERA), depth
        assert iou(mask, numbers == 1) > 0.85
    assert not follow_mask(mask, before, room([(0, 3.2)])[0], CAMERA).any()


def test_holes_in_the_depth_are_filled_inside_the_body_and_can_be_clicked_in():
    depth, _ = room([(0, 3)])
    depth[:165, 290:350] = depth[235:250, 312:327] = np.nan
    mask = depth_mask(depth, CAMERA, [CHEST])
    assert mask[235:250, 312:327].all()
    assert not mask[145, 320]
    assert depth_mask(depth, CAMERA, [CHEST, (320, 145, True)])[145, 320]
    with pytest.raises(EyelineError, match="no depth reading under the click"):
        depth_mask(depth, CAMERA, [(320, 100, True)])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"clicks": [(640, 10, True)]}, "outside the 640x480 picture"),
        ({"clicks": [(np.nan, 10, True)]}, "outside the 640x480 picture"),
        ({"depth": np.ones((480, 640), np.uint16)}, "float array of metres"),
        ({"depth": None}, "float array of metres"),
        ({"start": np.ones((4, 4), bool)}, "the mask has the shape"),
        ({"weight": 0}, "the weight must be"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(EyelineError, match=message):
        depth_mask(**{"depth": np.ones((480, 640)), "camera": CAMERA, "clicks": [CHEST]} | change)


@settings(max_examples=40)
@given(st.integers(0, 2**32), st.integers(1, 40), st.integers(1, 40), st.floats(0, 1))
def test_any_depth_map_is_split_into_facets_and_the_clicked_cell_is_kept(seed, width, height, spread):
    rng, camera = np.random.default_rng(seed), Camera.from_fov(width, height)
    depth = rng.lognormal(0.5, spread**3, (height, width)).astype(np.float32)
    depth[rng.random(depth.shape) < 0.2] = rng.choice([np.nan, 0, np.inf, -1])
    depth[0, 0] = 2
    region = Region.grown(Cloud(depth, camera), (0, 0))
    assert region.inside[0, 0]
    assert region.cells.all()
    mask = depth_mask(depth, camera, [(0, 0, True)])
    assert mask.any()
    assert follow_mask(mask, depth, depth, camera).shape == depth.shape
    assert not depth_mask(depth, camera, [(0, 0, True), (0, 0, False)]).all()


def test_as_a_cue_it_counts_against_the_cupboard_that_the_net_took_for_part_of_someone():
    depth, numbers = room([(0, 3)], cupboard_x=0.78)
    belief, odds = Belief((320, 240)), np.zeros((240, 320), np.float32)
    belief.owners[:] = 7 * (numbers[::4, ::4] != 0)
    belief.odds[:] = np.choose(numbers[::4, ::4] + 1, (1, -6, 4))
    TrimCue(depth, CAMERA, belief, [7, 8], (320, 240)).add(0, 0, odds, None, None)
    assert np.median(odds[numbers[::2, ::2] == -1]) < -1
    assert np.median(odds[numbers[::2, ::2] == 1]) > 1


def test_a_lower_weight_draws_the_second_centroid_toward_the_click():
    points = np.linspace([0, 0, 0], [1, 0, 0], 1001)
    for weight in (0.1, 0.4, 1):
        # The clusters part at weight * c / (1 + weight), and c lies halfway between there and 1.
        assert two_means(points, points[0], weight)[0] == pytest.approx((1 + weight) / (2 + weight), abs=0.002)
