"""Lasting identities: detections are joined to tracks by place, size and the colours of the clothes."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import expit, logit

from .background import ODDS_STEP
from .boxes import around, centre, extent, overlaps, twice
from .detect import Detection, Sighting
from .distance import Distance
from .head import Head
from .jit import kernel

FAINTEST, CLEAR = 0.07, 0.5  # Shares of the threshold: what keeps a track alive, and what may bring one back.
MOVING_ODDS, STILL_ODDS = 2.2, -0.8  # What it adds to a score's log-odds to differ from the background, or to match it.
STANDING_S = 1.5  # The time over which a track's scores are averaged.
COASTING_S = 0.35  # How long someone who was missed is still shown.
GLIDING_S = 1.5  # The time over which an unseen person's speed is forgotten.
BANDS, LEVELS = 3, 5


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
        self.seen, self.hits, self.misses, self.shown = time, self.hits + 1, 0, True


class Tracker:
    def __init__(self, size: tuple[int, int], threshold: float, memory_s: float, first_id: int = 1) -> None:
        self.tracks: list[Track] = []
        self.next_id = first_id
        self._size, self._threshold, self._memory_s = np.array(size), threshold, memory_s
        self._certain = (1 + 2 * threshold) / 3 + 0.1  # Such a score makes a person at once, and for good.
        self._next_key, self._first = 1, True

    def advance(self, passed: float) -> None:
        for track in self.tracks:
            track.box = track.box + twice(track.velocity * min(passed, GLIDING_S))
            if not track.shown:
                track.velocity = track.velocity * math.exp(-passed / GLIDING_S)

    def update(
        self, sighting: Sighting | None, planes: np.ndarray, evidence: np.ndarray, time: float
    ) -> dict[Track, Detection]:
        """Take in a run of the net, or the lack of anything to look at. Returns the tracks that it saw."""
        found = [d for d in sighting.detections if d.score >= FAINTEST * self._threshold / 4] if sighting else []
        boxes, scores = np.array([d.box for d in found]).reshape(-1, 4), np.array([d.score for d in found])
        colours = np.zeros((len(found), BANDS, LEVELS**3))
        if sighting is not None:
            for index, d in enumerate(found):
                moving, still = _sample(
                    planes, evidence, sighting.odds, d.claim, sighting.view.box, d.box, colours[index]
                )
                scores[index] = expit(logit(d.score) + MOVING_ODDS * moving + STILL_ODDS * still)
        pairs = self._pairs(boxes, scores, colours, time) if found and self.tracks else {}
        crowding = overlaps(boxes, boxes) * (scores > self._threshold) * (1 - np.eye(len(found)))
        for track, index in pairs.items():
            track.update(found[index], scores[index], colours[index], time, alone=crowding[index].max() < 0.15)
        for track in self.tracks:
            if track not in pairs:
                track.misses += 1
                inside = extent(track.box.clip(0, twice(self._size))).prod() / (extent(track.box).prod() + 1e-6)
                track.shown &= (
                    (time - track.seen <= COASTING_S or track.misses == 1) and inside > 0.6 and track.hits > 2
                )
        self.tracks = [
            t for t in self.tracks if not t.misses or (t.id and (t.shown or time - t.seen <= self._memory_s))
        ]
        taken = list(pairs.values())
        for index in np.argsort(boxes[:, 0], kind="stable").tolist():
            if index not in taken and scores[index] >= self._threshold and crowding[index, taken].max(initial=0) < 0.4:
                self.tracks.append(Track(self._next_key, boxes[index], colours[index], scores[index], time, time))
                pairs[self.tracks[-1]], self._next_key = index, self._next_key + 1
        for track in pairs:
            proven = track.score >= self._threshold and track.hits >= 2 and time - track.born >= 0.15
            if track.id is None and (self._first or proven or track.score >= self._certain):
                track.id, self.next_id = self.next_id, self.next_id + 1
        self._first = False
        return {track: found[index] for track, index in pairs.items()}

    def _pairs(self, boxes: np.ndarray, scores: np.ndarray, colours: np.ndarray, time: float) -> dict[Track, int]:
        """Clear detections are shared out first; faint ones may then keep a shown track alive."""
        tracks = self.tracks
        expected = np.array([track.box for track in tracks])
        size = extent(expected).clip(min=2)
        middle = centre(expected).clip(0, self._size)
        unseen = np.array([[time - track.seen] for track in tracks])
        shown = np.array([[track.shown] for track in tracks])
        novice = np.array([[track.hits < 3] for track in tracks])
        shared = overlaps(around(middle, size), boxes)
        likeness = (
            np.sqrt([track.colours.ravel() for track in tracks]) @ np.sqrt(colours.reshape(len(boxes), -1)).T / BANDS
        )
        reach = size.max(axis=1, keepdims=True) * (0.22 + (0.55 + novice) * np.minimum(unseen, 8) ** 0.8)
        distance = np.linalg.norm(middle[:, None] - centre(boxes), axis=2) / reach
        growth = abs(np.log(extent(boxes)[:, 1].clip(min=2) / size[:, 1:]))
        costs = 0.6 * (1 - shared) + 0.5 * distance + 0.4 * growth + 2.2 * (1 - likeness) + 0.15 * ~shown
        costs += np.array([[0.3 * (track.id is None)] for track in tracks])
        nearby = (shared > 0.3) | ((distance < 1) & (growth < 0.5) & (likeness > 0.6))
        # The longer and further someone was away, the more alike they must look.
        returned = (distance < 1) & (growth < 0.8) & (likeness > 0.7 + 0.17 * np.minimum(unseen / 4, 1) * (1 - shared))
        clear = scores >= CLEAR * self._threshold
        # Something that never was surely a person, and has long been unlike one, needs a full score to go on.
        doubted = np.array([[t.best_score < self._certain and t.score < CLEAR * self._threshold] for t in tracks])
        clear = np.where(doubted, scores >= self._threshold, clear)
        faint = (shared > 0.4) & (unseen < 1) & (likeness > 0.65) & (scores >= FAINTEST * self._threshold) & ~doubted
        pairs: dict[int, int] = {}
        for allowed in (np.where(shown, nearby, returned) & clear, faint):
            allowed[list(pairs)] = False
            allowed[:, list(pairs.values())] = False
            if pairs:  # A faint box over someone who is accounted for is a double.
                allowed &= overlaps(boxes, boxes[list(pairs.values())]).max(axis=1) < 0.45
            rows, columns = linear_sum_assignment(np.where(allowed, costs - 2.5, 0))
            pairs |= {row: column for row, column in zip(rows, columns, strict=True) if allowed[row, column]}
        return {tracks[row]: int(column) for row, column in pairs.items()}


@kernel
def _sample(
    planes: np.ndarray,
    evidence: np.ndarray,
    odds: np.ndarray,
    claim: np.ndarray,
    view: np.ndarray,
    box: np.ndarray,
    counts: np.ndarray,
) -> tuple[float, float]:
    """Fill a histogram of brightness and two tints for each band of a body, from a sample of its own pixels.

    Returns the shares of those that differ from the background, and that match it.
    """
    across, down, owned, moving, still = 16, 12 * BANDS, 0, 0, 0
    for row in range(down):
        y = box[1] + (row + 0.5) / down * (box[3] - box[1])
        v = min(max((y - view[1]) / (view[3] - view[1]), 0.0), 0.9999)
        for column in range(across):
            x = box[0] + (column + 0.5) / across * (box[2] - box[0])
            u = min(max((x - view[0]) / (view[2] - view[0]), 0.0), 0.9999)
            own = odds[int(v * odds.shape[0]), int(u * odds.shape[1])] > 0.5
            own &= claim[int(v * claim.shape[0]), int(u * claim.shape[1])] > 0.5
            i, j = min(int(y), planes.shape[1] - 1), min(int(x), planes.shape[2] - 1)
            owned += own
            moving += own and evidence[i, j] > 1 / ODDS_STEP
            still += own and evidence[i, j] < -1 / ODDS_STEP
            b, g, r = float(planes[0, i, j]), float(planes[1, i, j]), float(planes[2, i, j])
            total = b + g + r + 45
            light = min(math.sqrt(total / 810) * 1.3 - 0.3, 0.9999) * (LEVELS - 1)
            red = min(max(0.5 + 2.6 * (r - g) / total, 0.0), 0.9999) * (LEVELS - 1)
            blue = min(max(0.5 + 2.6 * (b - (r + g) / 2) / total, 0.0), 0.9999) * (LEVELS - 1)
            for corner in range(8):  # Each sample is shared among the nearest bins.
                index, share = 0, 1.0 if own else 0.01
                for axis, place in enumerate((light, red, blue)):
                    upper = corner >> axis & 1
                    index = index * LEVELS + int(place) + upper
                    share *= place - int(place) if upper else 1 - place + int(place)
                counts[row * BANDS // down, index] += share
    for band in range(BANDS):
        total = counts[band].sum()
        for index in range(counts.shape[1]):
            counts[band, index] /= total
    return moving / (owned + 20), still / (owned + 20)
