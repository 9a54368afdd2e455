"""What an earlier analysis has left in a session's folder."""

import sqlite3
from contextlib import closing
from enum import Enum, auto
from pathlib import Path

from ..capture.recorded import DATABASE, MANIFEST
from ..config import EyelineError, Settings
from .format import Manifest, is_untouched

SHOWING = {"overlay", "page", "run"}  # Sections that change no measurement.


class Earlier(Enum):
    FINISHED = auto()
    ABANDONED = auto()


def earlier(folder: Path, source: Path | None, settings: Settings) -> Earlier:
    """Raises `EyelineError` if the folder holds anything that a new analysis of that file would destroy."""

    def refusal(what: str) -> EyelineError:
        return EyelineError(f"{folder} {what}, and a session is never overwritten: move it, or choose another --out")

    try:
        if (folder / MANIFEST).exists():
            manifest = Manifest.model_validate_json((folder / MANIFEST).read_bytes())
            size = source.stat().st_size if source and source.is_file() else None
            if not source or source.resolve() not in manifest.places(folder) or manifest.size != size or manifest.clips:
                raise refusal("is of another source")
            if manifest.complete and _measuring(manifest.settings) != _measuring(settings):
                raise refusal("was made with other settings")
            if manifest.complete:
                return Earlier.FINISHED
        if not is_untouched(folder) or any(folder.glob("*.mp4")):
            raise refusal("exists, with edits or other files")
        with closing(sqlite3.connect(folder / DATABASE, timeout=0)) as database:
            database.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; END")
    except sqlite3.Error:
        raise refusal("is in use or damaged") from None
    except OSError, ValueError:
        raise refusal("exists") from None
    return Earlier.ABANDONED


def _measuring(settings: Settings) -> dict[str, object]:
    return settings.model_dump(mode="json", exclude=SHOWING)
