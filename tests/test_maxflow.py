import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter

from eyeline.pipeline.maxflow import min_cut, pymaxflow_cut


def energy(mask, unary, right, down):
    parted = right[:, :-1][mask[:, :-1] != mask[:, 1:]], down[:-1][mask[:-1] != mask[1:]]
    return sum(costs.sum(dtype=np.int64) for costs in parted) - unary[mask].sum(dtype=np.int64)


def problem(seed, shape, gain, cost, smooth=0, holes=0):
    rng = np.random.default_rng(seed)
    field = gaussian_filter(rng.normal(size=shape), smooth)
    unary = np.clip(field / abs(field).max() * 2 * gain, -gain - 1, gain) * (rng.random(shape) >= holes)
    costs = np.minimum(rng.integers(0, 2 * cost + 1, (2, *shape)), cost)
    return unary.astype(np.int16), *costs.astype(np.int16)


@settings(max_examples=600, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 2**32),
    shape=st.tuples(st.integers(1, 60), st.integers(1, 60)),
    gain=st.sampled_from([1, 5, 100, 3000, 32767]),
    cost=st.sampled_from([0, 1, 5, 100, 3000, 32767]),
    smooth=st.sampled_from([0, 1, 4]),
    holes=st.sampled_from([0, 0.5, 0.95]),
)
def test_the_cut_equals_pymaxflows(pymaxflow, seed, shape, gain, cost, smooth, holes):
    arrays = problem(seed, shape, gain, cost, smooth, holes)
    ours, theirs = min_cut(*arrays), pymaxflow_cut(*arrays)
    assert energy(ours, *arrays) == energy(theirs, *arrays)
    assert (ours == theirs).all()


@pytest.mark.parametrize("seed", range(4))
def test_no_mask_of_a_small_grid_is_better(seed):
    arrays = problem(seed, (3, 4), 9, 4)
    masks = (np.reshape(bits, (3, 4)) for bits in itertools.product([False, True], repeat=12))
    assert energy(min_cut(*arrays), *arrays) == min(energy(mask, *arrays) for mask in masks)


def test_a_large_grid_of_extreme_values_does_not_overflow(pymaxflow):
    unary = np.full((400, 300), 32767, np.int16)
    unary[200:] = -32768
    unary[::7, ::5] = 0
    costs = np.full(unary.shape, 32767, np.int16)
    assert (min_cut(unary, costs, costs) == pymaxflow_cut(unary, costs, costs)).all()


def test_the_last_column_and_row_are_unused_and_nothing_is_changed():
    unary, right, down = problem(1, (20, 30), 50, 20)
    expected = min_cut(unary, right, down)
    right[:, -1] = down[-1] = -32768
    for array in (unary, right, down):
        array.flags.writeable = False
    assert (min_cut(unary, right, down) == expected).all()
    assert (min_cut(unary.T, down.T, right.T) == expected.T).all()


def test_wrong_arrays_are_refused():
    good = np.ones((3, 3), np.int16)
    for arrays, message in [
        ((good.astype(float), good, good), "int16"),
        ((good, good[1:], good), "one shape"),
        ((good, -good, good), "negative"),
        ((good, good, -good), "negative"),
    ]:
        with pytest.raises(ValueError, match=message):
            min_cut(*arrays)
    assert min_cut(good[:0], good[:0], good[:0]).shape == (0, 3)
