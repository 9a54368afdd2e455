"""The pictures that a session holds, as a source."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from pydantic import BaseModel, ValidationError

from ..calibration import Camera, Rig
from ..config import EyelineError
from .depth import in_metres
from .reader import SAME_TIME_S, Picture, Reader, folder_name

MANIFEST, DATABASE, VERSION = "manifest.json", "session.sqlite", 1


class Clip(BaseModel):
    """A stretch with one geometry, from `start`. `resumed` has the time of each first picture after downtime.

    With `depth_unit`, depth is stored as 16-bit counts of it, and otherwise as the four bytes of each float.
    """

    start: float
    camera: Camera
    rig: Rig | None = None
    depth: bool = False
    depth_unit: float | None = None
    resumed: list[float] = []


class Media(BaseModel):
    """The part of a session's manifest that says where its pictures are."""

    format: int
    fps: float = 25.0
    path: str | None = None
    clips: list[Clip] = []


def clip_file(folder: Path, view: str, index: int) -> Path:
    """`view` is video, right or depth."""
    return folder / (f"{view}-{index + 1}.mp4" if index else f"{view}.mp4")


def check_format(folder: Path, version: int) -> None:
    if version > VERSION:
        raise EyelineError(f"{folder} is from a newer Eyeline (format {version}): upgrade to open it")


class Recorded(Reader):
    def __init__(self, folder: Path) -> None:
        self.path, self.name, self.stem = folder, str(folder), folder_name(folder)
        self._folder, self._from = folder, 0.0

    def open(self) -> None:
        try:
            media = Media.model_validate_json((self._folder / MANIFEST).read_bytes())
        except OSError as error:
            raise EyelineError(f"cannot read the session {self.name}: {error.strerror}") from None
        except ValidationError:
            raise EyelineError(f"the session {self.name} is damaged: its {MANIFEST} cannot be read") from None
        check_format(self._folder, media.format)
        if not media.clips:
            hint = f"; its source is {media.path}" if media.path else ""
            raise EyelineError(f"the session {self.name} holds no pictures{hint}")
        self._clips, self.fps = media.clips, media.fps

    def seek(self, stamp: float) -> None:
        self._from = stamp

    def pictures(self) -> Iterator[Picture]:
        first, count = max(bisect_right(self._clips, self._from + SAME_TIME_S, key=lambda clip: clip.start) - 1, 0), 0
        for index in range(first, len(self._clips)):
            try:
                for picture in self._clip(index):
                    count += 1
                    yield picture
            except (av.FFmpegError, OSError, IndexError) as error:
                reason = getattr(error, "strerror", "a file holds no video")
                self.warning = f"the pictures of {self.name} break off after {count} frames: {reason}"
        if not count and not self._from:
            raise EyelineError(self.warning or f"the session {self.name} ended before its first picture was stored")

    def close(self) -> None:
        """Files are open only within `pictures`."""

    def _clip(self, index: int) -> Iterator[Picture]:
        clip, converter = self._clips[index], VideoReformatter()

        def colour(frame: av.VideoFrame, camera: Camera) -> np.ndarray:
            image = converter.reformat(frame, format="bgr24", threads=1).to_ndarray()
            return np.ascontiguousarray(image[: camera.height, : camera.width])

        with ExitStack() as stack:
            video, rights, depths = (
                stack.enter_context(closing(_View(clip_file(self._folder, view, index), self._from)))
                for view in ("video", "right", "depth")
            )
            resumed = bisect_left(clip.resumed, self._from - SAME_TIME_S)
            for time, frame in video.frames:
                right, depth = rights.at(time) if clip.rig else None, depths.at(time) if clip.depth else None
                before, resumed = resumed, bisect_right(clip.resumed, time + SAME_TIME_S)
                yield Picture(
                    colour(frame, clip.camera),
                    time,
                    colour(right, clip.rig.right) if right and clip.rig else None,
                    _metres(depth.to_ndarray(), clip.depth_unit) if depth else None,
                    clip.camera,
                    depth_unit=clip.depth_unit,
                    rig=clip.rig,
                    after_gap=resumed > before,
                )


class _View:
    """One file's frames from a time on. It is opened when the first is asked for."""

    def __init__(self, path: Path, start: float) -> None:
        self.frames = self._read(path, start)
        self._next: tuple[float, av.VideoFrame | None] = (-1.0, None)

    def at(self, time: float) -> av.VideoFrame | None:
        if self._next[0] < time:
            self._next = next((item for item in self.frames if item[0] >= time), (math.inf, None))
        return self._next[1] if self._next[0] == time else None

    def close(self) -> None:
        self.frames.close()

    @staticmethod
    def _read(path: Path, start: float) -> Generator[tuple[float, av.VideoFrame]]:
        with av.open(path.absolute(), format="mp4") as container:
            stream = container.streams.video[0]
            if start:
                container.seek(round((start + SAME_TIME_S) * av.time_base))
            timed = ((frame.time or 0.0, frame) for frame in container.decode(stream))
            yield from (item for item in timed if item[0] >= start - SAME_TIME_S)


def _metres(stored: np.ndarray, unit_m: float | None) -> np.ndarray:
    return in_metres(stored, unit_m) if unit_m else np.ascontiguousarray(stored).view("<f4")[..., 0]
