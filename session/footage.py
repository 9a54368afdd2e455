"""Finds a session's pictures: its own video, or the file that it refers to."""

from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..capture.opening import reader_for
from ..capture.playback import Playback
from ..capture.reader import Picture
from ..capture.recorded import Recorded
from ..config import EyelineError
from ..config.files import changed
from .reading import Moment, Session


def source_file(session: Session) -> Path:
    manifest = session.manifest
    if not manifest.path:
        raise EyelineError(f"the session {session.folder} holds numbers only, and no pictures")
    places = manifest.places(session.folder)
    for place in places:
        if (place.is_file() and place.stat().st_size == manifest.size) or (place.is_dir() and manifest.size is None):
            return place
    fault = "has changed since it was analysed" if places[0].exists() else "is no longer there"
    raise EyelineError(f"the session's source, {manifest.path}, {fault}: say where it is now with --source PATH")


def relocate(session: Session, source: Path) -> None:
    """Refer to the source at its new place from now on, if it shows what the session measured."""
    if not source.exists():
        raise EyelineError(f"cannot open {source}: it does not exist")
    if (size := session.manifest.size) != (source.stat().st_size if source.is_file() else None):
        raise EyelineError(
            f"{source} is not the session's source, which was {f'{size:,} bytes' if size else 'a folder'}"
        )
    before, last = dict(session.manifest), session.moment_at(float("inf"))
    session.manifest.refer(source, session.folder)
    try:
        with closing(Footage(session)) as footage:
            footage.picture(last)
            if not footage.exact(last):
                raise EyelineError(f"{source} is not the session's source: it has no frame at {last.time:.3f} s")
    except EyelineError:
        vars(session.manifest).update(before)
        raise
    with suppress(OSError):  # A session that is read-only needs to be told each time.
        session.manifest.save(session.folder)


class Footage:
    def __init__(self, session: Session) -> None:
        manifest = session.manifest
        if manifest.clips:
            self._playback, self._offset = Playback(Recorded(session.folder), steady=True), 0.0
        else:
            reader = reader_for(source_file(session), changed(manifest.settings, {"capture.fps": manifest.fps}))
            self._playback, self._offset = Playback(reader, steady=manifest.steady), manifest.offset

    def picture(self, moment: Moment) -> Picture:
        picture, camera = self._playback.at(moment.time + self._offset), moment.camera
        height, width = picture.image.shape[:2]
        if height != camera.height or camera.width not in (width, width // 2):  # Half is a side-by-side left view.
            raise EyelineError(
                f"the video is {width}x{height} at {moment.time:.1f} s, and not {camera.width}x{camera.height}"
            )
        return replace(picture, image=np.ascontiguousarray(picture.image[:, : camera.width]))

    def exact(self, moment: Moment) -> bool:
        """Whether the last picture had that moment's time."""
        return abs(self._playback.time - self._offset - moment.time) < 0.002

    def close(self) -> None:
        self._playback.close()
