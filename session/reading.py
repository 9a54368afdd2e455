"""A stored session, as its edits leave it."""

import base64
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import batched
from pathlib import Path
from typing import Any, NamedTuple, Self

import cv2
import numpy as np

from ..calibration import Camera
from ..calibration.floor import Floor
from ..config import EyelineError, Settings
from ..config.places import ELSEWHERE
from ..pipeline import Episode, Person, Scene
from ..pipeline.attention import target_names
from ..pipeline.episodes import with_shared
from ..pipeline.scene import id_mask
from ..pipeline.sizes import enlarged
from .blocks import Block, blocks, score
from .edits import Correction, Edit, Join, Masks, Relabel, append_edit, checked, read_edits
from .format import PERSON_COLUMNS, packed, row_person, unpacked
from .joining import participants
from .plan import EARLY_S, Plan
from .store import Store
from .tally import Scores, Span


@dataclass(frozen=True)
class Moment:
    """A stored scene, without its pictures. `owners` has the id that each label of its stored mask now stands for."""

    number: int
    time: float
    captured: float | None
    after_gap: bool
    camera: Camera
    floor: Floor | None
    people: tuple[Person, ...]
    owners: tuple[int, ...]


class Gap(NamedTuple):
    """The source was down."""

    start: float
    end: float
    reason: str


