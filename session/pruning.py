"""Keeps a source's recordings under a cap that the user has set."""

import glob
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ..capture import Source
from ..config import EyelineError
from .disposal import reason_to_keep
from .format import Manifest, as_text


def size_of(folder: Path) -> int:
    total = 0
    for path in folder.iterdir():
        with suppress(OSError):
            total += path.stat().st_size
    return total


def pruned(home: Path, source: Source, cap_bytes: float, current: Path) -> Iterator[Path]:
    """Deletes and gives the oldest beyond the cap. One that must be kept does not count, but for the `current`."""
    own = []
    for folder in home.glob(f"{glob.escape(source.stem)}-????-??-??-??????*"):
        with suppress(OSError, ValueError, EyelineError):
            manifest = Manifest.load(folder)
            if folder != current and manifest.source == as_text(source.name):
                own.append((manifest.created, folder, size_of(folder), manifest))
    if size_of(current) + sum(size for _, _, size, _ in own) <= cap_bytes:
        return
    room = cap_bytes - size_of(current)
    for _, folder, size, manifest in sorted(own, key=lambda item: item[:2], reverse=True):
        with suppress(OSError, ValueError):
            if not reason_to_keep(folder, manifest) and (room := room - size) < 0:
                shutil.rmtree(folder)
                yield folder
