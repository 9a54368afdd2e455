"""What the page is told during a live calibration."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..calibration.pictures import coverage_picture
from ..calibration.views import STILL_PER_S, Collector, View, covered
from ..capture import Source


@dataclass(frozen=True, eq=False)
class Moment:
    images: Sequence[np.ndarray]
    masks: Sequence[np.ndarray]
    view: View
    report: np.ndarray | None = None


class Progress:
    """The loop calls `show` and `end`, and the server reads from another thread.

    `problem` is why the last try at a result was refused. `report` takes the video's place at the end.
    """

    def __init__(self, source: Source, collector: Collector) -> None:
        self.name, self.ended = source.name, False
        self.scene: Moment | None = None
        self.changed: Callable[[], object] = lambda: None
        self.problem = ""
        self.report: np.ndarray | None = None
        self._source, self._collector = source, collector
        self._goals, self._count, self._saved = collector.goals(), 0, False

    @property
    def complete(self) -> bool:
        return all(goal.progress == 1 for goal in self._goals)

    @property
    def advice(self) -> str:
        missing = next((goal.advice for goal in self._goals if goal.progress < 1), None)
        words = self.problem if self.ended else missing or self.problem or "Working out the result"
        return words[:1].upper() + words[1:]

    def show(self, images: Sequence[np.ndarray]) -> None:
        views = self._collector.views
        self._goals, self._count = self._collector.goals(), len(views)
        self.scene = Moment(images, [covered(views, side) for side in range(len(images))], self._collector.latest)
        self.changed()

    def end(self, words: str, *, saved: bool) -> None:
        if self.scene:
            self.scene = Moment(self.scene.images, self.scene.masks, self.scene.view, self.report)
        self.problem, self._saved, self.ended = words, saved, True
        self.changed()

    def state(self) -> tuple[Moment | None, dict[str, Any]]:
        ended, moment = self.ended, self.scene  # In this order, the last state always comes with the last picture.
        return moment, {
            "board": moment and self._seen(moment.view),
            "goals": [{"name": goal.name, "progress": goal.progress} for goal in self._goals],
            "advice": self.advice,
            "views": self._count,
            "report": moment is not None and moment.report is not None,
            "trouble": self._source.trouble,
            "ended": ended,
            "saved": self._saved,
        }

    def picture(self, moment: Moment, _: Collection[str], /) -> np.ndarray:
        return coverage_picture(moment.images, moment.masks, moment.view) if moment.report is None else moment.report

    def _seen(self, view: View) -> str:
        if not view.seen:
            hint = None if self._count else self._collector.finder.hint
            return f"No board found; {hint}" if hint else "No board in view"
        if view.speed > STILL_PER_S:
            return "Hold the board still"
        return "Taken. Move on to another place" if view.whole else "Only one camera sees the board"
