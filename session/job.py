"""What every export is given."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from .reading import Moment, Session


@dataclass(frozen=True)
class Job:
    """`reached` is told how many seconds of the session are done. It may raise, to end the export."""

    session: Session
    path: Path
    blur: bool
    reached: Callable[[float], object]

    def moments(self) -> Iterator[Moment]:
        for moment in self.session:
            self.reached(moment.time)
            yield moment
