"""Lasting identities: detections are joined to tracks by place, size and the colours of the clothes."""

import math
from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import expit, logit

from .appearance import SHAPE, likeness, sample
from .boxes import around, centre, extent, overlaps, twice
from .detect import Detection, Sighting
from .distance import Distance
from .fixtures import Fixtures, Trial
from .head import Head
from .stillness import Stillness

FAINTEST, CLEAR = 0.07, 0.5  # Shares of the threshold: what keeps a track alive, and what may bring one back.
MOVING_ODDS, STILL_ODDS = 2.2, -0.8  # What it adds to a score's log-odds to differ from the background, or to match it.
LIFELESS_ODDS = -2.0  # What it adds not to stir at all.
SLUMP = 0.1  # Someone whose score once was this far above certain is never taken for a fixture.
STANDING_S = 1.5  # The time over which a track's scores are averaged.
COASTING_S = 0.35  # How long someone who was missed is still shown.
GLIDING_S = 1.5  # The time over which an unseen person's speed is forgotten.
PROBATION_S, HIDDEN_S = 0.25, 1.2  # How long a newcomer is watched, and how long someone unseen is expected back.


@dataclass(eq=False)
class Track:
    """`key` marks its pixels. It gets an `id` once it is surely a person."""

    key: int
    box: np.ndarray
    colours: np.ndarray
    score: float
    born: float
    seen: float
    id: int | None = None
    best_score: float = 0.0
    hits: int = 1
    misses: int = 0
    shown: bool = True
    velocity: np.ndarray = field(default_factory=lambda: np.zeros(2))
    head: Head = field(default_factory=Head)
    distance: Distance = field(default_factory=Distance)
    trial: Trial = field(init=False)

    def __post_init__(self) -> None:
        self.trial = Trial(self.box, self.born)

    def update(self, found: Detection, score: float, colours: np.ndarray, time: float, *, alone: bool) -> None:
        passed = max(time - self.seen, 0.03)
        # Of two opposite sides the calmer one counts, since an arm or an occlusion moves only one.
        sides = (found.box - self.box).reshape(2, 2)
        shift = (sides.mean(axis=0) + np.where(abs(sides[0]) < abs(sides[1]), sides[0], sides[1])) / 2
        self.velocity = self.velocity + shift / passed * max(1 / self.hits, min(passed / 0.5, 0.5))
        self.box = self.box + (found.box - self.box) * min(0.55 + found.score * 0.35 + 0.3 * self.misses, 1)
        if alone:
            self.colours += (colours - self.colours) * max(1 / (self.hits + 1), 0.06)
        self.score += (score - self.score) * max(1 / (self.hits + 1), min(passed / STANDING_S, 0.3))
        self.best_score = max(self.best_score, self.score)
        self.trial.see(self.box, min(passed, COASTING_S) * self.head.found)
        self.seen, self.hits, self.misses, self.shown = time, self.hits + 1, 0, True


