"""What the page is told about one source: its newest scene, its recent episodes and how well it runs."""

import threading
import time
from collections import deque
from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from ..capture import Source
from ..pipeline import Episode, Scene, draw
from .outputs import Output
from .server import shown_size

HISTORY_S, RATE_S = 60.0, 2.0
TILE_SIDE = 640


class Feed(Output):
    """The loop adds scenes, and the server reads from another thread. `changed` is called after each change.

    `more` gives other things for the page to know.
    """

    def __init__(self, source: Source, more: Callable[[], dict[str, Any]] = dict) -> None:
        self.name, self.ended, self.fault = source.name, False, ""
        self.scene: Scene | None = None
        self.changed: Callable[[], object] = lambda: None
        self._source, self._more, self._lock = source, more, threading.Lock()
        self._episodes: dict[tuple[object, ...], Episode] = {}
        self._gaps: deque[tuple[float, float]] = deque(maxlen=32)
        self._arrivals: deque[float] = deque()
        self._delay_s: float | None = None

    def add(self, scene: Scene) -> None:
        with self._lock:
            if scene.after_gap and self.scene:
                self._gaps.append((self.scene.time, scene.time))
            self._episodes = {key: e for key, e in self._episodes.items() if e.end > scene.time - HISTORY_S}
            self._episodes |= {(e.kind, e.person, e.target, e.start): e for e in scene.episodes}
            self._arrivals.append(now := time.monotonic())
            while now - self._arrivals[0] > RATE_S and len(self._arrivals) > 2:
                self._arrivals.popleft()
            if scene.captured is not None:
                delay = time.time() - scene.captured
                self._delay_s = (
                    delay if self._delay_s is None or self._delay_s > 1 else 0.8 * self._delay_s + 0.2 * delay
                )
            self.scene = scene
        self.changed()

    def close(self, *, failed: bool) -> None:
        self.ended = True
        self.changed()

    def state(self) -> tuple[Scene | None, dict[str, Any]]:
        with self._lock:
            span = self._arrivals[-1] - self._arrivals[0] if self._arrivals else 0
            trouble = self._source.trouble
            return self.scene, {
                "scene": self.scene and self.scene.as_dict(),
                "history": [vars(episode) for episode in self._episodes.values()],
                "gaps": list(self._gaps),
                "fps": (len(self._arrivals) - 1) / span if span and not trouble else None,
                "delay": self._delay_s,
                "dropped": self._source.dropped,
                "live": self._source.live,
                "trouble": trouble,
                "ended": self.ended,
                "fault": self.fault,
                **self._more(),
            }

    def picture(self, scene: Scene, layers: Collection[str], /) -> np.ndarray:
        return draw(scene, layers, shown_size(scene.camera, TILE_SIDE if "tile" in layers else None))
