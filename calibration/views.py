"""Gathers views of a board that differ from each other, and says what kind is missing."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import cv2
import numpy as np

from .board import COVERAGE_CELLS, Sighting
from .camera import Camera
from .finding import Finder

MOST_VIEWS = 100
OTHER_PHOTO, OTHER_FRAME, STILL_PER_S = 0.01, 0.04, 0.03  # Shares of the image's diagonal.
WANTED_VIEWS, WANTED_COVERAGE, WANTED_TILT_DEG = 15, 0.65, 40.0
SIDES = "left", "right"


@dataclass(frozen=True, eq=False)
class View:
    """One moment: for each camera, what it saw of the board, if anything. `speed` is in image diagonals a second."""

    name: str
    sightings: tuple[Sighting | None, ...]
    speed: float = math.inf

    @property
    def seen(self) -> list[tuple[int, Sighting]]:
        return [(side, sighting) for side, sighting in enumerate(self.sightings) if sighting]

    @property
    def whole(self) -> bool:
        return all(self.sightings)

    @cached_property
    def rough_tilt_deg(self) -> np.ndarray:
        """The board's turn sideways and its turn up, were the lens a usual one."""
        sighting = self.seen[0][1]
        return np.degrees(np.arcsin(normal(board_pose(Camera.from_fov(*sighting.size), sighting))[:2]))

    def distance(self, other: View) -> float:
        pairs = zip(self.sightings, other.sightings, strict=True)
        return min((own.distance(theirs) for own, theirs in pairs if own and theirs), default=math.inf)


@dataclass(frozen=True)
class Goal:
    """`progress` is 1 when it is met."""

    name: str
    progress: float
    advice: str


class Collector:
    """`views` are those kept, `latest` is from the last images, and `left_out` names photographs with the reason."""

    def __init__(self, cameras: int, counts: tuple[int, int] | None = None) -> None:
        self.cameras, self.finder = cameras, Finder(counts)
        self.latest = View("", (None,) * cameras)
        self.left_out: list[tuple[str, str]] = []
        self.backdrops: list[np.ndarray] = []
        """The images of the first view."""
        self._kept: list[View] = []
        self._latest_time = math.inf

    @property
    def views(self) -> list[View]:
        """Only those with the commonest board and image sizes."""
        kinds = Counter((side, each.board, each.size) for view in self._kept for side, each in view.seen)
        usual = {side: (board, size) for (side, board, size), _ in reversed(kinds.most_common())}
        return [view for view in self._kept if all(usual[side] == (each.board, each.size) for side, each in view.seen)]

    @property
    def strays(self) -> list[tuple[str, str]]:
        views = self.views
        return [(view.name, "another image size or board than the rest") for view in self._kept if view not in views]

    def add_photo(self, name: str, images: Sequence[np.ndarray]) -> None:
        view = self.latest = View(name, self._sightings(images))
        if not view.seen:
            self.left_out.append((name, "no board found"))
        elif not self._keep(view, images, OTHER_PHOTO):
            self.left_out.append((name, "it repeats another view"))

    def add_frame(self, name: str, images: Sequence[np.ndarray], time: float, *, only_still: bool) -> bool:
        """Whether that made a new view. Of frames that are alike, the one with the least motion stays."""
        sightings, passed = self._sightings(images), time - self._latest_time
        speed = View(name, sightings).distance(self.latest) / passed if passed > 0 else math.inf
        self.latest, self._latest_time = View(name, sightings, speed), time
        if not self.latest.seen or (only_still and speed > STILL_PER_S):
            return False
        return self._keep(self.latest, images, OTHER_FRAME)

    def goals(self) -> list[Goal]:
        views, stereo = self.views, self.cameras > 1
        spans = np.ptp([view.rough_tilt_deg for view in views] or [np.zeros(2)], axis=0) / WANTED_TILT_DEG
        names = [f"{side.title()} coverage" for side in SIDES] if stereo else ["Coverage"]
        shares = [covered(views, side).mean() / WANTED_COVERAGE for side in range(self.cameras)]
        count = sum(view.whole for view in views) / WANTED_VIEWS
        more = "Show the board to both cameras in more places" if stereo else "Show the board nearer and further away"
        goals = [
            *(
                (name, share, "Move the board into the shaded parts of the picture")
                for name, share in zip(names, shares, strict=True)
            ),
            ("Tilt sideways", spans[0], "Turn the board to one side, then to the other"),
            ("Tilt up and down", spans[1], "Lean the board back, then forward"),
            ("Pairs" if stereo else "Views", count, more),
        ]
        return [Goal(name, min(float(progress), 1), advice) for name, progress, advice in goals]

    def _sightings(self, images: Sequence[np.ndarray]) -> tuple[Sighting | None, ...]:
        first, *others = map(self.finder.find, images)
        if first is None:
            return None, *others
        return first, *(each.numbered_like(first) if each and each.board == first.board else None for each in others)

    def _keep(self, view: View, images: Sequence[np.ndarray], apart: float) -> bool:
        """Whether the view is new. If it repeats another, the better of the two stays."""
        twin = next((other for other in self._kept if view.distance(other) < apart), None)
        if twin is None:
            self._kept.append(view)
            self.backdrops = self.backdrops or list(images)
        elif (view.whole, -view.speed) > (twin.whole, -twin.speed):
            self._kept[self._kept.index(twin)] = view
        if len(self._kept) > MOST_VIEWS:
            steps = [later.distance(earlier) for earlier, later in pairwise(self._kept)]
            del self._kept[int(np.argmin(steps))]
        return twin is None


def covered(views: Sequence[View], side: int) -> np.ndarray:
    """The parts of one camera's image that a board has been in, as a coarse mask."""
    masks = [sighting.cells for view in views if (sighting := view.sightings[side])]
    return np.logical_or.reduce([np.zeros(COVERAGE_CELLS[::-1], bool), *masks])


def board_pose(camera: Camera, sighting: Sighting) -> np.ndarray:
    """The board in the camera's frame: a rotation vector, then a translation in squares."""
    rays = np.ascontiguousarray(camera.unproject(sighting.pixels)[:, :2])
    _, turn, shift = cv2.solvePnP(sighting.points, rays, np.eye(3), np.zeros(4))
    return np.concatenate([turn.ravel(), shift.ravel()])


def normal(pose: np.ndarray) -> np.ndarray:
    """The board's normal that points away from the camera."""
    axis = cv2.Rodrigues(pose[:3])[0][:, 2]
    return axis if axis @ pose[3:] > 0 else -axis
