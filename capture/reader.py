"""What each kind of source provides."""

import math
import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..calibration import Camera, Rig

SAME_TIME_S = 5e-5


def folder_name(path: Path) -> str:
    """Also of "." and "..". A link keeps its own."""
    return Path(os.path.normpath(path.absolute())).name


@dataclass(frozen=True, eq=False)
class Picture:
    """An upright BGR image, and the device's or file's time for it in seconds from any origin, if it has one.

    The rest is as `Frame` has it. `camera` and `rig` are set if the device or the file knows them.
    """

    image: np.ndarray
    stamp: float | None
    right: np.ndarray | None = None
    depth: np.ndarray | None = None
    camera: Camera | None = None
    depth_scale: float | None = None
    depth_unit: float | None = None
    rig: Rig | None = None
    after_gap: bool = False


class Reader(ABC):
    """Reads one device, stream or file. Failures are `EyelineError`s; a live reader is then closed and opened again."""

    name: str
    """How messages call it. It holds no password."""
    stem: str
    """A name for its session's folder."""
    path: Path | None = None
    live: bool = False
    fps: float = 25.0
    """The rate to assume for pictures without a usable stamp."""
    length: int | None = None
    """About how many pictures there are."""
    patience_s: float = math.inf
    """For a driver that has no timeout of its own: the silence after which it counts as down."""
    warning: str | None = None
    """What was wrong with a file that could be read only in part."""

    @property
    def titles(self) -> tuple[str, ...]:
        """What a settings file may call it."""
        return self.name, self.stem

    @abstractmethod
    def open(self) -> None: ...

    @abstractmethod
    def pictures(self) -> Iterator[Picture]: ...

    @abstractmethod
    def close(self) -> None: ...

    def seek(self, stamp: float) -> None:  # noqa: B027
        """Let `pictures` leave out those before this stamp, as far as this kind of reader can. 0 is the start."""

    def abort(self) -> None:  # noqa: B027
        """End a wait in `pictures` from another thread, if this kind of reader can."""
