"""From frames to scenes."""

from collections.abc import Iterable, Iterator

import numpy as np

from ..capture import Frame, Source, read_image
from ..config import EyelineError, Settings
from .describe import Describer, labels_of
from .episodes import Looks, with_shared
from .floor import FloorFinder
from .locate import Locator
from .scene import Scene
from .stages import Stages
from .suit import SuitLabeller


class Pipeline:
    """Holds the tracks, background and masks of one source. Equal frames give equal scenes.

    Its `settings` may be replaced as it runs, from any thread, by ones with other targets or regions to ignore.
    """

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings = settings or Settings()
        self._empty_room = read_image(settings.background.image) if settings.background.image else None
        self._start()

    def _start(self) -> None:
        self._looks, self._floor = Looks(self.settings.attention), FloorFinder(self.settings)
        self._locate, self._time = Locator(self.settings.head.height), -float("inf")
        self._stages: Stages | None = None
        self._describe, self._broken = Describer(), False
        self._suit = SuitLabeller(self.settings.suit.model) if self.settings.suit.model else None

    def run(self, source: Iterable[Frame]) -> Iterator[Scene]:
        """A scene for each frame of a source. Ids and the background start anew with each call."""
        self._start()
        upcoming = source.upcoming if isinstance(source, Source) else tuple
        return (self.process(frame, upcoming()) for frame in source)

    def recover(self) -> None:
        """After `process` has failed: forget the tracks and the background, but give no id twice."""
        self._broken = True

    def process(self, frame: Frame, upcoming: Iterable[Frame] = ()) -> Scene:
        """The scene of the next frame, which must be later than the last.

        `upcoming` are frames that will surely be given next. They change no result, and let another core work ahead.
        """
        if not frame.time > self._time:
            raise EyelineError(f"frame times must rise, but {frame.time} follows {self._time}; use a new Pipeline")
        passed, self._time, size = frame.time - self._time, frame.time, frame.image.shape[1::-1]
        if self._stages is None or self._broken or self._stages.frame_size != size:
            first_id = self._stages.tracker.next_id if self._stages else 1
            self._stages = Stages(size, self.settings, None if self._stages else self._empty_room, first_id)
        self._broken = False
        tracks, owners = self._stages.step(frame, passed, upcoming)
        locations = self._locate(frame, tracks, owners)
        tracks = [track for track in tracks if not track.distance.no_person]
        settings = self.settings
        described = self._describe(tracks, locations, owners, frame.camera, settings, passed)
        tracks, people = list(described), tuple(described.values())
        floor = self._floor.update(frame, people, upset=self._stages.upset)
        for track, person in zip(tracks, people, strict=True):
            if (
                person.position_kind == "estimated"
                and person.position
                and (z := self._floor.by_stature(person, frame.camera))
            ):
                track.distance.weigh_stature(z / person.position[2], passed)
        self._looks.add(frame.time, {person.id: person.target for person in people}, after_gap=frame.after_gap)
        episodes = tuple(with_shared(self._looks.ongoing()))
        labels, suit_labels = labels_of(tracks, owners), None
        if self._suit:
            people, suit_labels = self._suit(frame.image, labels, people)
        return Scene(
            frame.number,
            frame.time,
            frame.camera,
            people,
            episodes,
            labels,
            frame.image,
            frame.captured,
            frame.after_gap,
            floor,
            settings,
            np.array([track.colours for track in tracks]),
            poses=self._stages.poses(tracks),
            suit_labels=suit_labels,
        )
