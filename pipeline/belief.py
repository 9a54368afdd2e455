"""The person net's evidence as two maps at half the working size, carried between its runs by optical flow."""

import math

import cv2
import numpy as np

from .boxes import extent, window
from .detect import Detection, Sighting
from .flow import Pyramid, flow, pyramid
from .jit import kernel

SURE = 9.0
LEAST_CLAIM, CLAIM_SLOPE = 0.18, 25.0  # Pixels that point to no known body lose their odds.
LEAST_WAY = 0.1  # Flow below this is noise.
KEPT_SHARE = 0.8  # Of the odds of someone whom a run of the net missed.


class Belief:
    """`odds` are the log-odds of a person. `owners` is the key of the likeliest track, or 0 far from all of them."""

    def __init__(self, size: tuple[int, int]) -> None:
        shape = (size[1] // 2, size[0] // 2)
        self.odds, self.owners = np.full(shape, -SURE, np.float32), np.zeros(shape, np.int32)
        self.suspect = np.zeros(shape, np.uint8)
        """255 where the net saw something of a person, tracked or not."""
        self._flow = np.zeros((shape[0] // 2, shape[1] // 2, 2), np.float32)
        self._pyramid: Pyramid | None = None

    def follow(self, grey: np.ndarray, *, occupied: bool) -> None:
        """Move the maps to a new frame, given in grey at a quarter of the size."""
        before, self._pyramid = self._pyramid, pyramid(grey)
        if occupied and before is not None:
            self._flow = flow(self._pyramid, before)
            self.odds, self.owners = _carried(self.odds, self.owners, self._flow)

    def motion(self, box: np.ndarray) -> np.ndarray:
        """How far the middle of a box of the last frame has moved, in working pixels."""
        ways = self._flow[window((box + extent(box)[[0, 1, 0, 1]] * (0.2, 0.2, -0.2, -0.2)) / 4, self._flow.shape)]
        return -4 * np.array(cv2.mean(ways)[:2]) if ways.size else np.zeros(2)

    def stirs(self, box: np.ndarray) -> bool:
        """Whether anything in a box has moved since the last frame."""
        return bool(abs(self._flow[window(box / 4, self._flow.shape)]).max(initial=0) > LEAST_WAY)

    def renew(self, sighting: Sighting | None, seen: dict[int, Detection], missed: list[int]) -> None:
        """Replace the maps by what was seen, by track key. The `missed` tracks keep their pixels for now."""
        odds, owners = np.full_like(self.odds, -SURE), np.zeros_like(self.owners)
        self.suspect = np.zeros_like(self.suspect)
        if sighting is not None:
            step = extent(sighting.view.box) / 2 / sighting.odds.shape[::-1]
            shift = sighting.view.box[:2] / 2 + step / 2 - 0.5
            part = window(sighting.view.box / 2, odds.shape)
            warp = np.column_stack([np.diag(step), shift - (part[1].start, part[0].start)])
            net = odds.copy()
            net[part] = cv2.warpAffine(sighting.odds, warp, net[part].shape[::-1], borderMode=cv2.BORDER_REPLICATE)
            self.suspect = cv2.compare(net, -1.5, cv2.CMP_GT)  # type: ignore[call-overload]
            claims = np.zeros_like(odds)
            for key, found in seen.items():
                _claim(net, found.claim, sighting.view.box / 2, found.box / 2, key, claims, odds, owners)
        for key in missed:
            kept = (self.owners == key) & (self.odds > odds) & (odds < 0)
            odds[kept], owners[kept] = np.minimum(self.odds[kept] * KEPT_SHARE, self.odds[kept]), key
        self.odds, self.owners = odds, owners


@kernel
def _between(values: np.ndarray, x: float, y: float) -> float:
    """Bilinear interpolation, with the border continued."""
    height, width = values.shape
    x, y = min(max(x, 0.0), width - 1.001), min(max(y, 0.0), height - 1.001)
    column, row = np.uint32(x), np.uint32(y)
    across, down = x - column, y - row
    upper = values[row, column] + across * (values[row, column + 1] - values[row, column])
    lower = values[row + 1, column] + across * (values[row + 1, column + 1] - values[row + 1, column])
    return upper + down * (lower - upper)


@kernel
def _claim(
    net: np.ndarray,
    claim: np.ndarray,
    view: np.ndarray,
    box: np.ndarray,
    key: int,
    claims: np.ndarray,
    odds: np.ndarray,
    owners: np.ndarray,
) -> None:
    """Give `key` the pixels in and near its box that no one has a better claim to."""
    margin = 2 + 0.1 * max(box[2] - box[0], box[3] - box[1])
    per_x, per_y = claim.shape[1] / (view[2] - view[0]), claim.shape[0] / (view[3] - view[1])
    for y in range(max(int(box[1] - margin), 0), min(math.ceil(box[3] + margin), odds.shape[0])):
        for x in range(max(int(box[0] - margin), 0), min(math.ceil(box[2] + margin), odds.shape[1])):
            if net[y, x] <= -SURE:
                continue
            outside = max(box[0] - x - 0.5, x + 0.5 - box[2], box[1] - y - 0.5, y + 0.5 - box[3], 0.0) / margin
            strength = _between(claim, (x + 0.5 - view[0]) * per_x - 0.5, (y + 0.5 - view[1]) * per_y - 0.5)
            strength = (strength + 0.1) * (1 - outside * outside)
            if strength > claims[y, x]:
                claims[y, x], owners[y, x] = strength, key
                odds[y, x] = max(min(net[y, x], SURE) + min(CLAIM_SLOPE * (strength - LEAST_CLAIM), 0.0), -SURE)


@kernel
def _carried(odds: np.ndarray, owners: np.ndarray, ways: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`ways`, at half their size, point from each new place to the old one."""
    height, width = odds.shape
    new_odds, new_owners = odds.copy(), owners.copy()
    for row in range(ways.shape[0]):
        for column in range(ways.shape[1]):
            dx, dy = 2 * ways[row, column, 0], 2 * ways[row, column, 1]
            if dx * dx + dy * dy < LEAST_WAY**2:  # Interpolating noise would only blur.
                continue
            for corner in range(4):
                x, y = 2 * column + corner % 2, 2 * row + corner // 2
                owner = owners[min(max(int(y + dy + 0.5), 0), height - 1), min(max(int(x + dx + 0.5), 0), width - 1)]
                new_odds[y, x], new_owners[y, x] = _between(odds, x + dx, y + dy) if owner else -SURE, owner
    return new_odds, new_owners
