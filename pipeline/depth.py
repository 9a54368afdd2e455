"""Head positions from a depth map."""

import math

import numpy as np

from ..capture import Frame
from ..config import EyelineError
from .distance import CHEST_M, LEANING_M, SURFACE_M, Measurement, Subject, is_head_sized
from .jit import kernel

NOISE_M, NOISE_PER_M = 0.03, 0.006  # A sensor's error grows with the square of the distance.
ABSURD_SIZES, USUAL_SCALES = (0.4, 2.2), (1, 100, 256, 1000, 4000, 5000, 10000)


class DepthGauge:
    def __init__(self, head_height_m: float) -> None:
        self._head_height_m, self._proven = head_height_m, False

    def __call__(self, frame: Frame, subjects: list[Subject], owners: np.ndarray) -> list[Measurement | None]:
        assert frame.depth is not None
        results: list[Measurement | None] = []
        sizes = []
        for subject in subjects:
            head, chest, beside = _readings(frame.depth, owners, subject.key, subject.box)
            along = 1 / math.hypot(*subject.ray)
            # A reading far behind the chest went past the head, as it does where hair returns no light.
            if head > 0 and not head > chest * 1.05 + 3 * LEANING_M:
                results.append(Measurement(head + SURFACE_M * along, 0.015 + NOISE_PER_M / 3 * head**2))
            else:
                results.append(Measurement(chest + CHEST_M * along, LEANING_M) if chest > 0 else None)
            if head > 0 and subject.box[3] - subject.box[1] >= 16 and not beside < 1.08 * head:  # So it is no poster.
                sizes.append(head / subject.by_size)
        self._proven |= any(map(is_head_sized, sizes))
        if sizes and not self._proven and frame.depth_scale:
            self._check(float(np.median(sizes)), frame.depth_scale)
        return results

    def _check(self, size: float, scale: float) -> None:
        if not ABSURD_SIZES[0] < size < ABSURD_SIZES[1]:
            likely = min(USUAL_SCALES, key=lambda usual: abs(math.log(usual / scale / size)))
            raise EyelineError(
                f"the depth scale is wrong: at {scale:g} units a metre, people are absurdly "
                f"{'small' if size < 1 else 'large'} (heads of {100 * size * self._head_height_m:.0f} cm); "
                f"try --depth-scale {likely}"
            )


@kernel
def quantile(values: np.ndarray, count: int, share: float) -> float:
    """By selection, which reorders the first `count` values. NaN if there are under five."""
    if count < 5:
        return np.nan
    low, high, wanted = 0, count - 1, int(share * count)
    while low < high:
        pivot, i, j = values[(low + high) // 2], low, high
        while i <= j:
            while values[i] < pivot:
                i += 1
            while values[j] > pivot:
                j -= 1
            if i <= j:
                values[i], values[j], i, j = values[j], values[i], i + 1, j - 1
        low, high = (i if j < wanted else low), (j if wanted < i else high)
    return values[wanted]


@kernel
def _readings(depth: np.ndarray, owners: np.ndarray, key: int, head: np.ndarray) -> np.ndarray:
    """The depth of the middle of the head, of the chest, and of what is beside the head."""
    result, values, side = np.empty(3), np.empty(144), 12
    across, down = owners.shape[1] / depth.shape[1], owners.shape[0] / depth.shape[0]
    for part, (reach, upper, lower) in enumerate(((0.33, 0.2, 0.9), (0.7, 1.3, 2.4), (1.3, -0.3, 0.6))):
        count = 0
        for row in range(side):
            y = head[1] + (upper + (lower - upper) * (row + 0.5) / side) * (head[3] - head[1])
            for column in range(side):
                x = (head[0] + head[2]) / 2 + reach * (2 * (column + 0.5) / side - 1) * (head[2] - head[0])
                inside = 0 <= x < depth.shape[1] and 0 <= y < depth.shape[0] and 0 < depth[int(y), int(x)] < np.inf
                if inside and (owners[int(y * down), int(x * across)] == key) == (part < 2):
                    values[count] = depth[int(y), int(x)]
                    count += 1
        result[part] = quantile(values, count if count >= 20 else 0, 0.5)
    return result
