"""Stores a source's own pictures in a session, on a thread of its own."""

import queue
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np

from ..capture import Frame
from ..capture.recorded import Clip, clip_file
from .video import VideoWriter

BACKLOG_S = 0.5


class MediaWriter:
    """It adds to `clips`, and calls `changed` each time. `skipped` counts the frames that it had no time for."""

    def __init__(self, folder: Path, fps: float, clips: list[Clip], changed: Callable[[], None]) -> None:
        self.skipped = 0
        self._folder, self._fps, self._clips, self._changed = folder, fps, clips, changed
        self._waiting: queue.Queue[tuple[Frame, float, bool]] = queue.Queue(max(round(BACKLOG_S * fps), 2))
        self._after_gap = False
        self._views: dict[str, VideoWriter] = {}
        self._files, self._pool = ExitStack(), ThreadPoolExecutor(1, "encoder")
        self._work = self._pool.submit(self._run)

    def add(self, frame: Frame, time: float, *, wait: bool) -> None:
        self._after_gap |= frame.after_gap and time > 0
        try:
            with suppress(queue.ShutDown):
                self._waiting.put((frame, time, self._after_gap), wait)
            self._after_gap = False
        except queue.Full:
            self.skipped += 1

    def check(self) -> None:
        """Raises what stopped the writing, if anything did."""
        if self._work.done():
            self._work.result()

    def close(self) -> None:
        self._waiting.shutdown()
        self._pool.shutdown()
        self._work.result()

    def _run(self) -> None:
        try:
            with suppress(queue.ShutDown), self._files:
                while True:
                    self._write(*self._waiting.get())
        finally:
            self._waiting.shutdown(immediate=True)

    def _write(self, frame: Frame, time: float, after_gap: bool) -> None:
        clip = self._clips[-1] if self._clips else None
        if (
            not clip
            or clip.camera != frame.camera
            or (clip.rig and frame.rig and clip.rig != frame.rig)
            or (clip.depth and frame.depth is not None and clip.depth_unit != frame.depth_unit)
        ):
            self._files.close()
            self._views.clear()
            self._clips.append(clip := Clip(start=time, camera=frame.camera))
        opened = len(self._views)
        self._add("video", frame.image, time)
        if frame.right is not None:
            clip.rig = frame.rig
            self._add("right", frame.right, time)
        if frame.depth is not None:
            clip.depth, clip.depth_unit = True, frame.depth_unit
            if frame.depth_unit:
                counts = np.rint(np.fmax(frame.depth, 0) / np.float32(frame.depth_unit)).astype(np.uint16)
                self._add("depth", counts, time, "gray16le")
            else:
                self._add("depth", np.ascontiguousarray(frame.depth, "<f4")[..., None].view(np.uint8), time, "bgra")
        if after_gap:
            clip.resumed.append(time)
        if after_gap or len(self._views) > opened:
            self._changed()

    def _add(self, view: str, image: np.ndarray, time: float, lossless: str | None = None) -> None:
        if view not in self._views:
            path, size = clip_file(self._folder, view, len(self._clips) - 1), (image.shape[1], image.shape[0])
            self._views[view] = VideoWriter(path, size, self._fps, lossless=lossless)
            self._files.callback(self._views[view].close)
        self._views[view].add(image, time)
