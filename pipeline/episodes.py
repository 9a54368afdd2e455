"""From each moment's targets to episodes: looks, mutual looks and joint attention."""

import math
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from ..config.places import CAMERA, ELSEWHERE, UNKNOWN
from ..config.settings import AttentionSettings
from .attention import Target

LONGEST_STEP_S = 0.5  # A last frame lasts as long as the one before it, unless that was held up.
SLACK_S = 1e-3  # Containers round their times.


@dataclass(frozen=True)
class Episode:
    """It runs from its first frame's time to the time of the frame after its last."""

    kind: Literal["look", "mutual", "joint"]
    person: int
    target: Target
    start: float
    end: float


@dataclass
class _Run:
    start: float
    end: float
    missed_frames: int = 0


def down_by(last: float, back: float) -> float:
    """However slowly frames came, the last before downtime lasts at most half the way to the first after it."""
    return (last + back) / 2


def _ending(item: tuple[Target, _Run]) -> float:
    return item[1].end


class Looks:
    """Finds looks as the frames come. One person's looks never overlap.

    A frame like the two before it may be left out, unless it is one of the last two before a gap or the end.
    """

    def __init__(self, settings: AttentionSettings) -> None:
        self._settings = settings
        self._runs: dict[int, dict[Target, _Run]] = {}
        self._time: float | None = None
        self._step = 0.0

    def add(self, time: float, targets: Mapping[int, Target], *, after_gap: bool = False) -> list[Episode]:
        """Take in a frame, and return the looks that have turned out to be over."""
        ended = []
        if after_gap and self._time is not None:
            for run in (run for runs in self._runs.values() for run in runs.values()):
                run.end = min(run.end, down_by(self._time, time))
            ended = self.close()
        self._step = self._step if self._time is None else min(time - self._time, LONGEST_STEP_S)
        self._time, longest_gap = time, self._settings.longest_gap
        for person, runs in list(self._runs.items()):
            for target, run in sorted(runs.items(), key=_ending) if len(runs) > 1 else list(runs.items()):
                if not run.missed_frames:
                    run.end = time
                elif time - run.end > longest_gap + SLACK_S and (run.missed_frames > 1 or not longest_gap):
                    ended += self._end(person, target)
                run.missed_frames += 1
        for person, target in targets.items():
            if target not in (ELSEWHERE, UNKNOWN):
                run = self._runs.setdefault(person, {}).setdefault(target, _Run(time, time))
                run.end, run.missed_frames = time + self._step, 0
        return ended

    def ongoing(self) -> list[Episode]:
        """The looks that are long enough and not over yet."""
        firsts = ((person, *min(runs.items(), key=lambda item: item[1].start)) for person, runs in self._runs.items())
        return [Episode("look", person, target, r.start, r.end) for person, target, r in firsts if self._lasts(r)]

    def close(self) -> list[Episode]:
        """End all looks, because the source has ended or is down."""
        pending = sorted(((r.end, p, t) for p, runs in self._runs.items() for t, r in runs.items()), key=lambda e: e[0])
        self._time = None
        return [look for _, person, target in pending for look in self._end(person, target)]

    def _lasts(self, run: _Run) -> bool:
        return run.end - run.start >= max(self._settings.shortest_look - SLACK_S, 1e-9)

    def _end(self, person: int, target: Target) -> list[Episode]:
        others = self._runs[person]
        run = others.pop(target)
        if not others:
            del self._runs[person]
        if not self._lasts(run) or any(other.start < run.start for other in others.values()):
            return []  # Too short, or a flicker within another look.
        for other in others.values():
            other.start = max(other.start, run.end)
        return [Episode("look", person, target, run.start, run.end)]


class Endings:
    """Gives each episode of a running source once, as soon as nothing can change it any more."""

    def __init__(self, settings: AttentionSettings) -> None:
        self._looks, self._ended = Looks(settings), list[Episode]()
        self._wait = settings.shortest_look + 2 * settings.longest_gap
        self._given, self._times = -math.inf, deque[float](maxlen=4)

    def add(self, time: float, targets: Mapping[int, Target], *, after_gap: bool = False) -> list[Episode]:
        self._ended += self._looks.add(time, targets, after_gap=after_gap)
        self._times.append(time)
        return self._up_to(time if after_gap else self._times[0] - self._wait)

    def close(self) -> list[Episode]:
        self._ended += self._looks.close()
        return self._up_to(max((look.end for look in self._ended), default=self._given))

    def _up_to(self, limit: float) -> list[Episode]:
        if not any(self._given < look.end <= limit for look in self._ended):  # Shared episodes end where a look does.
            return []
        episodes = with_shared(self._ended + self._looks.ongoing())
        final = [episode for episode in episodes if self._given < episode.end <= limit]
        needed = min((e.start for e in episodes if e.kind != "look" and e.end > limit), default=limit)
        self._given, self._ended = limit, [look for look in self._ended if look.end > min(needed, limit)]
        return final


def with_shared(looks: Iterable[Episode]) -> list[Episode]:
    """The looks, with the mutual looks and the joint attention that they imply, in order of their starts."""
    episodes = list(looks)
    between, toward = defaultdict(list), defaultdict(list)
    for look in episodes:
        if isinstance(look.target, int):
            between[min(look.person, look.target), max(look.person, look.target)].append(look)
        if look.target != CAMERA:
            toward[look.target].append(look)
    for pair, group in between.items():
        episodes += [Episode("mutual", *pair, start, end) for who, start, end in _overlaps(group) if who == pair[0]]
    for target, group in toward.items():
        episodes += [Episode("joint", who, target, start, end) for who, start, end in _overlaps(group)]
    return sorted(episodes, key=lambda episode: (episode.start, episode.kind, episode.person))


def _overlaps(looks: list[Episode]) -> Iterator[tuple[int, float, float]]:
    """For each looker, the spans in which another of these looks runs beside theirs."""
    changes = sorted([(look.start, 1, look.person) for look in looks] + [(look.end, 0, look.person) for look in looks])
    looking: set[int] = set()
    since: dict[int, float] = {}
    for time, group in groupby(changes, key=lambda change: change[0]):
        for _, starts, person in group:
            (looking.add if starts else looking.discard)(person)
        together = looking if len(looking) > 1 else set()
        for person in sorted(since.keys() - together):
            yield person, since.pop(person), time
        since = dict.fromkeys(together, time) | since


def episodes_of(
    moments: Iterable[tuple[float, Mapping[int, Target], bool]], settings: AttentionSettings
) -> list[Episode]:
    """All episodes of frames given as their time, each person's target, and whether the source was down before."""
    looks = Looks(settings)
    ended = [look for time, targets, after_gap in moments for look in looks.add(time, targets, after_gap=after_gap)]
    return with_shared(ended + looks.close())
