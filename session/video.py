"""Writes pictures as H.264 at their true times, in an MP4 file that plays even if it was never closed."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from ..config import EyelineError
from ..pipeline.sizes import resized

TICK = Fraction(1, 90_000)
BT601 = 6  # FFmpeg's number for the matrix that OpenCV converts with.


class VideoWriter:
    """Every picture is brought to `size`, which must be even."""

    def __init__(self, path: Path, size: tuple[int, int], fps: float) -> None:
        self._path, self._size, self._tick = path, size, -1
        with self._writing():
            options = {"movflags": "frag_keyframe+empty_moov+default_base_moof", "flush_packets": "1"}
            self._container = av.open(path.absolute(), "w", format="mp4", container_options=options)
            quality = {"preset": "veryfast", "crf": "21", "tune": "zerolatency", "g": str(max(round(2 * fps), 1))}
            rate = Fraction(fps).limit_denominator(1001)
            self._stream = self._container.add_stream("libx264", rate, quality, width=size[0], height=size[1])
            self._stream.time_base = self._stream.cctx.time_base = TICK
            self._stream.cctx.colorspace = BT601

    def add(self, image: np.ndarray, time: float) -> None:
        planes = cv2.cvtColor(resized(image, self._size), cv2.COLOR_BGR2YUV_I420)
        frame = av.VideoFrame.from_ndarray(planes, "yuv420p")  # type: ignore[arg-type]
        frame.pts = self._tick = max(round(time / TICK), self._tick + 1)
        frame.time_base = TICK
        with self._writing():
            self._container.mux(self._stream.encode(frame))

    def close(self) -> None:
        with self._writing(), self._container:
            self._container.mux(self._stream.encode())

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except (av.FFmpegError, OSError) as error:
            raise EyelineError(f"cannot write {self._path}: {error.strerror}") from None
