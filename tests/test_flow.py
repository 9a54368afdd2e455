"""Optical flow, on pictures whose motion is known."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eyeline.pipeline.flow import flow, pyramid


def texture(seed, shape=(120, 160)):
    noise = np.random.default_rng(seed).normal(size=shape)
    waves = sum(cv2.GaussianBlur(noise, None, blur) * blur for blur in (1, 3, 8))
    return cv2.normalize(waves, None, 20, 220, cv2.NORM_MINMAX, cv2.CV_8U)


def shifted(picture, dx, dy):
    return cv2.warpAffine(picture, np.array([[1, 0, dx], [0, 1, dy]], float), None, borderMode=cv2.BORDER_REFLECT)


@given(st.integers(0, 9), st.floats(1, 9), st.floats(0, 2 * np.pi), st.integers(0, 20))
def test_a_shift_is_found_though_the_light_changes(seed, length, angle, brighter):
    before, way = texture(seed), length * np.array([np.cos(angle), np.sin(angle)])
    found = flow(pyramid(shifted(before, *way) + np.uint8(brighter)), pyramid(before))[15:-15, 15:-15]
    assert np.quantile(np.linalg.norm(found + way, axis=2), 0.95) < 0.25


def test_what_moves_leaves_the_rest_at_rest():
    before, now, thing = texture(0), texture(0), texture(1, (50, 24))
    before[30:80, 60:84], now[32:82, 64:88] = thing, thing
    found = flow(pyramid(now), pyramid(before))
    assert np.median(found[36:78, 68:84], axis=(0, 1)) == pytest.approx((-4, -2), abs=0.1)
    assert abs(found[:, :45]).max() < 0.1 and abs(found[:, 105:]).max() < 0.1


@given(st.integers(16, 70), st.integers(16, 70), st.integers(0, 9))
def test_unrelated_pictures_of_any_size_give_finite_ways(height, width, seed):
    first, second = np.random.default_rng(seed).integers(0, 256, (2, height, width), np.uint8)
    found = flow(pyramid(first), pyramid(second))
    assert found.shape == (height, width, 2) and np.isfinite(found).all()
