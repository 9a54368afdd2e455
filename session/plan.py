"""What a session's edits come to, taken in order."""

import hashlib
import json
import math
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..config import EyelineError
from ..config.files import changed, plain_values
from ..config.places import ELSEWHERE, UNKNOWN, NamedTarget, check_name
from ..pipeline.attention import Target
from ..pipeline.episodes import SLACK_S, Episode
from .edits import SCORING, Correction, Edit, Ignore, Join, Masks, Note, Relabel, Rename, Rescore
from .format import Manifest

EARLY_S = 1e-6  # A time that was rounded for show still finds its frame.
TIMING = ("attention.shortest_look", "attention.longest_gap")


class Mapping(NamedTuple):
    """From `start` up to `end` these ids become those. 0 is nobody."""

    ids: dict[int, int]
    start: float = 0.0
    end: float = math.inf

    def __call__(self, person: int, time: float) -> int:
        return self.ids.get(person, person) if self.start - EARLY_S <= time < self.end - EARLY_S else person


class Plan:
    """`corrections` and `masks` are under today's ids. `masks` has, by frame, its time and each person's mask."""

    def __init__(self, manifest: Manifest, edits: Iterable[Edit] = (), notes: Iterable[tuple[float, str]] = ()) -> None:
        self.settings, self.notes, self._manifest = manifest.settings, sorted(notes), manifest
        self.names: dict[int, str] = {}
        self.mappings: list[Mapping] = []
        self.corrections: list[Episode] = []
        self.masks: dict[int, tuple[float, dict[int, bytes]]] = {}
        for edit in edits:
            self._apply(edit)

    @property
    def rescores(self) -> bool:
        """Whether the stored targets no longer hold."""
        names = tuple(name for name in SCORING if name not in TIMING)
        same = plain_values(self.settings, names) == plain_values(self._manifest.settings, names)
        return self._manifest.rescore or bool(self.mappings) or not same

    def key(self, last_frame: int) -> str:
        facts = self._manifest.created.isoformat(), last_frame, plain_values(self.settings, SCORING), self.mappings
        return hashlib.sha256(json.dumps(facts).encode()).hexdigest()

    def label(self, who: Target) -> str:
        return self.names.get(who, f"person {who}") if isinstance(who, int) else who

    def identities(self, tracks: np.ndarray, times: np.ndarray) -> np.ndarray:
        ids = tracks
        for mapping in self.mappings:
            old, new = np.array(sorted(mapping.ids.items()), np.int64).reshape(-1, 2).T
            place = np.searchsorted(old, ids).clip(max=len(old) - 1)
            hit = (old[place] == ids) & (times >= mapping.start - EARLY_S) & (times < mapping.end - EARLY_S)
            ids = np.where(hit, new[place], ids)
        return ids

    def corrected(self, looks: Iterable[Episode], corrections: Iterable[Episode]) -> list[Episode]:
        """The looks with the corrections put in. What a correction leaves of a look must still be long enough."""
        own: dict[int, list[Episode]] = {}
        for look in looks:
            own.setdefault(look.person, []).append(look)
        for fix in corrections:
            row = own.setdefault(fix.person, [])
            first = bisect_right(row, fix.start - SLACK_S, key=lambda look: look.end)
            last = bisect_right(row, fix.end + SLACK_S, key=lambda look: look.start)
            row[first:last] = self._around(fix, row[first:last])
        return [look for row in own.values() for look in row]

    def _around(self, fix: Episode, touched: list[Episode]) -> list[Episode]:
        rests = []
        for look in touched:
            for rest in (replace(look, end=min(look.end, fix.start)), replace(look, start=max(look.start, fix.end))):
                if rest.end - rest.start <= SLACK_S:
                    continue
                if rest.target == fix.target:
                    fix = replace(fix, start=min(fix.start, rest.start), end=max(fix.end, rest.end))
                elif rest == look or rest.end - rest.start >= self.settings.attention.shortest_look - SLACK_S:
                    rests.append(rest)
        return sorted(rests + [fix] * (fix.target not in (ELSEWHERE, UNKNOWN)), key=lambda look: look.start)

    def _apply(self, edit: Edit) -> None:
        match edit:
            case Rename():
                self.names = {who: name for who, name in (self.names | {edit.person: edit.name}).items() if name}
                self._check_names()
            case Relabel():
                back = {edit.other: edit.person} if edit.kind == "swap" else {}
                mapping = Mapping({edit.person: edit.other} | back, edit.start, edit.end or math.inf)
                self._relabel(mapping, names_follow=not back)
            case Ignore():
                self._relabel(Mapping({edit.person: 0}, edit.start, edit.end or math.inf))
            case Join():
                self._relabel(Mapping(edit.ids))
            case Correction():
                if edit.replaces and edit.replaces[0] < edit.replaces[1]:
                    self.corrections.append(Episode("look", edit.person, ELSEWHERE, *edit.replaces))
                self.corrections.append(Episode("look", edit.person, edit.target, edit.start, edit.end))
            case Note(kind="note"):
                self.notes = sorted([*self.notes, (edit.time, edit.text)])
            case Note():
                if (edit.time, edit.text) not in self.notes:
                    raise EyelineError(f"there is no such note at {edit.time:g} s")
                self.notes.remove((edit.time, edit.text))
            case Rescore():
                before, self.settings = self.settings.targets, changed(self.settings, edit.values)
                self._follow_renames(before)
                self._check_names()
            case Masks():
                for frame, (time, runs) in edit.frames.items():
                    self.masks.setdefault(frame, (time, {}))[1][edit.person] = runs

    def _follow_renames(self, before: Iterable[NamedTarget]) -> None:
        """A target that has a new name and its old place is the same one."""
        now = {(target.area, target.position, target.room): target.name for target in self.settings.targets}
        gone = (target for target in before if target.name not in now.values())
        names: dict[Target, Target] = {t.name: now.get((t.area, t.position, t.room), t.name) for t in gone}
        self.corrections = [replace(fix, target=names.get(fix.target, fix.target)) for fix in self.corrections]

    def _check_names(self) -> None:
        taken = {target.name.casefold() for target in self.settings.targets}
        for name in self.names.values():
            try:
                check_name(name)
            except ValueError as error:
                raise EyelineError(str(error)) from None
            if name.casefold() in taken:
                raise EyelineError(f"the name {name!r} is taken; if two tracks are one person, merge them")
            taken.add(name.casefold())

    def _relabel(self, mapping: Mapping, *, names_follow: bool = True) -> None:
        """Earlier edits stay with the tracks that they were made on."""
        self.mappings.append(mapping)
        self.corrections = [part for fix in self.corrections for part in _relabelled(fix, mapping)]
        for frame, (time, own) in self.masks.items():
            self.masks[frame] = time, {mapping(who, time): runs for who, runs in own.items() if mapping(who, time)}
        if names_follow and not mapping.start and mapping.end == math.inf:
            moved = {mapping.ids[who]: name for who, name in self.names.items() if mapping.ids.get(who)}
            self.names = moved | {who: name for who, name in self.names.items() if who not in mapping.ids}


def _relabelled(fix: Episode, mapping: Mapping) -> Iterator[Episode]:
    cuts = sorted({fix.start, fix.end, *(time for time in mapping[1:] if fix.start < time < fix.end)})
    for start, end in pairwise(cuts):
        person = mapping(fix.person, start)
        target = mapping(fix.target, start) if isinstance(fix.target, int) else fix.target
        if person:
            yield Episode("look", person, ELSEWHERE if target in (0, person) else target, start, end)
