"""Sources of timed frames: webcams, videos, streams, images, stereo rigs and depth sensors."""

from .frame import Frame
from .images import read_image
from .opening import open_source
from .sensors import list_sensors
from .source import Source
from .webcam import list_webcams

__all__ = ["Frame", "Source", "list_sensors", "list_webcams", "open_source", "read_image"]
