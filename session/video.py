"""Writes pictures at their true times, in an MP4 file that plays even if it was never closed."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from ..config import EyelineError

TICK = Fraction(1, 90_000)
BT601 = 6  # FFmpeg's number for the matrix that OpenCV converts with.
FRAGMENTS = {"movflags": "empty_moov+default_base_moof+frag_discont", "frag_duration": "400000", "flush_packets": "1"}
QUICK = {"preset": "ultrafast", "crf": "19", "tune": "zerolatency", "threads": "1"}
SMALL = {"preset": "veryfast", "crf": "21", "tune": "zerolatency"}
KEY_S, LONGEST_SIDE = 1.0, 16_384


class VideoWriter:
    """H.264 of BGR images of one size, made even by repeating the edge; or with `lossless`, FFV1 in that pixel format.

    A `final` file is smaller and slower to write, and plays only once it is closed.
    """

    def __init__(
        self, path: Path, size: tuple[int, int], fps: float, *, lossless: str | None = None, final: bool = False
    ) -> None:
        if not lossless and max(size) > LONGEST_SIDE:
            raise EyelineError(f"cannot write {path}: H.264 takes {LONGEST_SIDE:,} pixels on a side, not {max(size):,}")
        self._path, self._lossless, self._tick = path, lossless, -1
        width, height = size if lossless else (side + side % 2 for side in size)
        options = {"g": "1"} if lossless else (SMALL if final else QUICK) | {"g": str(max(round(KEY_S * fps), 1))}
        with self.writing():
            layout = {"movflags": "faststart"} if final else FRAGMENTS | {"avoid_negative_ts": "disabled"}
            self.container = av.open(path.absolute(), "w", format="mp4", container_options=layout)
            rate = Fraction(fps).limit_denominator(1001)
            self._stream = self.container.add_stream(
                "ffv1" if lossless else "libx264", rate, options, width=width, height=height
            )
            self._stream.time_base = self._stream.cctx.time_base = TICK
            if lossless:
                self._stream.cctx.pix_fmt = lossless
            else:
                self._stream.cctx.colorspace = BT601

    def add(self, image: np.ndarray, time: float) -> None:
        if not self._lossless:
            if (odd := (image.shape[0] % 2, image.shape[1] % 2)) != (0, 0):
                image = cv2.copyMakeBorder(image, 0, odd[0], 0, odd[1], cv2.BORDER_REPLICATE)
            image = cv2.cvtColor(image, cv2.COLOR_BGR2YUV_I420)
        frame = av.VideoFrame.from_numpy_buffer(image, self._lossless or "yuv420p")
        frame.pts = self._tick = max(round(time / TICK), self._tick + 1)
        frame.time_base = TICK
        with self.writing():
            self.container.mux(self._stream.encode(frame))

    def close(self) -> None:
        with self.writing(), self.container:
            self.container.mux(self._stream.encode())

    @contextmanager
    def writing(self) -> Iterator[None]:
        try:
            yield
        except (av.FFmpegError, OSError) as error:
            raise EyelineError(f"cannot write {self._path}: {error.strerror}") from None
