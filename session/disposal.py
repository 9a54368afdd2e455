"""Whether a session may be deleted with no loss of anyone's work."""

import sqlite3
from contextlib import closing
from pathlib import Path

from ..capture.recorded import DATABASE
from .edits import Join, read_edits
from .format import EDITS, Manifest, is_measured


def reason_to_keep(folder: Path, manifest: Manifest | None) -> str | None:
    """The joining of tracks that its settings ask for is nobody's work. Raises `OSError` or `ValueError`."""
    joined = bool(manifest and manifest.settings.session.participants)
    edits = read_edits(folder)
    if edits and not (joined and len(edits) == 1 and isinstance(edits[0], Join)):
        return "exists, with edits"
    if not all(is_measured(path) or path.name == EDITS for path in folder.iterdir()):
        return "exists, with other files"
    try:
        with closing(sqlite3.connect(folder / DATABASE, timeout=0)) as database:
            database.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; END")
            return "has notes" if manifest and database.execute("SELECT 1 FROM notes").fetchone() else None
    except sqlite3.Error:
        return "is in use or damaged"
