"""Keeps a source's recordings under a cap that the user has set."""

import glob
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ..capture import Source
from ..capture.recorded import MANIFEST
from .format import Manifest, as_text, is_untouched


def size_of(folder: Path) -> int:
    total = 0
    for path in folder.iterdir():
        with suppress(OSError):
            total += path.stat().st_size
    return total


def pruned(home: Path, source: Source, cap_bytes: float, current: Path) -> Iterator[Path]:
    """Deletes and gives the oldest beyond the cap. One with edits or other files is kept, and does not count."""
    own = []
    for folder in home.glob(f"{glob.escape(source.stem)}-????-??-??-??????*"):
        with suppress(OSError, ValueError):
            manifest = Manifest.model_validate_json((folder / MANIFEST).read_bytes())
            if manifest.source == as_text(source.name) and is_untouched(folder):
                own.append((manifest.created, folder, size_of(folder)))
    total = sum(size for *_, size in own)
    for _, folder, size in sorted(own):
        if total <= cap_bytes or folder == current:
            return
        shutil.rmtree(folder, ignore_errors=True)
        total -= size
        yield folder
