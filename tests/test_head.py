import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eyeline.config import EyelineError
from eyeline.pipeline import head_orientation
from eyeline.pipeline.detect import _plausible
from eyeline.pipeline.ellipse import fit_ellipse
from eyeline.pipeline.head import Head
from eyeline.pipeline.orientation import Reading, facing, wrapped


@given(st.integers(20, 60), st.floats(0.7, 0.95), st.lists(st.floats(-0.12, 0.12), min_size=4, max_size=4))
def test_the_ellipse_finds_the_head_above_the_shoulders(tall, aspect, errors):
    owners, wide = np.zeros((300, 300), np.uint8), round(tall * aspect)
    cv2.ellipse(owners, (150, 100), (wide, tall), 0, 0, 360, 7, -1)
    owners[100:, 150 - wide // 2 : 150 + wide // 2] = owners[100 + round(1.15 * tall) :, 30:270] = 7
    box = np.array([150.5 - wide, 100.5 - tall, 150.5 + wide, 100.5 + tall]) + np.multiply(errors, wide)
    *fit, support = fit_ellipse(owners.astype(np.int32), 7, box)
    assert fit == pytest.approx([150.5, 100.5, wide + 0.5, tall + 0.5], abs=0.5 + 0.05 * tall) and support > 0.85


def test_without_a_contour_the_ellipse_is_the_boxes():
    assert fit_ellipse(np.ones((99, 99), np.int32), 1, np.array([40.0, 30, 60, 60])) == (50, 45, 10, 15, 0)


def followed(yaws):
    head, result = Head(), []
    for index, yaw in enumerate(yaws):
        head.observe(Reading(wrapped(yaw), 0, 10, np.array([0.0, 0, 30, 30]), 1), index / 15)
        result.append(head.yaw)
    return np.array(result)


def test_a_resting_head_is_steadied_across_the_seam():
    assert wrapped(followed(np.random.default_rng(0).normal(180, 4, 200)) - 180).std() < 2.4


def test_a_turn_is_followed_without_lag():
    yaws = [0, 0, 0, 20, 45, 70, 90, 90]
    assert followed(yaws) == pytest.approx(yaws, abs=5)


def test_one_flipped_reading_is_ignored_and_two_are_believed():
    assert followed([10, 10, 170, 10, 170, 170]) == pytest.approx([10, 10, 10, 10, 10, 170], abs=1)


def test_the_eight_classes():
    names = [facing(yaw) for yaw in (0, 22, 23, 90, 135, 180, -180, -135, -90, -23)]
    assert " ".join(names) == "front front front-right right back-right back back back-left left front-left"


def test_orientation_has_the_documented_signs(scenes):
    image, boxes = scenes[0].image, [person.head_box for person in scenes[0].people]
    angles = head_orientation(image, boxes)
    assert angles[0, 0] > 45 and angles[2, 0] < -45  # The outer two face each other.
    mirrored = head_orientation(image[:, ::-1], [(image.shape[1] - x - w, y, w, h) for x, y, w, h in boxes])
    assert mirrored * (-1, 1, 1) == pytest.approx(angles, abs=1)
    assert head_orientation(image, []).shape == (0, 3)


@pytest.mark.parametrize("boxes", [[(1, 2, 3)], [(1, 2, 0, 4)], [(1, 2, np.nan, 4)], [(500, 2, 9, 9)], "head"])
def test_bad_boxes_are_refused(boxes):
    with pytest.raises(EyelineError, match="head box"):
        head_orientation(np.zeros((50, 50, 3), np.uint8), boxes)


def test_a_badge_or_a_hand_is_no_rival_to_the_head():
    standing, lying = (0, 0, 120, 400), (0, 0, 400, 120)
    head, badge, hand = (40, 0, 80, 55), (55, 90, 62, 98), (0, 220, 35, 260)
    found = _plausible(np.array([standing, lying], float), np.array([head, badge, hand], float))
    assert found[0] == pytest.approx([1, 0, 0.3]) and found[1, 2] == 1
