"""The stages that work on pictures, joined up for frames of one size."""

from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np

from ..calibration.camera import same_shape
from ..capture import Frame
from ..config import EyelineError, Settings
from .background import ODDS_STEP, Background
from .belief import Belief
from .boxes import twice, window
from .cut import BodyCut
from .depth import DepthCue
from .detect import detect
from .focus import Focus
from .orientation import Reading, read, read_twice
from .sizes import resized, working_size
from .track import Track, Tracker

HEAD_INTERVAL_S, HEADS_PER_SECOND = 0.055, 90
HINT_SCORE = 0.4  # Of the threshold: what a sweep must find for the net to look closer.
SMALLEST_MOTION = 4  # Its height, at a quarter of the working size.


class Stages:
    def __init__(self, size: tuple[int, int], settings: Settings, empty_room: np.ndarray | None, first_id: int) -> None:
        self.frame_size, self._settings = size, settings
        self._size = working = working_size(*size, settings.cut.pixels)
        self._scale = np.divide(size, working)
        if empty_room is not None and not same_shape(empty_room.shape[1::-1], size):
            shapes = f"{empty_room.shape[1]}x{empty_room.shape[0]}, and the frames are {size[0]}x{size[1]}"
            raise EyelineError(f"background.image is from another camera: it is {shapes}")
        empty = None if empty_room is None else _planes(resized(empty_room, working))
        self._background = (
            Background(working, settings.background.memory, empty) if settings.background.enabled else None
        )
        self._focus, self._belief = Focus(working, settings.detection), Belief(working)
        self._cut = BodyCut(working, settings.cut)
        self.tracker = Tracker(working, settings.detection.threshold, settings.tracking.memory, first_id)
        self._depth = DepthCue(working, settings.background.memory if settings.background.enabled else None)
        self._helper = ThreadPoolExecutor(1, "eyeline-stages")  # It takes stages that share nothing with the others.

    @property
    def upset(self) -> bool:
        """Whether the camera has just moved, or the light jumped."""
        return self._background is not None and self._background.weight == 0

    def step(self, frame: Frame, passed: float) -> tuple[list[Track], np.ndarray]:
        """The people who are seen, by id, and the key of each pixel's track."""
        background, belief = self._background, self._belief
        planes = _planes(resized(frame.image, self._size))
        comparing = self._helper.submit(background.evidence, planes) if background else None
        self._move(planes, passed)
        evidence = comparing.result() if comparing else np.zeros(planes.shape[1:], np.int8)
        if self._focus.due(frame.time):
            self._look(frame, planes, evidence)
        shown = sorted((t for t in self.tracker.tracks if t.shown and t.id), key=lambda track: track.id or 0)
        reading = self._helper.submit(self._read_heads, frame, shown, passed)
        depth = None if frame.depth is None else self._depth
        if frame.depth is not None:
            self._depth.see(frame.depth, belief, [track.key for track in self.tracker.tracks if track.shown])
        owners = self._cut(planes, belief, evidence, background.weight if background else 0.0, depth)
        if background:
            background.learn(planes, frame.time, belief.suspect | (belief.odds > -1.5) | (owners[::2, ::2] > 0))
            if depth:
                depth.learn(frame.time, background.occupied)
        reading.result()
        return shown, owners

    def _move(self, planes: np.ndarray, passed: float) -> None:
        shown = [track for track in self.tracker.tracks if track.shown]
        self._belief.follow(resized(planes[1], (self._size[0] // 4, self._size[1] // 4)), occupied=bool(shown))
        self.tracker.advance(passed)
        for track in shown:
            if track.head.box is not None:
                track.head.box = track.head.box + twice(self._belief.motion(track.head.box))

    def _look(self, frame: Frame, planes: np.ndarray, evidence: np.ndarray) -> None:
        tracker, zoom, time = self.tracker, float(self._scale.mean()), frame.time
        boxes = [track.box for track in tracker.tracks if track.shown or time - track.seen < 1] + self._motions(
            evidence
        )
        for sweep in self._focus.sweeps(time, zoom):
            found = detect(frame.image, self._scale, sweep).detections
            boxes += [d.box for d in found if d.score > HINT_SCORE * self._settings.detection.threshold]
        view = self._focus.view(time, np.array(boxes).reshape(-1, 4), zoom)
        sighting = detect(frame.image, self._scale, view) if view else None
        seen = tracker.update(sighting, planes, evidence, time)
        missed = [track.key for track in tracker.tracks if track.shown and track.misses]
        self._belief.renew(sighting, {track.key: detection for track, detection in seen.items()}, missed)
        for track in tracker.tracks:
            if track in seen:
                track.head.anchor(seen[track].head, seen[track].head_score, track.box)
                self._unlearn(track, evidence)
            elif not track.shown:
                track.head.lose()

    def _motions(self, evidence: np.ndarray) -> list[np.ndarray]:
        """Boxes around upright patches that differ from the background and belong to nobody."""
        if self._background is None or self._background.weight < 0.7:
            return []
        unowned = (evidence[2::4, 2::4] > 1 / ODDS_STEP) & (self._belief.owners[::2, ::2] == 0)
        if np.count_nonzero(unowned) < SMALLEST_MOTION:
            return []
        joined = cv2.morphologyEx(unowned.view(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 2), np.uint8))
        x, y, width, height, area = cv2.connectedComponentsWithStats(joined)[2][1:].T
        likely = (height >= SMALLEST_MOTION) & (width > 1) & (height >= width) & (area > 0.35 * width * height)
        return list(4.0 * np.column_stack([x, y - 0.15 * height, x + width, y + 1.15 * height])[likely])

    def _unlearn(self, track: Track, evidence: np.ndarray) -> None:
        """Drop a background that was learned with this person in it, before they were found."""
        part = window(track.box / 2, self._belief.odds.shape)
        known = evidence[::2, ::2][part][(self._belief.owners[part] == track.key) & (self._belief.odds[part] > 0)]
        if self._background and (known < -0.5 / ODDS_STEP).sum() > 0.6 * (known != 0).sum() + 4:
            part = window(track.box + (-4, -4, 4, 4), evidence.shape)
            self._background.forget(part)
            self._depth.forget(part)
            evidence[part] = 0

    def _read_heads(self, frame: Frame, tracks: list[Track], passed: float) -> None:
        """New heads are read at once, and the others in turn, oldest reading first."""
        scale, heads = twice(self._scale), [track.head for track in tracks if track.head.box is not None]
        new = [head for head in heads if not head.found]
        due = sorted(
            (h for h in heads if h.found and frame.time - h.read_at >= HEAD_INTERVAL_S), key=lambda h: h.read_at
        )
        due = due[: max(round(HEADS_PER_SECOND * min(passed, 1)), 1)]
        boxes = np.array([head.box for head in new + due]).reshape(-1, 4) * scale
        readings = (
            read(frame.image, boxes, np.array([head.readings % 2 == 1 for head in new + due])) if len(boxes) else []
        )
        again = [index for index in range(len(new)) if readings[index].presence > 0.15]
        if again:  # The person net's box is rough, so a new head is read once more in the better one.
            better = read_twice(frame.image, np.array([readings[index].box for index in again]))
            for index, reading in zip(again, better, strict=True):
                readings[index] = reading
        for head, r in zip(new + due, readings, strict=True):
            head.observe(Reading(r.yaw, r.pitch, r.uncertainty, r.box / scale, r.presence), frame.time)


def _planes(image: np.ndarray) -> np.ndarray:
    planes = np.empty((3, *image.shape[:2]), np.uint8)
    cv2.split(image, list(planes))
    return planes
