"""Sources of timed frames: webcams, video files, streams, images and folders of images."""

from .frame import Frame
from .images import read_image
from .opening import open_source
from .source import Source
from .webcam import list_webcams

__all__ = ["Frame", "Source", "list_webcams", "open_source", "read_image"]
