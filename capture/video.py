"""Video files and network streams, through PyAV."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from ..config import EyelineError
from ..config.threads import threads
from .addresses import without_secrets
from .frame import size_fault
from .reader import SAME_TIME_S, Picture, Reader

UNTIMED_FORMATS = ("mpjpeg", "mjpeg", "jpeg_pipe", "h264", "hevc")  # FFmpeg makes their stamps up, at 25 a second.
TEXT_FORMATS = ("tty", "bin", "xbin", "adf", "idf")  # FFmpeg would play a text file as a scrolling terminal.
SHORTFALL_S, FIRST_LEAD_S = 0.5, 0.5


def upright(frame: av.VideoFrame, pixel_aspect: float, converter: VideoReformatter) -> np.ndarray:
    """The frame as a player shows it: with square pixels, and turned and mirrored by its display matrix."""
    image: np.ndarray
    image = converter.reformat(frame, round(frame.width * pixel_aspect), frame.height, "bgr24", threads=1).to_ndarray()
    if frame.interlaced_frame and frame.height > 1:  # One field, since the two were taken at different times.
        image = cv2.resize(image[::2], image.shape[1::-1])
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is not None:
        across, b, _, c, down = np.frombuffer(bytes(matrix), np.int32)[:5]
        if abs(b) > abs(across):
            image, across, down = cv2.transpose(image), c, b
        if across < 0 or down < 0:
            image = cv2.flip(image, -1 if across < 0 and down < 0 else int(across < 0))
    return np.ascontiguousarray(image)


def open_file(path: Path) -> InputContainer:
    return av.open(path, container_options={"protocol_whitelist": "file"})  # A playlist must not reach the network.


class VideoFile(Reader):
    _from = 0.0

    def __init__(self, path: Path) -> None:
        self.path, self.name, self.stem = path, str(path), path.stem
        self._container: InputContainer | None = None

    def open(self) -> None:
        try:
            self._container = container = self._connect()
        except (av.FFmpegError, OSError) as error:
            reason = "it is not a video or an image" if isinstance(error, av.InvalidDataError) else _reason(error)
            raise EyelineError(f"cannot open {self.name}: {reason}") from None
        covers = av.stream.Disposition.attached_pic
        streams = [stream for stream in container.streams.video if not stream.disposition & covers]
        if not streams or container.format.name in TEXT_FORMATS:
            self.close()
            raise EyelineError(f"cannot open {self.name}: it holds no video")
        self._stream = stream = streams[0]
        if fault := size_fault(stream.cctx.width, stream.cctx.height):
            self.close()
            raise EyelineError(f"cannot open {self.name}: {fault}")
        self.live = self.live or (self.path is None and not container.duration)
        stream.cctx.thread_type = "SLICE"  # Frame threads would hold pictures back, and compete with the analysis.
        stream.cctx.thread_count = threads()
        rate = float(stream.average_rate or stream.guessed_rate or 0)
        self.fps = rate if 0 < rate < 1000 else self.fps
        if not self.live:
            self.length = (
                stream.frames or round((container.duration or 0) / av.time_base * rate * (rate < 1000)) or None
            )

    def seek(self, stamp: float) -> None:
        """A file with no index may land past the stamp, or between key frames, so earlier places are tried too."""
        assert self._container is not None
        container, stream, self._from, lead = self._container, self._stream, stamp, 0.0
        first = float((stream.start_time or 0) * (stream.time_base or 0))
        while stamp and stamp - lead > first:
            place = round((stamp - lead + SAME_TIME_S) / (stream.time_base or 1))
            with suppress(av.FFmpegError):
                container.seek(place, stream=stream)
                frame = next(container.decode(stream), None)
                if frame and frame.key_frame and frame.time is not None and frame.time <= stamp + SAME_TIME_S:
                    container.seek(place, stream=stream)
                    return
            lead = 2 * lead or FIRST_LEAD_S
        if lead:
            self.close()
            self.open()

    def pictures(self) -> Iterator[Picture]:
        assert self._container is not None
        stream, converter, count, damaged, last = self._stream, VideoReformatter(), 0, 0, None
        untimed = self.live and self._container.format.name in UNTIMED_FORMATS
        try:
            for packet in self._container.demux(stream):
                try:
                    frames = stream.decode(packet)
                except av.InvalidDataError:
                    damaged += 1
                    continue
                for frame in frames:
                    count, last = count + 1, None if untimed else frame.time
                    if not self._from or last is None or last >= self._from - SAME_TIME_S:
                        yield Picture(upright(frame, float(stream.sample_aspect_ratio or 1), converter), last)
        except (av.FFmpegError, OSError) as error:
            if self.live or not count:
                raise EyelineError(f"cannot read {self.name}: {_reason(error)}") from None
            self.warning = f"{self.name} breaks off after {count} frames: {_reason(error)}"
            return
        if not count:
            raise EyelineError(f"cannot read {self.name}: no frame of it can be decoded")
        promised = float(((stream.start_time or 0) + (stream.duration or 0)) * (stream.time_base or 0))
        if stream.frames > count + damaged and last is not None and promised - last > SHORTFALL_S + 1 / self.fps:
            self.warning = f"{self.name} is cut off: {count} of its {stream.frames} frames could be read"
        elif damaged and not self.live:
            self.warning = f"{self.name} is damaged: {damaged} of its frames could not be read"

    def close(self) -> None:
        if self._container is not None:
            self._container.close()
            self._container = None

    def _connect(self) -> InputContainer:
        assert self.path is not None
        return open_file(self.path)


class VideoStream(VideoFile):
    """A URL. It is live, unless it is a file on a web server, which has a duration."""

    def __init__(self, url: str, timeout_s: float) -> None:
        self._url, self._timeout_s, self._container = url, timeout_s, None
        self.live = not url.startswith("http")
        self.name = without_secrets(url)
        try:
            parts = urlsplit(self.name)
        except ValueError:
            raise EyelineError(f"{self.name} is not a valid URL") from None
        self.stem = (
            re.sub(r"[^\w.-]+", "-", f"{Path(parts.path).stem or parts.netloc} {parts.query}".strip()) or "stream"
        )

    def _connect(self) -> InputContainer:
        options = {"analyzeduration": "500000"} | ({"rtsp_transport": "tcp"} if self._url.startswith("rtsp") else {})
        return av.open(self._url, container_options=options, timeout=self._timeout_s)


def _reason(error: av.FFmpegError | OSError) -> str:
    """The cause without the address, which may hold a password."""
    return "no answer in time" if isinstance(error, av.ExitError) else str(error.strerror)
