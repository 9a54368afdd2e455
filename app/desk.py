"""What the live page can do to one source: record, take notes, and change its targets."""

from pathlib import Path
from typing import Any

from ..capture import Source
from ..config.files import LISTS, changed, plain_values
from ..config.places import Area
from ..config.saving import save_values
from ..pipeline import Pipeline
from ..pipeline.places import distance_in
from .console import say
from .recording import Recorder, unused
from .server import action

NEW_FILE = Path("eyeline.toml")


class SettingsFile:
    """Where targets are saved: the file that the settings came from, or else a new one."""

    def __init__(self, path: Path | None) -> None:
        self._path = path

    def save(self, values: dict[str, Any], source: str | None) -> Path:
        path = self._path or unused(NEW_FILE.with_suffix(""), NEW_FILE.suffix)
        save_values(path, values, source)
        if not self._path:
            say(f"Targets are saved in {path}; other runs use them with --config {path}")
        self._path = path
        return path


class Desk:
    """`title` is the name that this source's own settings stand under, if it has or needs its own."""

    def __init__(
        self, source: Source, pipeline: Pipeline, recorder: Recorder, file: SettingsFile, title: str | None
    ) -> None:
        self._source, self._pipeline, self._recorder, self._file, self._title = source, pipeline, recorder, file, title

    @action
    def record(self, on: bool) -> None:
        self._recorder.start() if on else self._recorder.stop()

    @action
    def note(self, text: str = "", time: float | None = None) -> None:
        self._recorder.note(text, time)

    @action
    def places(self) -> dict[str, Any]:
        return plain_values(self._pipeline.settings, LISTS)

    @action
    def place(self, targets: list[Any], ignore: list[Any]) -> str:
        settings = changed(self._pipeline.settings, {"targets": targets, "ignore": ignore})
        mounting = ("camera.height", "camera.tilt") * any(target.room for target in settings.targets)
        path = self._file.save(plain_values(settings, LISTS + mounting), self._title)
        self._pipeline.settings = settings
        return f"Saved in {path}"

    @action
    def distance(self, area: Area, time: float | None = None) -> float | None:
        frame = self._source.latest
        return distance_in(area, frame.depth, frame.camera) if frame else None
