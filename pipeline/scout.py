"""Runs the person net when and where `Focus` says: ahead of time and beside the other stages, if the frame is there.

Where to look is settled after the run before, so the result is the same either way.
"""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future

import numpy as np

from ..capture import Frame
from ..config.settings import DetectionSettings
from ..config.threads import helper
from .boxes import twice
from .detect import Sighting, detect
from .focus import Focus
from .track import GLIDING_S, Track

HINT_SCORE = 0.4  # Of the threshold: what a sweep must find for the net to look closer.
RECENT_S = 1.0


class Scout:
    """`scale` takes the working picture to the frame."""

    def __init__(self, size: tuple[int, int], scale: np.ndarray, settings: DetectionSettings) -> None:
        self._focus, self._scale, self._hint = Focus(size, settings), scale, HINT_SCORE * settings.threshold
        self._zoom, self._worker = float(scale.mean()), helper("eyeline-net")
        self._boxes, self._speeds, self._time = np.zeros((0, 4)), np.zeros((0, 4)), 0.0
        self._early: tuple[float, Future[Sighting | None]] | None = None

    def due(self, time: float) -> bool:
        return time >= self._early[0] if self._early else self._focus.due(time)

    def look(self, frame: Frame, motions: Callable[[], list[np.ndarray]]) -> Sighting | None:
        """If there was nothing to look at, the `motions` of this very frame get a look."""
        early, self._early = self._early, None
        sighting = early[1].result() if early else self._run(frame)
        return sighting or self._look_at(frame, motions())

    def plan(self, time: float, tracks: Sequence[Track], motions: list[np.ndarray]) -> None:
        """Call it after each look, with what is known then."""
        near = [track for track in tracks if track.shown or time - track.seen < RECENT_S]
        self._boxes, self._time = np.array([track.box for track in near] + motions).reshape(-1, 4), time
        self._speeds = np.array([twice(track.velocity) for track in near] + [np.zeros(4)] * len(motions)).reshape(-1, 4)

    def hurry(self, upcoming: Iterable[Frame], shape: tuple[int, ...]) -> None:
        """Start on the frame that is due next, if it is among those that will surely follow."""
        frame = None if self._early else next((frame for frame in upcoming if self._focus.due(frame.time)), None)
        if frame and frame.image.shape == shape:
            self._early = frame.time, self._worker.submit(self._run, frame)

    def _run(self, frame: Frame) -> Sighting | None:
        boxes = list(self._boxes + self._speeds * min(frame.time - self._time, GLIDING_S))
        for sweep in self._focus.sweeps(frame.time, self._zoom):
            boxes += [d.box for d in detect(frame.image, self._scale, sweep).detections if d.score > self._hint]
        return self._look_at(frame, boxes)

    def _look_at(self, frame: Frame, boxes: list[np.ndarray]) -> Sighting | None:
        view = self._focus.view(frame.time, np.array(boxes).reshape(-1, 4), self._zoom)
        return detect(frame.image, self._scale, view) if view else None
