"""What other programs are told of a source: its scenes, its episodes as they end, and its downtime."""

from collections.abc import Sequence
from typing import Any, Protocol

from ..capture import Source
from ..config.settings import AttentionSettings
from ..pipeline import Episode, Scene
from ..pipeline.episodes import Endings
from .outputs import Output

type Message = dict[str, Any]


class Listener(Protocol):
    """It must not block."""

    def scene(self, head: Message, scene: Scene) -> None: ...

    def event(self, message: Message) -> None: ...


class Messages(Output):
    def __init__(self, source: Source, number: int, settings: AttentionSettings, listeners: Sequence[Listener]) -> None:
        self._source, self._head, self._listeners = source, {"source": number, "name": source.name}, listeners
        self._endings, self._origin, self._down = Endings(settings), 0.0, False

    def add(self, scene: Scene) -> None:
        self._down = False
        targets = {person.id: person.target for person in scene.people}
        self._ended(self._endings.add(scene.time, targets, after_gap=scene.after_gap))
        self._origin = (scene.captured or 0.0) - scene.time
        for listener in self._listeners:
            listener.scene(self._head, scene)

    def idle(self) -> None:
        if (trouble := self._source.trouble) and not self._down:
            self._down = True
            self._ended(self._endings.close())
            self._tell("down", {"reason": trouble})

    def close(self, *, failed: bool) -> None:
        self._ended(self._endings.close())

    def _ended(self, episodes: list[Episode]) -> None:
        for episode in episodes:
            self._tell("episode", vars(episode) | {"captured": self._origin + episode.start})

    def _tell(self, kind: str, fields: Message) -> None:
        for listener in self._listeners:
            listener.event({"type": kind, **self._head, **fields})
