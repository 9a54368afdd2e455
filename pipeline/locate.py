"""Head positions in metres: from stereo or depth where they give an answer, and otherwise from the head's size."""

import logging
import math
from dataclasses import dataclass

import numpy as np

from ..calibration.camera import Vector
from ..capture import Frame
from .boxes import centre, extent, twice
from .depth import DepthGauge
from .distance import SIZE_RANGE, Measurement, Subject, is_head_sized
from .stereo import StereoGauge
from .track import Track

INTERVAL_S = 0.055
SMALLEST_BODY_M, CLEAR_HEAD_PX = 0.9, 16  # A smaller head is too easily mismatched to rule a person out.
SHARED_VIEW = 0.3  # Heads within this share of the width from the middle should be in both views.
MOST_FAILURES, SUCCESS, FAILURE_AT_THE_EDGE = 5, 2, 0.15  # All counted in failures to measure such a head.

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Location:
    position: Vector
    range_error: float
    kind: str


class Locator:
    def __init__(self, head_height_m: float) -> None:
        self._head_height_m, self._measured_at = head_height_m, -math.inf
        self._stereo, self._depth = StereoGauge(), DepthGauge(head_height_m)
        self._proven, self._warned, self._shortfall = False, False, 0.0

    def __call__(self, frame: Frame, tracks: list[Track], owners: np.ndarray) -> dict[Track, Location]:
        """The location of each track whose head is seen, and is of a head's size."""
        camera, scale = frame.camera, np.divide(frame.image.shape[1::-1], owners.shape[::-1])
        heads = {
            track: track.head.box * twice(scale) for track in tracks if track.head.found and track.head.box is not None
        }
        middles = centre(np.array(list(heads.values())).reshape(-1, 4))
        half = np.array([(0, track.head.height * scale[1] / 2) for track in heads]).reshape(-1, 2)
        rays, tops, chins = camera.unproject(np.vstack([middles, middles - half, middles + half])).reshape(3, -1, 3)
        # Off the axis, a ball looks taller.
        by_size = self._head_height_m * np.hypot(1, rays[:, 1]) / np.maximum(abs(chins[:, 1] - tops[:, 1]), 1e-6)
        subjects = [
            Subject(t.key, box, ray, z) for (t, box), ray, z in zip(heads.items(), rays, by_size.tolist(), strict=True)
        ]
        gauge = self._depth if frame.depth is not None else self._stereo if frame.right is not None else None
        if gauge and (frame.time - self._measured_at >= INTERVAL_S or not all(track.distance.count for track in heads)):
            self._measured_at = frame.time
            self._take(frame, list(zip(heads, subjects, gauge(frame, subjects, owners), strict=True)))
        locations = {}
        for track, subject in zip(heads, subjects, strict=True):
            if track.distance.no_head:
                continue
            (z, error), kind = track.distance.now(subject.by_size, track.head.height * scale[1], frame.time)
            x, y, _ = subject.ray.tolist()
            position = round(x * z, 3), round(y * z, 3), round(z, 3)
            locations[track] = Location(position, round(error * math.hypot(x, y, 1), 3), kind)
        return locations

    def _take(self, frame: Frame, results: list[tuple[Track, Subject, Measurement | None]]) -> None:
        sizes = [found.z / subject.by_size if found else math.nan for _, subject, found in results]
        fitting = [is_head_sized(size) for size in sizes]
        self._proven |= any(fitting)
        for (track, subject, found), size, fits in zip(results, sizes, fitting, strict=True):
            if found and fits:
                track.distance.observe(found, subject.by_size, frame.time)
            if found and self._proven:  # Until some head is of a right size, the scale may be what is wrong.
                body_m = size * self._head_height_m * float(extent(track.box).max()) / track.head.height
                clear = extent(subject.box)[1] >= CLEAR_HEAD_PX
                track.distance.judge(small_head=size <= SIZE_RANGE[0], small_body=clear and body_m < SMALLEST_BODY_M)
            telling = found or abs(centre(subject.box)[0] / frame.camera.width - 0.5) < SHARED_VIEW
            self._shortfall += -SUCCESS if fits else 1 if telling else FAILURE_AT_THE_EDGE
        if frame.right is not None and self._shortfall >= MOST_FAILURES and not self._warned:
            self._warned = True
            log.warning(
                "Most people are not found in both views, so their positions are estimated. Check the baseline and its "
                "unit, and that the rig is parallel or the calibration is its own."
            )
