"""A session's rows with its edits applied, some thousand frames at a time, so that memory does not grow with it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import numpy as np

from ..config.places import UNKNOWN
from ..pipeline import Episode
from ..pipeline.attention import COLUMNS, Chooser, target_names
from ..pipeline.places import ignored
from .format import FRAME_COLUMNS
from .plan import EARLY_S, Plan
from .store import Store
from .tally import Scores, Tally

FRAMES = 2048
BOX = ("box_x", "box_y", "box_w", "box_h")


@dataclass(eq=False)
class Block:
    """Frames of one camera, as `FRAME_COLUMNS`.

    Each stored row has its `at`, an index into `frames`, its `tracks`, and its id in `owners`: 0 if it is ignored.
    `kept` picks one of them for each frame and id, in that order; frame i has those from `bounds[i]` up to
    `bounds[i + 1]`. `targets` and `chances` go with `kept`.
    """

    store: Store
    frames: list[tuple[Any, ...]]
    times: np.ndarray
    at: np.ndarray
    tracks: np.ndarray
    owners: np.ndarray
    kept: np.ndarray
    bounds: np.ndarray
    targets: np.ndarray
    chances: np.ndarray

    @property
    def ids(self) -> np.ndarray:
        return self.owners[self.kept]

    def rows(self, columns: Sequence[str]) -> list[tuple[Any, ...]]:
        """Stored columns of the kept rows."""
        stored = _people(self.store, self.frames, columns)
        return [stored[index] for index in self.kept.tolist()]

    def numbers(self, columns: Sequence[str]) -> np.ndarray:
        """The same as floats, with NaN for what is empty."""
        with self.store.reading():
            return np.array(self.rows(columns), float).reshape(-1, len(columns))

    def correct(self, corrections: Sequence[Episode]) -> None:
        ids, times = self.ids, self.times[self.at[self.kept]] + EARLY_S
        for fix in corrections:
            first, last = np.searchsorted(times, (fix.start, fix.end))
            own = first + np.flatnonzero(ids[first:last] == fix.person)
            self.targets[own], self.chances[own] = fix.target, None


def blocks(store: Store, plan: Plan, first: int = 1, last: int | None = None) -> Iterator[Block]:
    """Corrections of looks are not yet applied."""
    query = f"SELECT {', '.join(FRAME_COLUMNS)} FROM frames WHERE frame BETWEEN ? AND ? ORDER BY frame LIMIT {FRAMES}"
    rescores = plan.rescores
    while frames := store.query(query, first, store.last_frame if last is None else last):
        frames = list(takewhile(lambda frame: frame[4] == frames[0][4], frames))  # noqa: B023
        with store.reading():
            block = _scored(store, plan, frames) if rescores else _stored(store, frames)
        yield block
        first = frames[-1][0] + 1


def score(store: Store, plan: Plan) -> Scores:
    tally = Tally(plan.settings.attention)
    for block in blocks(store, plan):
        ids, targets, bounds = block.ids.tolist(), block.targets.tolist(), block.bounds.tolist()
        for index in np.flatnonzero(_telling(block)).tolist():
            own, frame = slice(bounds[index], bounds[index + 1]), block.frames[index]
            tally.add(frame[1], dict(zip(ids[own], targets[own], strict=True)), after_gap=frame[3])
    return tally.scores(plan.key(store.last_frame))


def _telling(block: Block) -> np.ndarray:
    """The frames that `Looks` needs."""
    ids, targets, at, counts = block.ids, block.targets, block.at[block.kept], np.diff(block.bounds)
    before = np.arange(len(ids)) - counts[at]
    starts = np.array([frame[3] for frame in block.frames], bool)
    starts[0] = True
    changed = starts | (counts != np.roll(counts, 1))
    changed[at[(ids != ids[before]) | (targets != targets[before])]] = True
    return changed | np.roll(changed, 1) | np.roll(starts, -1) | np.roll(starts, -2)


def _people(store: Store, frames: list[tuple[Any, ...]], columns: Sequence[str]) -> list[tuple[Any, ...]]:
    query = f"SELECT {', '.join(columns)} FROM people WHERE frame BETWEEN ? AND ? ORDER BY frame, person"
    return store.query(query, frames[0][0], frames[-1][0])


def _places(frames: list[tuple[Any, ...]], numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The frames' times, and the index of each of those numbers among the frames."""
    known, times = np.array([frame[:2] for frame in frames], float).T
    return times, np.searchsorted(known, numbers)


def _stored(store: Store, frames: list[tuple[Any, ...]]) -> Block:
    rows = np.array(_people(store, frames, ("frame", "person", "target", "target_probability")), object).reshape(-1, 4)
    (times, at), ids = _places(frames, rows[:, 0].astype(float)), rows[:, 1].astype(np.int64)
    bounds = np.searchsorted(at, np.arange(len(frames) + 1))
    return Block(store, frames, times, at, ids, ids, np.arange(len(ids)), bounds, rows[:, 2], rows[:, 3])


def _scored(store: Store, plan: Plan, frames: list[tuple[Any, ...]]) -> Block:
    settings, camera = plan.settings, store.cameras[frames[0][4]]
    columns = ("frame", "person", "score", *COLUMNS, *BOX * bool(settings.ignore))
    rows = np.array(_people(store, frames, columns), float).reshape(-1, len(columns))
    (times, at), tracks = _places(frames, rows[:, 0]), rows[:, 1].astype(np.int64)
    owners = plan.identities(tracks, times[at]) * ~ignored(rows[:, -4:], settings, camera)
    # Where merged tracks meet in a frame, the one with a head counts, and then the surer one.
    order = np.lexsort((-rows[:, 2], np.isnan(rows[:, 3]), owners, at))
    firsts = np.diff(at[order], prepend=-1).astype(bool) | np.diff(owners[order], prepend=-1).astype(bool)
    kept = order[firsts & (owners[order] > 0)]
    bounds = np.searchsorted(at[kept], np.arange(len(frames) + 1))
    heads = np.ascontiguousarray(rows[kept, 3 : 3 + len(COLUMNS)])
    codes, chances = Chooser(settings, camera).codes(owners[kept], heads, bounds)
    targets = np.where(codes > 0, codes.astype(object), np.array(target_names(settings), object)[-codes.clip(max=0)])
    known = np.where(targets == UNKNOWN, np.array(None), chances.round(3).astype(object))
    return Block(store, frames, times, at, tracks, owners, kept, bounds, targets, known)
