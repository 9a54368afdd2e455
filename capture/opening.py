"""From what a user calls a source to the reader for it."""

import os
import re
from pathlib import Path

from ..config import EyelineError, Settings
from .addresses import without_secrets
from .geometry import Geometry
from .images import SUFFIXES, Images, images_in
from .reader import Reader
from .recorded import DATABASE, MANIFEST, Recorded
from .sensors import RECORDINGS, depth_reader
from .source import Source
from .stereo import Paired, SideBySide
from .tum import COLOUR_LIST
from .video import VideoFile, VideoStream
from .webcam import Webcam

type SourceName = int | str | os.PathLike[str]
VIDEO_SUFFIXES = frozenset(
    {".3gp", ".avi", ".dv", ".flv", ".h264", ".m2ts", ".m4v", ".mkv", ".mod", ".mov", ".mp4", ".mpeg", ".mpg", ".mts"}
    | {".mxf", ".ogv", ".ts", ".vob", ".webm", ".wmv", *RECORDINGS}
)
SCHEMES = ("rtsp", "rtsps", "http", "https", "rtmp", "srt", "tcp", "udp")


def open_source(
    source: SourceName,
    settings: Settings | None = None,
    *,
    right: SourceName | None = None,
    paced: bool = False,
    patient: bool = False,
) -> Source:
    """Open a camera by its number, a video, an image, a folder of images, a stream's URL, a depth source or a session.

    `right` is the other view of a stereo rig. With `paced`, a file plays at its own speed and drops frames as a camera
    would. With `patient`, a live source that is not there yet is waited for. Raises `EyelineError`.
    """
    settings = settings or Settings()
    stereo = right is not None or settings.stereo.side_by_side
    return Source(views_of(source, right, settings), Geometry(settings, stereo=stereo), paced=paced, patient=patient)


def views_of(source: SourceName, right: SourceName | None, settings: Settings) -> Reader:
    """The reader, not yet opened, for one view or both."""
    reader = reader_for(source, settings)
    if right is None:
        return SideBySide(reader) if settings.stereo.side_by_side and not isinstance(reader, Recorded) else reader
    if settings.stereo.side_by_side:
        raise EyelineError("give either --right or --side-by-side, not both")
    other = reader_for(right, settings)
    if str(source) == str(right) or (reader.path and other.path and reader.path.samefile(other.path)):
        raise EyelineError(f"{reader.name} is given as both views; if it holds both, use --side-by-side")
    return Paired(reader, other)


def videos_in(folder: Path) -> list[Path]:
    """A folder's videos, unless it is one source itself: a session, an RGB-D folder, or ten times as many images."""
    try:
        if not folder.is_dir() or any((folder / name).exists() for name in (DATABASE, COLOUR_LIST)):
            return []
        videos = images_in(folder, VIDEO_SUFFIXES)
        return videos if len(images_in(folder)) <= 10 * len(videos) else []
    except OSError, ValueError:  # Opening it as a source names the fault.
        return []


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
        if (path / MANIFEST).is_file() and (path / DATABASE).is_file():
            return Recorded(path)
        if reader := depth_reader(str(source), settings):
            return reader
        size = path.stat().st_size
        if path.is_file() and not size:
            raise EyelineError(f"cannot open {path}: the file is empty")
        is_images = path.is_dir() or path.suffix.lower() in SUFFIXES
        return Images(path, settings.capture.fps) if is_images else VideoFile(path)
    except OSError as error:
        raise EyelineError(f"cannot open {without_secrets(str(path))}: {error.strerror}") from None
