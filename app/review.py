"""`eyeline review`: what the page can see of a stored session, and do to it."""

import base64
import shutil
import tempfile
import threading
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from ..capture.reader import Picture
from ..config import EyelineError, Settings
from ..config.files import LISTS, plain_values
from ..config.places import Area
from ..pipeline import draw
from ..pipeline.places import distance_in
from ..session import FORMATS, Moment, Session, export
from ..session.edits import SCORING, Edit
from ..session.footage import Footage
from ..session.format import as_text
from ..session.totals import visits
from .console import terminal
from .picking import Picker
from .server import Server, action, jpeg_of, shown_size

POLL_S, BLANK = 0.1, 24


def review(session: Session, settings: Settings) -> None:
    session.moment_at(0)  # A session with no frame is refused here.
    with terminal() as stop, closing(Review(session)) as desk:
        shown = settings.model_copy(update={"overlay": session.settings.overlay, "suit": session.settings.suit})
        with Server([], shown, desks=[desk], about=desk.about(), downloads=desk.downloads) as server:
            server.announce("The session")
            while not stop.signal:
                time.sleep(POLL_S)
            desk.closing = True


class Review:
    """The server calls its actions from several threads."""

    def __init__(self, session: Session) -> None:
        self.downloads: dict[str, Path] = {}
        self.closing = False
        self._session, self._lock, self._undone = session, threading.RLock(), list[Edit]()
        self._footage: Footage | None = None
        self._picker, self._done = Picker(), 0.0
        self._exports = tempfile.TemporaryDirectory(prefix="eyeline-", ignore_cleanup_errors=True)

    def about(self) -> dict[str, Any]:
        formats = {name: format.title for name, format in FORMATS.items()}
        return {"review": True, "sources": [self._session.name], "formats": formats}

    def close(self) -> None:
        with self._lock:
            if self._footage:
                self._footage.close()
        self._exports.cleanup()

    @action
    def overview(self) -> dict[str, Any]:
        with self._lock:
            session = self._session
            return {
                "duration": session.duration,
                "complete": session.manifest.complete,
                "visits": visits(session.spans),
                "names": session.names,
                "episodes": [(e.kind, e.person, e.target, e.start, e.end) for e in session.episodes()],
                "gaps": session.gaps,
                "notes": session.notes,
                "settings": plain_values(session.settings, SCORING),
                "masked": sorted(at for at, own in session.plan.masks.values() if own),
                "newcomer": session.next_id(),
                "undo": session.edits[-1].kind if session.edits else None,
                "redo": self._undone[-1].kind if self._undone else None,
            }

    @action
    def frame(self, time: float, layers: list[str], step: Annotated[int, Field(ge=-100, le=100)] = 0) -> dict[str, Any]:
        """With no video, the overlay is drawn on a blank picture, and `trouble` says why."""
        with self._lock:
            session, trouble = self._session, None
            moment = session.moment_at(time, step)
            try:
                picture = self._picture(moment)
            except EyelineError as error:
                picture = Picture(np.full((moment.camera.height, moment.camera.width, 3), BLANK, np.uint8), None)
                trouble = str(error)
            scene, names = session.scene(moment, picture.image), session.names
            layers = [layer for layer in layers if layer != "masks" or not self._picker.has(moment)]
            image = self._picker.drawn(moment, draw(scene, layers, shown_size(moment.camera), names))
        jpeg = base64.b64encode(jpeg_of(image)).decode()
        return {"scene": scene.as_dict(), "picture": jpeg, "trouble": trouble, "depth": picture.depth is not None}

    @action
    def edit(self, kind: str, fields: dict[str, Any]) -> None:
        with self._lock:
            self._session.edit(kind, **fields)
            self._undone.clear()

    @action
    def undo(self) -> None:
        with self._lock:
            self._undone.append(self._session.undo())

    @action
    def redo(self) -> None:
        with self._lock:
            if not self._undone:
                raise EyelineError("there is nothing to redo")
            self._session.edit(self._undone[-1].kind, **self._undone[-1].model_dump(mode="json"))
            self._undone.pop()

    @action
    def note(self, time: float, text: str = "") -> None:
        self.edit("note", {"time": time, "text": text})

    @action
    def places(self) -> dict[str, Any]:
        return plain_values(self._session.settings, LISTS)

    @action
    def place(self, targets: list[Any], ignore: list[Any]) -> str:
        self.edit("settings", {"values": {"targets": targets, "ignore": ignore}})
        return "Scored again. Export the settings to use these in other runs."

    @action
    def distance(self, area: Area, time: float) -> float | None:
        with self._lock, suppress(EyelineError):
            moment = self._session.moment_at(time)
            return distance_in(area, self._picture(moment).depth, moment.camera)
        return None

    @action
    def pick(self, time: float, person: int, click: tuple[float, float, bool] | None = None) -> int:
        """Add a click, at shares of the picture, or take the last one back. Returns how many frames have a draft."""
        with self._lock:
            moment = self._session.moment_at(time)
            return self._picker.click(moment, self._picture(moment), self._session.accepted(moment).get(person), click)

    @action
    def follow(self, time: float, person: int) -> dict[str, Any]:
        """Carry the mask to the next frame that has depth."""
        with self._lock:
            session = self._session
            moment = following = session.moment_at(time)
            before = self._picture(moment)
            while (later := session.moment_at(following.time, 1)).number > following.number:
                if (picture := self._picture(following := later)).depth is not None:
                    drafts = self._picker.follow(moment, before, session.accepted(moment).get(person), later, picture)
                    return {"time": later.time, "drafts": drafts}
            raise EyelineError("this is the last frame with depth")

    @action
    def settle(self, person: int, accept: bool) -> None:
        with self._lock:
            if accept:
                self._session.accept(person, self._picker.masks())
                self._undone.clear()
            self._picker = Picker()

    @action
    def export(self, format: str, blur: bool = False) -> str:
        """Returns the address of the file. It works on a session of its own, so the page stays usable."""

        def reached(seconds: float) -> None:
            if self.closing:
                raise EyelineError("Eyeline has stopped")
            self._done = seconds

        self._done, folder = 0.0, Path(tempfile.mkdtemp(dir=self._exports.name))
        with Session(self._session.folder) as session:
            session.manifest.path = self._session.manifest.path
            suffix = FORMATS[format].suffix if format in FORMATS else ""
            path = folder / f"{as_text(session.name)}-{format}{suffix}"
            export(session, format, path, blur=blur, reached=reached)
        if path.is_dir():
            packed = Path(shutil.make_archive(str(path), "zip", path))
            shutil.rmtree(path)
            path = packed
        self.downloads[folder.name] = path
        return f"download/{folder.name}"

    @action
    def progress(self) -> float:
        return self._done

    def _picture(self, moment: Moment) -> Picture:
        self._footage = self._footage or Footage(self._session)
        try:
            return self._footage.picture(moment)
        except EyelineError:
            self._footage.close()
            self._footage = None
            raise
