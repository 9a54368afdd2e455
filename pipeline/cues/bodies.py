"""The cues that come from studying each person: when they are renewed, and what they add to the cut."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from scipy.special import expit

from ...config.settings import CutSettings
from ..background import ODDS_STEP
from ..belief import SURE, Belief
from ..boxes import around, centre, extent, twice, window
from ..cut import UNIT, cut_picture
from ..track import Track
from . import colour
from .crop import Crop, beyond
from .learned import learned
from .outline import LIKELY, find_outline
from .parts import TORSO, moved
from .pose import MOST_ODDS, Pose, find_pose, pose_odds
from .segments import SHAPE, Segments, find_segments

STUDIES_PER_SECOND, NEW_COLOURS = 6, 0.6  # The share of a table that one study replaces.
COLOUR_PIXELS, SEED_ODDS, DECIDED = 6000, 1.0, 4.5
TRUSTED_SCORES = (0.6, 0.9)  # The colours and pose of a doubtful person would only confirm it.
REACH, SLOPE = 0.1, 30.0  # How far pixels outside a box are considered, and how their odds fall, by `beyond`.
PRIOR_SHARE, SMOOTHNESS, RELEARNING = 0.4, 6.0, 2  # For cuts in the crop, where no network gives seeds.


class Weights(NamedTuple):
    """Of three cues' log-odds; the share of the cost of parting pixels that the segments decide; and the weight of the
    pose beside the detector's word on whose a pixel is.
    """

    colour: float
    pose: float
    outline: float
    segments: float
    parting: float


@dataclass(eq=False)
class Study:
    """What is known of one track, in the working picture."""

    time: float = -math.inf
    colours: np.ndarray | None = None
    parts: np.ndarray | None = None
    framing: int = 0
    segments: Segments | None = None
    outline: np.ndarray | None = None


class BodyCues:
    """`detected` says whether the detector's own pixels count. If not, it only says where people and heads are."""

    def __init__(self, settings: CutSettings, *, detected: bool) -> None:
        self._settings, self._cues, self._detected = settings, frozenset(settings.cues), detected
        self.weights = Weights(*learned("cues")["detected" if detected else "alone"].tolist())
        self.studies: dict[Track, Study] = {}
        self._allowance = 0.0
        self._planes, self._owners = np.zeros((3, 0, 0), np.uint8), np.zeros((0, 0), np.int32)

    def due(self, tracks: list[Track], time: float, passed: float) -> list[Track]:
        """Those who are new, and then as many of those studied longest ago as there is time for."""
        self.studies = {track: self.studies.get(track) or Study() for track in tracks}
        if not self._cues & {"colour", "pose"}:
            return []
        new = [track for track in tracks if self.studies[track].time == -math.inf]
        old = [track for track in tracks if self._settings.refresh <= time - self.studies[track].time < math.inf]
        if self._settings.refresh:
            self._allowance = min(self._allowance % 1 + STUDIES_PER_SECOND * passed, STUDIES_PER_SECOND)
            old = sorted(old, key=lambda track: self.studies[track].time)[: int(self._allowance)]
        return new + old

    def study(
        self,
        image: np.ndarray,
        time: float,
        due: Collection[Track],
        belief: Belief,
        evidence: np.ndarray,
        weight: float,
    ) -> None:
        """`evidence` is the background's, and counts `weight` times."""
        for track, study in self.studies.items():
            if track in due:
                crop = Crop(image, track.box) if "pose" in self._cues else Crop(image, track.box, COLOUR_PIXELS)
                self._renew(study, track, crop, self._known(track, crop, belief, evidence, weight))
                study.time = time
            elif study.parts is not None:
                trunk = around(study.parts[TORSO, :4].reshape(2, 2).mean(axis=0), study.parts[TORSO, [4, 4]])
                study.parts = moved(study.parts, np.ones(2), belief.motion(trunk))
            if "contour" in self._cues:
                study.segments = find_segments(image, track.box, self._settings.contour_norm)
                study.outline = find_outline(study.segments, track.head.box)

    def _known(
        self, track: Track, crop: Crop, belief: Belief, evidence: np.ndarray, weight: float
    ) -> np.ndarray | None:
        """This person's log-odds in the crop, by the detector and the background."""
        if not self._detected:
            return None
        part = window(crop.region / 2, belief.odds.shape)
        odds = belief.odds[part] + evidence[::2, ::2][part] * np.float32(weight * ODDS_STEP)
        return cv2.resize(np.where(belief.owners[part] == track.key, odds, -MOST_ODDS), crop.shape[::-1])

    def _renew(self, study: Study, track: Track, crop: Crop, known: np.ndarray | None) -> None:
        pose = None
        if "pose" in self._cues and track.head.found and track.head.box is not None:
            pose = find_pose(crop, track.head.box, track.head.yaw, known)
        study.parts, study.framing = (pose.parts, pose.framing) if pose else (None, 0)
        if "colour" in self._cues:
            table = _colours(crop, pose, known)
            study.colours = table if study.colours is None else study.colours + NEW_COLOURS * (table - study.colours)

    def prior(self, planes: np.ndarray, belief: Belief) -> tuple[np.ndarray, np.ndarray]:
        """Log-odds of a person at half size, and whose each pixel would be. The poses decide between neighbours."""
        odds, owners = belief.odds, belief.owners
        if not self._detected:
            odds, owners = self._from_shapes(odds.shape)
        elif "pose" in self._cues:
            odds, owners = self._with_poses(odds, owners)
        self._planes, self._owners = planes, owners
        return odds, owners

    def _trust(self, track: Track) -> float:
        return float(np.interp(track.score, TRUSTED_SCORES, (0, 1))) if self._detected else 1.0

    def _from_shapes(self, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
        odds, owners = np.full(shape, -SURE, np.float32), np.zeros(shape, np.int32)
        claims = np.full(shape, -np.inf, np.float32)
        for track, study in self.studies.items():
            part, box, posed = _half_size(track, study, shape, 3 * REACH)
            outside = SLOPE * beyond(box, owners[part].shape).clip(min=0)
            posed = _oval(box, outside.shape) if posed is None else posed
            own = posed - outside > claims[part]
            claims[part][own], owners[part][own] = (posed - outside)[own], track.key
            odds[part][own] = (posed * self.weights.pose * ("pose" in self._cues) - outside)[own].clip(min=-SURE)
        return odds, owners

    def _with_poses(self, odds: np.ndarray, before: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        owners, claims, added = before.copy(), np.ones_like(odds), np.zeros_like(odds)
        halves = [(track, *_half_size(track, study, odds.shape, REACH)) for track, study in self.studies.items()]
        for taking in (False, True):
            for track, part, box, posed in halves:
                if posed is None:
                    continue
                claim = self.weights.parting * posed + (not taking)
                own = before[part] == track.key
                if taking:
                    own = (before[part] > 0) & (claim > claims[part]) & (posed > 0) & (beyond(box, posed.shape) < 0)
                claims[part][own], owners[part][own] = claim[own], track.key
                added[part][own] = self._trust(track) * posed[own]
        return odds + self.weights.pose * added * (abs(odds) < DECIDED), owners

    def add(self, left: int, top: int, odds: np.ndarray, right: np.ndarray, down: np.ndarray) -> None:
        """Change a window's log-odds and parting costs in place."""
        for track, study in self.studies.items():
            if study.colours is not None:
                place = self._planes, left, top, self._owners, track.key, track.box
                colour.add_colours(*place, study.colours, self._trust(track) * self.weights.colour, DECIDED, odds)
            if study.segments is not None and study.outline is not None:
                part = window(study.segments.region - (left, top, left, top), odds.shape)
                if odds[part].size:
                    x, y, (height, width) = left + part[1].start, top + part[0].start, odds[part].shape
                    own = self._owners[np.ix_(np.arange(y, y + height) // 2, np.arange(x, x + width) // 2)] == track.key
                    inside, likely = _contour_maps(study.segments, study.outline, (x, y), (width, height))
                    odds[part] += self.weights.outline * inside * (own & (abs(odds[part]) < DECIDED))
                    dear = (1 - likely) * self._settings.smoothness * UNIT
                    for costs in (right, down):
                        costs[part] = costs[part] + self.weights.segments * own * (dear - costs[part])


def _colours(crop: Crop, pose: Pose | None, known: np.ndarray | None) -> np.ndarray:
    """A table learned from the seeds. If they come from the shape alone, it is learned again from cuts of the crop."""
    entries = crop.bins + colour.cells(crop.box, crop.shape)
    if known is not None:
        person = expit(1.5 * known)
        return colour.learn(entries, person, 1 - person)
    shape, seeds = _oval(crop.box, crop.shape), np.zeros(crop.shape, np.int8)
    if pose is not None:
        shape, seeds = pose_odds(crop.parts_inward(pose.parts), pose.framing, crop.shape), pose.seeds
    shape = shape - SLOPE / PRIOR_SHARE * crop.beyond.clip(0, REACH)
    person = expit(1.5 * shape + SEED_ODDS * seeds)
    for _ in range(RELEARNING):
        odds = PRIOR_SHARE * shape + colour.learn(entries, person, 1 - person).take(entries)
        person = cut_picture(crop.image, odds, SMOOTHNESS).astype(np.float32)
    return colour.learn(entries, person, 1 - person)


def _oval(box: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The log-odds of a body of which only the box is known."""
    (x, y), (width, height) = centre(box), extent(box).clip(min=1) / 2
    down, across = (np.arange(shape[0]) + 0.5 - y) / height, (np.arange(shape[1]) + 0.5 - x) / width
    return (2 - 4 * across**2 - 2 * down[:, None] ** 4).clip(min=-MOST_ODDS).astype(np.float32)


def _half_size(
    track: Track, study: Study, shape: tuple[int, ...], reach: float
) -> tuple[tuple[slice, slice], np.ndarray, np.ndarray | None]:
    """The part of a half-size map around a track; and in that part, its box and its pose's log-odds."""
    part = window(around(centre(track.box), extent(track.box) + 2 * reach * extent(track.box).mean()) / 2, shape)
    corner, size = (
        np.array([part[1].start, part[0].start]),
        (part[0].stop - part[0].start, part[1].stop - part[1].start),
    )
    posed = (
        None if study.parts is None else pose_odds(moved(study.parts, np.full(2, 0.5), -corner), study.framing, size)
    )
    return part, track.box / 2 - twice(corner), posed


def _contour_maps(
    found: Segments, outline: np.ndarray, corner: tuple[int, int], size: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray]:
    """In a part of the picture: from -1 outside the outline to 1 inside, and from 0 to 1 near a likely segment."""
    step = extent(found.region) / SHAPE[::-1]
    inside = np.full(SHAPE, -1, np.float32)
    cv2.fillPoly(inside, [((outline - found.region[:2]) / step).astype(np.int32)], 1)
    maps = cv2.blur(inside, (7, 7)), np.minimum(cv2.dilate(found.likelihood, np.ones((3, 3))) / LIKELY, 1)
    warp = np.column_stack([np.diag(step), found.region[:2] - corner + step / 2 - 0.5])
    first, second = (cv2.warpAffine(each, warp, size, borderMode=cv2.BORDER_REPLICATE) for each in maps)
    return first, second