class Tracker:
    def __init__(self, size: tuple[int, int], threshold: float, memory_s: float, first_id: int = 1) -> None:
        self.tracks: list[Track] = []
        self.next_id = first_id
        self._size, self._threshold, self._memory_s = np.array(size), threshold, memory_s
        self._certain = (1 + 2 * threshold) / 3 + 0.1
        self._next_key, self._first = 1, True
        self._stillness: Stillness | None = None
        self._fixtures = Fixtures()

    def advance(self, passed: float) -> None:
        for track in self.tracks:
            track.box = track.box + twice(track.velocity * min(passed, GLIDING_S))
            if not track.shown:
                track.velocity = track.velocity * math.exp(-passed / GLIDING_S)

    def update(
        self, sighting: Sighting | None, planes: np.ndarray, evidence: np.ndarray, time: float
    ) -> dict[Track, Detection]:
        """Take in a run of the net, or the lack of anything to look at. Returns the tracks that it saw."""
        self._stillness = self._stillness or Stillness(planes[1], time)
        self._stillness.see(planes[1], time)
        found = [d for d in sighting.detections if d.score >= FAINTEST * self._threshold / 4] if sighting else []
        boxes, scores = np.array([d.box for d in found]).reshape(-1, 4), np.zeros(len(found))
        colours = np.zeros((len(found), *SHAPE))
        for index, d in enumerate(found):
            assert sighting is not None
            moving, still = sample(planes, evidence, sighting.odds, d.claim, sighting.view.box, d.box, colours[index])
            odds = MOVING_ODDS * moving + STILL_ODDS * still + LIFELESS_ODDS * self._stillness.of(d.box)
            scores[index] = expit(logit(d.score) + odds)
        expected = [track for track in self.tracks if track.shown or time - track.seen <= HIDDEN_S]
        pairs = self._pairs(expected, boxes, scores, colours, time) if found and expected else {}
        crowding = overlaps(boxes, boxes) * (scores > self._threshold) * (1 - np.eye(len(found)))
        for track, index in pairs.items():
            track.update(found[index], scores[index], colours[index], time, alone=crowding[index].max() < 0.15)
        for track in self.tracks:
            if track not in pairs:
                track.misses += 1
                recent = time - track.seen <= COASTING_S or track.misses == 1
                track.shown = track.shown and recent and track.hits > 2 and self._share_inside(track.box) > 0.6
        self.tracks = [
            t for t in self.tracks if not t.misses or (t.id and (t.shown or time - t.seen <= self._memory_s))
        ]
        taken = list(pairs.values())
        for track in [t for t in pairs if t.trial.failed(time) and max(t.score, t.best_score - SLUMP) < self._certain]:
            self._fixtures.add(track.box, time)
            self.tracks.remove(track)
            del pairs[track]
        needed = np.where(self._fixtures.among(boxes, time), self._certain, self._threshold)
        for index in np.argsort(boxes[:, 0], kind="stable").tolist():
            if index not in taken and scores[index] >= needed[index] and crowding[index, taken].max(initial=0) < 0.4:
                self.tracks.append(Track(self._next_key, boxes[index], colours[index], scores[index], time, time))
                pairs[self.tracks[-1]], self._next_key = index, self._next_key + 1
        for track, index in pairs.items():
            if track.id is None and self._proven(track, found[index], time):
                self._name(track, time)
        self._first = False
        return {track: found[index] for track, index in pairs.items()}

    def _share_inside(self, box: np.ndarray) -> float:
        return float(extent(box.clip(0, twice(self._size))).prod() / (extent(box).prod() + 1e-6))

    def _proven(self, track: Track, found: Detection, time: float) -> bool:
        """A whole, plain person counts at once. Anything else must last, since a limb that enters first says little."""
        entering = min(track.box[0], self._size[0] - track.box[2]) < 2
        if self._first or (track.score >= self._certain and found.head_score > 0.4 and not entering):
            return True
        return track.score >= self._threshold and track.hits >= 2 and time - track.born >= PROBATION_S

    def _name(self, track: Track, time: float) -> None:
        """Give a newcomer the id of whoever went missing and is most like them, or else a new one."""
        if missing := [t for t in self.tracks if t.id and not t.shown and t.seen < track.born]:
            shared, distance, growth, alike, unseen = self._compare(missing, track.box[None], track.colours[None], time)
            # The longer and further someone was away, the more alike they must look.
            doubt = np.minimum(unseen / 4, 1) * (1 - shared)
            margin = (alike - 0.74 - 0.14 * doubt - 0.05 * distance) * ((distance < 1) & (growth < 0.8))
            if margin.max() > 0:
                before = missing[int(margin.argmax())]
                track.id, track.best_score, track.distance = before.id, before.best_score, before.distance
                track.colours, track.trial = (track.colours + before.colours) / 2, before.trial
                self.tracks.remove(before)
                return
        track.id, self.next_id = self.next_id, self.next_id + 1

    def _compare(
        self, tracks: list[Track], boxes: np.ndarray, colours: np.ndarray, time: float
    ) -> tuple[np.ndarray, ...]:
        """For each track and box: IoU, distance as a share of how far it can have come, change of size, and likeness.

        Last comes a column of how long each track was unseen.
        """
        expected = np.array([track.box for track in tracks])
        size, middle = extent(expected).clip(min=2), centre(expected).clip(0, self._size)
        unseen, novice = np.array([[[time - track.seen], [track.hits < 3]] for track in tracks]).transpose(1, 0, 2)
        reach = size.max(axis=1, keepdims=True) * (0.22 + (0.55 + novice) * np.minimum(unseen, 8) ** 0.8)
        distance = np.linalg.norm(middle[:, None] - centre(boxes), axis=2) / reach
        growth = abs(np.log(extent(boxes)[:, 1].clip(min=2) / size[:, 1:]))
        alike = likeness(np.array([track.colours for track in tracks]), colours)
        return overlaps(around(middle, size), boxes), distance, growth, alike, unseen

    def _pairs(
        self, tracks: list[Track], boxes: np.ndarray, scores: np.ndarray, colours: np.ndarray, time: float
    ) -> dict[Track, int]:
        """Clear detections are shared out first; faint ones may then keep a track alive."""
        shared, distance, growth, alike, _ = self._compare(tracks, boxes, colours, time)
        shown, nameless = np.array([[[t.shown], [t.id is None]] for t in tracks]).transpose(1, 0, 2)
        costs = 0.6 * (1 - shared) + 0.5 * distance + 0.4 * growth + 2.2 * (1 - alike) + 0.15 * ~shown + 0.3 * nameless
        near = ((shared > 0.3) & (shown | (alike > 0.7))) | (
            (distance < 1) & (growth < 0.5) & (alike > 0.65 + 0.1 * ~shown)
        )
        # Something that never was surely a person, and has long been unlike one, needs a full score to go on.
        doubted = np.array([[t.best_score < self._certain and t.score < CLEAR * self._threshold] for t in tracks])
        clear = near & (scores >= np.where(doubted, 1, CLEAR) * self._threshold)
        faint = (shared > 0.4) & (alike > 0.65) & (scores >= FAINTEST * self._threshold) & ~doubted
        pairs: dict[int, int] = {}
        for allowed in (clear, faint):
            allowed[list(pairs)] = False
            allowed[:, list(pairs.values())] = False
            if pairs:  # A faint box over someone who is accounted for is a double.
                allowed &= overlaps(boxes, boxes[list(pairs.values())]).max(axis=1) < 0.45
            rows, columns = linear_sum_assignment(np.where(allowed, costs - 2.5, 0))
            pairs |= {row: column for row, column in zip(rows, columns, strict=True) if allowed[row, column]}
        return {tracks[row]: int(column) for row, column in pairs.items()}
