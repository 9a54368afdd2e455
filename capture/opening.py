"""From what a user calls a source to the reader for it."""

from __future__ import annotations

import os
import re
from functools import partial
from pathlib import Path

from ..calibration import Camera
from ..config import EyelineError, Settings
from .images import SUFFIXES, Images
from .reader import Reader
from .source import Source
from .video import VideoFile, VideoStream
from .webcam import Webcam

SourceName = int | str | os.PathLike[str]
SCHEMES = ("rtsp", "rtsps", "http", "https", "rtmp", "srt", "tcp", "udp")


def open_source(source: SourceName, settings: Settings | None = None, *, paced: bool = False) -> Source:
    """Open a camera by its number, a video, an image, a folder of images or a stream's URL.

    With `paced`, a file plays at its own speed and drops frames as a camera would. Raises `EyelineError`.
    """
    settings = settings or Settings()
    return Source(reader_for(source, settings), partial(Camera.from_fov, fov_deg=settings.camera.fov), paced=paced)


def reader_for(source: SourceName, settings: Settings) -> Reader:
    if isinstance(source, int | str):
        if camera := re.fullmatch(r"(?:/dev/video)?(\d{1,3})", str(source)):
            return Webcam(int(camera[1]), settings.capture)
        if url := re.match(r"([A-Za-z][\w+]+)://", str(source)):
            if url[1].lower() not in SCHEMES:
                raise EyelineError(f"cannot open a {url[1]}:// address; these work: {', '.join(SCHEMES)}")
            return VideoStream(url[1].lower() + str(source)[url.end(1) :], settings.capture.timeout)
    path = Path(str(source))
    try:
        size = path.stat().st_size
        if path.is_file() and not size:
            raise EyelineError(f"cannot open {path}: the file is empty")
        is_images = path.is_dir() or path.suffix.lower() in SUFFIXES
        return Images(path, settings.capture.fps) if is_images else VideoFile(path)
    except OSError as error:
        raise EyelineError(f"cannot open {path}: {error.strerror}") from None