class Session:
    """Iterate over it for `Moment`s. It may still be recording; it then shows what was there when it was opened.

    One thread at a time may use it.
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder)
        self.store = Store(self.folder)
        self.manifest = self.store.manifest
        try:
            self.gaps = [Gap(*row) for row in self.store.query("SELECT start, end, reason FROM gaps ORDER BY start")]
            self._load()
        except BaseException:
            self.close()
            raise

    @property
    def name(self) -> str:
        return self.folder.resolve().name

    @property
    def settings(self) -> Settings:
        return self.plan.settings

    @property
    def names(self) -> dict[int, str]:
        return self.plan.names

    @property
    def notes(self) -> list[tuple[float, str]]:
        """Each one's time and text. A marker has no text."""
        return self.plan.notes

    @property
    def spans(self) -> list[Span]:
        """When each person was seen, by person and start."""
        return self._scores.spans

    @property
    def people(self) -> list[int]:
        return list(dict.fromkeys(span.person for span in self.spans))

    @property
    def frames(self) -> int:
        return self.store.query("SELECT count(*) FROM frames")[0][0]

    @property
    def duration(self) -> float:
        return max(self._scores.end, self.gaps[-1].end if self.gaps else 0.0)

    def __iter__(self) -> Iterator[Moment]:
        return self.moments()

    def moments(self, first: int = 1, last: int | None = None) -> Iterator[Moment]:
        """Those from one frame's number to another's."""
        for block in self.blocks(first, last):
            stored_rows = block.rows((*PERSON_COLUMNS, "segments"))
            rows = zip(stored_rows, block.ids.tolist(), block.targets, block.chances, strict=True)
            with self.store.reading():
                people = [row_person(row, *edited) for row, *edited in rows]
            owners, stored = block.owners.tolist(), np.searchsorted(block.at, np.arange(len(block.frames) + 1))
            for index, (number, time, captured, after_gap, camera, *floor) in enumerate(block.frames):
                yield Moment(
                    number,
                    time,
                    captured,
                    bool(after_gap),
                    self.store.cameras[camera],
                    self.floor(*floor),
                    tuple(people[block.bounds[index] : block.bounds[index + 1]]),
                    tuple(owners[stored[index] : stored[index + 1]]),
                )

    def moment_at(self, time: float, step: int = 0) -> Moment:
        """The moment that shows at that time, or the one so many frames later or earlier, as far as there are any."""
        query = self.store.query
        found = query("SELECT frame FROM frames WHERE time <= ? ORDER BY time DESC LIMIT 1", time + EARLY_S)
        if not (found := found or query("SELECT frame FROM frames ORDER BY frame LIMIT 1")):
            raise EyelineError(f"the session {self.folder} ended before its first frame was stored")
        way = "frame >= ? ORDER BY frame" if step >= 0 else "frame <= ? ORDER BY frame DESC"
        number = query(f"SELECT frame FROM frames WHERE {way} LIMIT ?", found[0][0], abs(step) + 1)[-1][0]
        return next(self.moments(number, number))

    def blocks(self, first: int = 1, last: int | None = None) -> Iterator[Block]:
        for block in blocks(self.store, self.plan, first, last):
            block.correct(self._corrections)
            yield block

    def floor(self, tilt: float, roll: float, height: float | None, kind: str | None) -> Floor | None:
        """A stored floor, with the camera's tilt and height as they were given later."""
        given = self.settings.camera
        if given.tilt is not None:
            return Floor(given.tilt, 0.0, given.height or height, "given")
        return Floor(tilt, roll, given.height or height, kind) if kind else None

    def episodes(self) -> list[Episode]:
        """In order of their starts."""
        return list(self._episodes)

    def scene(self, moment: Moment, image: np.ndarray) -> Scene:
        """The moment with its picture and the episodes under way, to draw."""
        starts, ends = self._extents
        under_way = np.flatnonzero((starts <= moment.time + EARLY_S) & (ends > moment.time + EARLY_S))
        labels, ids = self._labels(moment)
        places = {person.id: place for place, person in enumerate(moment.people, 1)}
        unseen = [  # They have an accepted mask, and no track.
            Person(person, tuple(cv2.boundingRect((labels == label).view(np.uint8))), 1.0)  # type: ignore[arg-type]
            for label, person in enumerate(ids, 1)
            if person and person not in places
        ]
        places |= {person.id: place for place, person in enumerate(unseen, len(places) + 1)}
        return Scene(
            moment.number,
            moment.time,
            moment.camera,
            (*moment.people, *unseen),
            tuple(self._episodes[index] for index in under_way),
            np.array([0, *(places.get(person, 0) for person in ids)], np.uint16).take(labels, mode="clip"),
            image,
            moment.captured,
            moment.after_gap,
            moment.floor,
            self.settings,
        )

    def mask(self, moment: Moment) -> np.ndarray:
        """The id of the person at each pixel of the image, and 0 elsewhere."""
        with self.store.reading():
            return id_mask(*self._labels(moment), (moment.camera.width, moment.camera.height))

    def accepted(self, moment: Moment) -> dict[int, np.ndarray]:
        """The masks that were accepted in review, by person."""
        own, camera = self.plan.masks.get(moment.number, (0.0, {}))[1], moment.camera
        with self.store.reading():
            return {person: unpacked(runs, camera.width, camera.height) > 0 for person, runs in own.items()}

    def edit(self, kind: str, /, **fields: Any) -> None:
        """Store an edit; docs/python.md lists the kinds. A wrong one raises `EyelineError`, and changes nothing."""
        self._load()  # Another program may have added some.
        if kind == "split":
            fields["other"] = self.next_id()
        edit = checked(fields | {"kind": kind})
        if isinstance(edit, Join):
            if edit.count > len(self.people) and any(isinstance(earlier, Join) for earlier in self.edits):
                raise EyelineError(f"the tracks were joined to {len(self.people)} before: undo that in review first")
            hidden = dict.fromkeys(self._ids(), 0)  # Or they would come back under a participant's number.
            edit = edit.model_copy(
                update={"ids": hidden | participants(self.store, self.plan, self.people, edit.count)}
            )
        self._check(edit)
        self._planned([*self.edits, edit])
        append_edit(self.folder, edit)
        self._load()

    def accept(self, person: int, masks: Iterable[tuple[Moment, np.ndarray]]) -> None:
        """Store boolean masks of one person, each at the size of its moment's picture, as one edit."""
        frames = {}
        for moment, mask in masks:
            if mask.shape != (moment.camera.height, moment.camera.width):
                raise EyelineError(f"the mask for frame {moment.number} has not the size of its picture")
            frames[moment.number] = moment.time, base64.b64encode(packed(mask > 0))
        if not frames:
            raise EyelineError("there is no mask to accept")
        self.edit("masks", person=person, frames=frames)

    def undo(self) -> Edit:
        """Take the last edit back, and return it."""
        self._load()
        if not self.edits:
            raise EyelineError("there is nothing to undo")
        edit = self.edits[-1]
        append_edit(self.folder, None)
        self._load()
        return edit

    def next_id(self) -> int:
        """One that no person has or had."""
        return max(self._ids() | {person for _, own in self.plan.masks.values() for person in own}, default=0) + 1

    def close(self) -> None:
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _ids(self) -> set[int]:
        """All that were ever in use, whether or not they show now."""
        given = {person for mapping in self.plan.mappings for person in mapping.ids.values() if person}
        return given | {person for (person,) in self.store.query("SELECT person FROM tracks")}

    def _planned(self, edits: list[Edit]) -> Plan:
        return Plan(self.manifest, edits, self.store.query("SELECT time, text FROM notes"))

    def _load(self) -> None:
        with self.store.reading():
            self.edits = read_edits(self.folder)
            self.plan = self._planned(self.edits)
        stale = ["_corrections", "_episodes", "_extents"]
        if "_scores" in vars(self) and self._scores.key != self.plan.key(self.store.last_frame):
            stale.append("_scores")
        for name in stale:
            vars(self).pop(name, None)

    @cached_property
    def _scores(self) -> Scores:
        if not (scores := Scores.load(self.folder, self.plan.key(self.store.last_frame))):
            scores = score(self.store, self.plan)
            scores.save(self.folder)
        return scores

    @cached_property
    def _corrections(self) -> list[Episode]:
        """Those of people who still count, less downtime. One toward whom or what is gone says elsewhere."""
        fixes = list[Episode]()
        known = {*self.people, *target_names(self.settings)} if self.plan.corrections else set()
        for fix in (fix for fix in self.plan.corrections if fix.person in known):
            down = (time for gap in self.gaps if gap.end > fix.start and gap.start < fix.end for time in gap[:2])
            target, spans = (
                fix.target if fix.target in known else ELSEWHERE,
                batched([fix.start, *down, fix.end], 2, strict=True),
            )
            fixes += [Episode("look", fix.person, target, start, end) for start, end in spans if end > start]
        return fixes

    @cached_property
    def _episodes(self) -> list[Episode]:
        return with_shared(
            self.plan.corrected((Episode("look", *look) for look in self._scores.looks), self._corrections)
        )

    @cached_property
    def _extents(self) -> np.ndarray:
        return np.array([(episode.start, episode.end) for episode in self._episodes]).reshape(-1, 2).T.copy()

    def _labels(self, moment: Moment) -> tuple[np.ndarray, list[int]]:
        """Label n stands for the n-th id. An accepted mask takes the place of its person's measured one."""
        labels, accepted = self.store.labels(moment.number), self.accepted(moment)
        labels = np.zeros((1, 1), np.uint16) if labels is None else labels
        ids = [0 if person in accepted else person for person in moment.owners]
        for person, mask in accepted.items():
            ids.append(person)
            labels = np.where(mask, np.uint16(len(ids)), enlarged(labels, (mask.shape[1], mask.shape[0])))
        return labels, ids

    def _check(self, edit: Edit) -> None:
        if isinstance(edit, Masks):
            return
        other = edit.other if isinstance(edit, Relabel) and edit.kind != "split" else None
        target = edit.target if isinstance(edit, Correction) else None
        named = [who for who in (getattr(edit, "person", None), other, target) if isinstance(who, int)]
        for person in named:
            if person not in self.people:
                raise EyelineError(f"there is no person {person} in this session")
        if len(set(named)) < len(named):
            raise EyelineError(f"that needs two people, but both are person {named[0]}")
        if isinstance(target, str) and target not in target_names(self.settings):
            raise EyelineError(f"there is no target {target!r}; these exist: {', '.join(target_names(self.settings))}")
        if isinstance(edit, Correction) and edit.end > self.duration + 0.001:
            raise EyelineError(f"the look ends at {edit.end:g} s, after the session's {self.duration:.3f} s")
        if isinstance(edit, Relabel) and edit.kind == "split":
            own = [span for span in self.spans if span.person == edit.person]
            if not own[0].start + EARLY_S < edit.start < own[-1].end:
                raise EyelineError(f"person {edit.person} is not seen both before and after {edit.start:.2f} s")
