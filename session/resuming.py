"""What an earlier analysis has left in a session's folder."""

import hashlib
import json
from collections.abc import Iterable
from enum import Enum, auto
from pathlib import Path

from ..capture.recorded import MANIFEST
from ..config import EyelineError, Settings
from ..config.files import PATHS, plain_values, setting_names
from .disposal import reason_to_keep
from .format import EDITS, SCORES, Manifest

SHOWING = ("overlay.", "page.", "run.")  # Sections that change no measurement.
DIGESTED_BYTES = 64 << 20


class Earlier(Enum):
    FINISHED = auto()
    ABANDONED = auto()


def key_of(settings: Settings, views: Iterable[Path]) -> str:
    """It stands for the settings, the contents of the files that they name, and the sizes of the views' files."""
    values = plain_values(settings, tuple(name for name in setting_names() if not name.startswith(SHOWING)))
    named = [values.pop(name) or [] for name in sorted(PATHS)]
    files = (file for own in named for path in ([own] if isinstance(own, str) else own) for file in _files(Path(path)))
    try:
        contents = [_digest(file) for file in files]
        sizes = [[file.stat().st_size for file in _files(view)] for view in views]
    except OSError as error:
        raise EyelineError(f"cannot open {error.filename}: {error.strerror}") from None
    return hashlib.sha256(json.dumps([values, contents, sizes]).encode()).hexdigest()


def _digest(path: Path) -> str:
    """Of its start alone, so that a vast file which was named by mistake is soon refused by its reader."""
    with path.open("rb") as file:
        return hashlib.sha256(file.read(DIGESTED_BYTES)).hexdigest()


def _files(path: Path) -> list[Path]:
    """A file, or those directly in a folder that are not hidden and not a session's changing ones."""
    found = sorted(path.iterdir()) if path.is_dir() else [path]
    return [file for file in found if file.is_file() and not file.name.startswith((".", EDITS, SCORES))]


def earlier(folder: Path, source: Path | None, key: str) -> Earlier:
    """Raises `EyelineError` if the folder holds anything that a new analysis of that file would destroy."""

    def refusal(what: str) -> EyelineError:
        return EyelineError(f"{folder} {what}, and a session is never overwritten: move it, or choose another --out")

    try:
        manifest = None
        if (folder / MANIFEST).exists():
            manifest = Manifest.load(folder)
            size = source.stat().st_size if source and source.is_file() else None
            if not source or source.resolve() not in manifest.places(folder) or manifest.size != size:
                raise refusal("is of another source")
            if manifest.complete and manifest.task != key:
                raise refusal("was made with other settings, or from files that have changed")
            if manifest.complete:
                return Earlier.FINISHED
        if reason := "holds video" if any(folder.glob("*.mp4")) else reason_to_keep(folder, manifest):
            raise refusal(reason)
    except OSError, ValueError:
        raise refusal("exists") from None
    return Earlier.ABANDONED
