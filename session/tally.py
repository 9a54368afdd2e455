"""Sums frames up as looks and as the spans in which people were seen, while recording and when scoring again."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, ValidationError

from ..config.places import UNKNOWN
from ..config.settings import AttentionSettings
from ..pipeline.attention import Target
from ..pipeline.episodes import LONGEST_STEP_S, Episode, Looks, down_by
from .format import SCORES, replace_text


class Span(NamedTuple):
    """Someone was seen all through it, and their target was known or not."""

    person: int
    start: float
    end: float
    sure: bool


class Scores(BaseModel):
    """`key` stands for all that they were worked out from. A look is a person, a target, a start and an end."""

    key: str
    end: float
    looks: list[tuple[int, int | str, float, float]]
    spans: list[Span]

    @classmethod
    def load(cls, folder: Path, key: str) -> Scores | None:
        with suppress(OSError, ValidationError):
            scores = cls.model_validate_json((folder / SCORES).read_bytes())
            return scores if scores.key == key else None
        return None

    def save(self, folder: Path) -> None:
        with suppress(OSError):  # They can be worked out again.
            replace_text(folder / SCORES, self.model_dump_json())


class Tally:
    """Takes frames as `Looks` does. `end` is where the last one ends."""

    def __init__(self, settings: AttentionSettings) -> None:
        self.end = 0.0
        self._looks, self._ended, self._spans = Looks(settings), list[Episode](), list[Span]()
        self._open: dict[int, tuple[float, bool]] = {}
        self._time: float | None = None
        self._step = 0.0

    def add(self, time: float, targets: Mapping[int, Target], *, after_gap: bool) -> None:
        self._ended += self._looks.add(time, targets, after_gap=after_gap)
        for person, (start, sure) in list(self._open.items()):
            if after_gap or person not in targets or (targets[person] != UNKNOWN) != sure:
                self._spans.append(Span(person, start, self.down_from(time) if after_gap else time, sure))
                del self._open[person]
        if len(self._open) < len(targets):
            self._open = {person: (time, target != UNKNOWN) for person, target in targets.items()} | self._open
        self._step = self._step if after_gap or self._time is None else min(time - self._time, LONGEST_STEP_S)
        self._time, self.end = time, time + self._step

    def down_from(self, back: float) -> float:
        """Where the last frame ends, if the source is then down until `back`."""
        return min(self.end, down_by(self._time or 0.0, back))

    def scores(self, key: str) -> Scores:
        """Call it once, after the last frame."""
        looks = [(look.person, look.target, look.start, look.end) for look in self._ended + self._looks.close()]
        spans = self._spans + [Span(person, start, self.end, sure) for person, (start, sure) in self._open.items()]
        return Scores.model_construct(key=key, end=self.end, looks=sorted(looks, key=_order), spans=sorted(spans))


def _order(look: tuple[int, Target, float, float]) -> tuple[float, int]:
    return look[2], look[0]
