"""The stages that work on pictures, joined up for frames of one size."""

import logging
from collections.abc import Iterable

import cv2
import numpy as np

from ..calibration.camera import same_shape
from ..capture import Frame
from ..config import EyelineError, Settings
from ..config.threads import helper
from .background import ODDS_STEP, Background
from .belief import Belief
from .boxes import twice, window
from .cues.bodies import BodyCues
from .cues.parts import Part, described, moved
from .cut import BodyCut, Cue, planes_of
from .depth_cue import DepthCue
from .detect import Sighting
from .head import Head
from .moments import MomentClassifier
from .orientation import Reading, read, read_twice
from .scout import Scout
from .silhouettes import find_silhouettes
from .sizes import resized, working_size
from .track import Track, Tracker
from .trim_cue import TrimCue

HEAD_INTERVAL_S, RESTING_HEAD_S, HEADS_PER_SECOND = 0.055, 0.15, 90
SMALLEST_MOTION = 4  # Its height, at a quarter of the working size.

log = logging.getLogger(__name__)


class Stages:
    def __init__(self, size: tuple[int, int], settings: Settings, empty_room: np.ndarray | None, first_id: int) -> None:
        self.frame_size, self._settings = size, settings
        self._size = working = working_size(*size, settings.cut.pixels)
        self._scale = np.divide(size, working)
        if empty_room is not None and not same_shape(empty_room.shape[1::-1], size):
            shapes = f"{empty_room.shape[1]}x{empty_room.shape[0]}, and the frames are {size[0]}x{size[1]}"
            raise EyelineError(f"background.image is from another camera: it is {shapes}")
        self._silhouettes = settings.detection.method == "silhouette"
        if self._silhouettes and not settings.background.enabled:
            raise EyelineError("silhouettes are found by the background, so background.enabled must be true")
        if self._silhouettes and empty_room is None:
            log.warning("With no --background, the first frames serve as the empty room, and hide whoever is in them.")
        empty = None if empty_room is None else planes_of(resized(empty_room, working))
        self._background = (
            Background(working, settings.background.memory, empty) if settings.background.enabled else None
        )
        self._scout, self.belief = Scout(working, self._scale, settings.detection), Belief(working)
        self._cut = BodyCut(working, settings.cut)
        self.bodies = BodyCues(settings.cut, detected=self._silhouettes or "network" in settings.cut.cues)
        by_moments = settings.head.method == "moments" or settings.head.model
        self._moments = MomentClassifier.load(settings.head.model) if by_moments else None
        self.tracker = Tracker(working, settings.detection.threshold, settings.tracking.memory, first_id)
        self._depth = DepthCue(working, settings.background.memory if settings.background.enabled else None)
        self._helper = helper("eyeline-stages")  # It takes stages that share nothing with the others.

    @property
    def upset(self) -> bool:
        """Whether the camera has just moved, or the light jumped."""
        return self._background is not None and self._background.weight == 0

    def step(self, frame: Frame, passed: float, upcoming: Iterable[Frame] = ()) -> tuple[list[Track], np.ndarray]:
        """The people who are seen, by id, and the key of each pixel's track."""
        background, belief, chosen = self._background, self.belief, self._settings.cut.cues
        looking = self._silhouettes or self._scout.due(frame.time)
        if not looking and not any(track.shown for track in self.tracker.tracks):  # Only a look can find someone.
            self.tracker.advance(passed)
            self._scout.hurry(upcoming, frame.image.shape)
            return [], np.zeros(self._size[::-1], np.int32)
        image = resized(frame.image, self._size)
        planes = planes_of(image)
        comparing = self._helper.submit(background.evidence, planes) if background else None
        self._move(planes, passed)
        evidence = comparing.result() if comparing else np.zeros(planes.shape[1:], np.int8)
        if self._silhouettes:
            self._take(find_silhouettes(image, evidence), frame.time, planes, evidence)
        else:
            if looking:
                self._take(self._scout.look(frame, lambda: self._motions(evidence)), frame.time, planes, evidence)
                self._scout.plan(frame.time, self.tracker.tracks, self._motions(evidence))
            self._scout.hurry(upcoming, frame.image.shape)
        shown = sorted((t for t in self.tracker.tracks if t.shown and t.id), key=lambda track: track.id or 0)
        reading = self._helper.submit(self._read_heads, frame, shown, passed)
        if "pose" in chosen or "contour" in chosen:  # They start from the heads.
            reading.result()
        cut_out = [track for track in self.tracker.tracks if track.shown]
        weight = background.weight if background and "background" in chosen else 0.0
        self.bodies.study(image, frame.time, self.bodies.due(cut_out, frame.time, passed), belief, evidence, weight)
        cues: list[Cue] = [self.bodies]
        if frame.depth is not None and "trim" in chosen and cut_out:
            cues.append(TrimCue(frame.depth, frame.camera, belief, [track.key for track in cut_out], self._size))
        if frame.depth is not None and "depth" in chosen:
            self._depth.see(frame.depth, belief, [track.key for track in cut_out])
            cues.append(self._depth)
        owners = self._cut(planes, *self.bodies.prior(planes, belief), evidence, weight, cues)
        if background:
            background.learn(planes, frame.time, belief.suspect | (belief.odds > -1.5) | (owners[::2, ::2] > 0))
            if self._depth in cues:
                self._depth.learn(frame.time, background.occupied)
        reading.result()
        return shown, owners

    def poses(self, tracks: list[Track]) -> dict[int, tuple[Part, ...]]:
        """The parts that the pose cue has found, by id and in the frame's pixels."""
        whole, found = twice(np.array(self.frame_size)), {}
        for track in tracks:
            if track.id and (parts := self.bodies.studies[track].parts) is not None:
                found[track.id] = described(moved(parts, self._scale), (track.box * twice(self._scale)).clip(0, whole))
        return found

    def _move(self, planes: np.ndarray, passed: float) -> None:
        shown = [track for track in self.tracker.tracks if track.shown]
        self.belief.follow(resized(planes[1], (self._size[0] // 4, self._size[1] // 4)), occupied=bool(shown))
        self.tracker.advance(passed)
        for track in shown:
            if track.head.box is not None:
                track.head.box = track.head.box + twice(self.belief.motion(track.head.box))

    def _take(self, sighting: Sighting | None, time: float, planes: np.ndarray, evidence: np.ndarray) -> None:
        tracker = self.tracker
        seen = tracker.update(sighting, planes, evidence, time)
        missed = [track.key for track in tracker.tracks if track.shown and track.misses]
        self.belief.renew(sighting, {track.key: detection for track, detection in seen.items()}, missed)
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
        unowned = (evidence[2::4, 2::4] > 1 / ODDS_STEP) & (self.belief.owners[::2, ::2] == 0)
        if np.count_nonzero(unowned) < SMALLEST_MOTION:
            return []
        joined = cv2.morphologyEx(unowned.view(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 2), np.uint8))
        x, y, width, height, area = cv2.connectedComponentsWithStats(joined)[2][1:].T
        likely = (height >= SMALLEST_MOTION) & (width > 1) & (height >= width) & (area > 0.35 * width * height)
        return list(4.0 * np.column_stack([x, y - 0.15 * height, x + width, y + 1.15 * height])[likely])

    def _unlearn(self, track: Track, evidence: np.ndarray) -> None:
        """Drop a background that was learned with this person in it, before they were found."""
        part = window(track.box / 2, self.belief.odds.shape)
        known = evidence[::2, ::2][part][(self.belief.owners[part] == track.key) & (self.belief.odds[part] > 0)]
        if self._background and (known < -0.5 / ODDS_STEP).sum() > 0.6 * (known != 0).sum() + 4:
            part = window(track.box + (-4, -4, 4, 4), evidence.shape)
            self._background.forget(part)
            self._depth.forget(part)
            evidence[part] = 0

    def _is_due(self, head: Head, time: float) -> bool:
        assert head.box is not None
        return time - head.read_at >= (HEAD_INTERVAL_S if self.belief.stirs(head.box) else RESTING_HEAD_S)

    def _read_heads(self, frame: Frame, tracks: list[Track], passed: float) -> None:
        """New heads are read at once, and the others in turn, oldest reading first."""
        scale, heads = twice(self._scale), [track.head for track in tracks if track.head.box is not None]
        new = [head for head in heads if not head.found]
        due = sorted((h for h in heads if h.found and self._is_due(h, frame.time)), key=lambda h: h.read_at)
        due = due[: max(round(HEADS_PER_SECOND * min(passed, 1)), 1)]
        boxes = np.array([head.box for head in new + due]).reshape(-1, 4) * scale
        if not len(boxes):
            return
        if self._moments:
            readings, again = self._moments.read(frame.image, boxes), []
        else:
            readings = read(frame.image, boxes, np.array([head.readings % 2 == 1 for head in new + due]))
            again = [index for index in range(len(new)) if readings[index].presence > 0.15]
        if again:  # The person net's box is rough, so a new head is read once more in the better one.
            better = read_twice(frame.image, np.array([readings[index].box for index in again]))
            for index, reading in zip(again, better, strict=True):
                readings[index] = reading
        for head, r in zip(new + due, readings, strict=True):
            head.observe(Reading(r.yaw, r.pitch, r.uncertainty, r.box / scale, r.presence), frame.time)
