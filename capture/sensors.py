"""Which sources give depth."""

from __future__ import annotations

from pathlib import Path

from ..config import Settings
from .reader import Reader
from .rgbd import RgbdFolder
from .tum import COLOUR_LIST, DEPTH_LIST


def depth_reader(source: str, settings: Settings) -> Reader | None:
    """The reader, not yet opened, if `source` names a depth sensor, its recording or an RGB-D folder."""
    path = Path(source)
    if (path / COLOUR_LIST).exists() or (path / DEPTH_LIST).exists():
        return RgbdFolder(path, settings.depth.scale)
    return None


def list_sensors() -> dict[str, str]:
    """The name of each attached depth sensor, by the source that opens it."""
    return {}
