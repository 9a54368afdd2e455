"""The result for one frame. Drawing, storing and streaming only read it."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ..calibration import Camera
from ..calibration.camera import Vector
from ..calibration.floor import Floor
from ..config import Settings
from ..config.places import UNKNOWN
from .attention import Target, direction
from .cues.parts import Part, as_entry
from .cues.pose import parts_in_mask
from .episodes import Episode, episodes_of
from .orientation import facing
from .places import centre_of
from .segments import Segment
from .sizes import enlarged

type Box = tuple[float, float, float, float]


class Ellipse(NamedTuple):
    """A head's centre and radii in pixels. `support` is the share of its arc that lies on the body's contour."""

    x: float
    y: float
    radius_x: float
    radius_y: float
    support: float


@dataclass(frozen=True)
class Person:
    """Someone in one frame. All that concerns the head is None while it is not seen. docs/sessions.md has the units."""

    id: int
    box: Box
    score: float
    head_box: Box | None = None
    ellipse: Ellipse | None = None
    yaw: float | None = None
    pitch: float | None = None
    uncertainty: float | None = None
    position: Vector | None = None
    range_error: float | None = None
    position_kind: str | None = None
    target: Target = UNKNOWN
    target_probability: float | None = None
    rest_yaw: float | None = None
    rest_pitch: float | None = None
    segments: tuple[Segment, ...] = ()

    @property
    def facing(self) -> str | None:
        return None if self.yaw is None else facing(self.yaw)

    @property
    def direction(self) -> Vector | None:
        """The unit vector that the face points along, in the camera's frame."""
        if self.position is None or self.yaw is None or self.pitch is None:
            return None
        return direction(*self.position, self.yaw, self.pitch)

    def as_dict(self) -> dict[str, Any]:
        ellipse = self.ellipse and self.ellipse._asdict()
        segments = [segment._asdict() for segment in self.segments]
        return vars(self) | {
            "ellipse": ellipse,
            "facing": self.facing,
            "direction": self.direction,
            "segments": segments,
        }


@dataclass(frozen=True, eq=False)
class Scene:
    """`episodes` are those under way. `labels` is at the working size: 0 for nobody, and n for `people[n - 1]`.

    `settings` are those that it was made with. `colours` has a histogram of each person's clothes. With a suit,
    `suit_labels` is like `labels`, with n for the nth of `config.suit.SEGMENTS`.
    """

    number: int
    time: float
    camera: Camera
    people: tuple[Person, ...]
    episodes: tuple[Episode, ...]
    labels: np.ndarray
    image: np.ndarray
    captured: float | None = None
    after_gap: bool = False
    floor: Floor | None = None
    settings: Settings = field(default_factory=Settings)
    colours: np.ndarray | None = None
    poses: Mapping[int, tuple[Part, ...]] = field(default_factory=dict)
    suit_labels: np.ndarray | None = None

    @property
    def mask(self) -> np.ndarray:
        """The id of the person at each pixel of the image, and 0 elsewhere."""
        return id_mask(self.labels, [person.id for person in self.people], (self.camera.width, self.camera.height))

    def head_mask(self, person: Person) -> np.ndarray:
        """True for the pixels of the image that show this person's head."""
        if person.ellipse is None:
            return np.zeros(self.image.shape[:2], bool)
        rows, columns = np.ogrid[: self.camera.height, : self.camera.width]
        x, y, radius_x, radius_y, _ = person.ellipse
        inside = ((columns + 0.5 - x) / radius_x) ** 2 + ((rows + 0.5 - y) / radius_y) ** 2 <= 1
        return inside & (self.mask == person.id)

    def parts(self, person: Person) -> tuple[Part, ...] | None:
        """The body's ten parts, if its head is seen. Unless the `pose` cue has found them, each call searches."""
        if person.id in self.poses or person.head_box is None:
            return self.poses.get(person.id)
        mask = self.labels == self.people.index(person) + 1
        return parts_in_mask(self.image, mask, person.box, person.head_box, person.yaw or 0)

    def as_dict(self) -> dict[str, Any]:
        """Everything but the pictures, ready for JSON."""
        return {
            "frame": self.number,
            "time": self.time,
            "captured": self.captured,
            "after_gap": self.after_gap,
            "camera": vars(self.camera),
            "floor": self.floor and asdict(self.floor) | {"axes": self.floor.axes},
            "people": [person.as_dict() | as_entry(self.poses.get(person.id)) for person in self.people],
            "targets": [
                {"name": target.name, "position": None if centre is None else centre.round(3).tolist()}
                for target in self.settings.targets
                for centre in [centre_of(target, self.settings, self.camera)]
            ],
            "episodes": [vars(episode) for episode in self.episodes],
        }


def id_mask(labels: np.ndarray, ids: list[int], size: tuple[int, int]) -> np.ndarray:
    return np.array([0, *ids], np.int32)[enlarged(labels, size)]


def find_episodes(scenes: Iterable[Scene], settings: Settings | None = None) -> list[Episode]:
    """The looks, mutual looks and joint attention in a run of scenes, in order of their starts."""
    moments = ((s.time, {person.id: person.target for person in s.people}, s.after_gap) for s in scenes)
    return episodes_of(moments, (settings or Settings()).attention)
