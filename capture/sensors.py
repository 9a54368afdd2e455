"""Which sources give depth."""

from __future__ import annotations

from ..config import Settings
from .reader import Reader


def depth_reader(source: str, settings: Settings) -> Reader | None:
    """The reader, not yet opened, if `source` names a depth sensor, its recording or an RGB-D folder."""
    return None


def list_sensors() -> dict[str, str]:
    """The name of each attached depth sensor, by the source that opens it."""
    return {}
