"""Joins a session's tracks into a known number of participants."""

import numpy as np

from ..config import EyelineError
from .blocks import BOX, blocks
from .plan import Plan
from .store import Store

MOST_TRACKS = 3000
TOGETHER_SHARE = 0.25  # Tracks that are both seen for more of the shorter one's frames are two people.
FARTHEST, SIZES_A_SECOND, UNLIKE = 2.0, 0.5, 6.0  # All costs count in sizes of a body.


def participants(store: Store, plan: Plan, ids: list[int], count: int) -> dict[int, int]:
    """The participant of each id, numbered from the left of the picture, or 0 for those that are left over.

    The two groups that are most alike in place and clothes, and not seen together, are joined until `count` remain.
    If more must remain, those whose heads were seen longest are the participants.
    """
    if not 0 < len(ids) <= MOST_TRACKS:
        raise EyelineError(f"joining needs 1 to {MOST_TRACKS:,} tracks, and this session has {len(ids):,}")
    together, means, ends, heads, colours = _survey(store, plan, np.array(ids))
    frames, costs = together.diagonal().copy(), _costs(means, ends, colours)
    group, alive = np.arange(len(ids)), np.ones(len(ids), bool)

    def allowed(rows: int | slice) -> np.ndarray:
        apart = together[rows] <= TOGETHER_SHARE * np.minimum(frames[rows, None], frames)
        return np.where(apart & alive, costs[rows], np.inf)

    offers = allowed(slice(None))
    while alive.sum() > count and np.isfinite(offers.min()):
        i, j = divmod(int(offers.argmin()), len(ids))
        costs[i] = costs[:, i] = (frames[i] * costs[i] + frames[j] * costs[j]) / (frames[i] + frames[j])
        means[i] = (frames[i] * means[i] + frames[j] * means[j]) / (frames[i] + frames[j])
        together[i] = together[:, i] = together[i] + together[j]
        frames[i], heads[i], alive[j], group[group == j] = frames[i] + frames[j], heads[i] + heads[j], False, i
        offers[i] = offers[:, i] = allowed(i)
        offers[j] = offers[:, j] = offers[i, i] = np.inf
    chosen = sorted(np.flatnonzero(alive), key=lambda i: (-heads[i], -frames[i]))[:count]
    numbers = {index: number for number, index in enumerate(sorted(chosen, key=lambda i: means[i, 0]), 1)}
    return {person: numbers.get(index, 0) for person, index in zip(ids, group, strict=True)}


def _survey(store: Store, plan: Plan, ids: np.ndarray) -> tuple[np.ndarray, ...]:
    """The frames that each two share; and of each the mean place, the first and last with their times, the sum of its
    scores while its head was seen, and the clothes. A place is the body's middle x, its top y, and its size.
    """
    count = len(ids)
    together, sums, heads = np.zeros((count, count)), np.zeros((count, 3)), np.zeros(count)
    ends, longest = np.full((2, count, 4), np.nan), np.zeros((count, 2), int)
    for block in blocks(store, plan):
        x, y, width, height, score, head = block.numbers((*BOX, "score", "head_h")).T
        who, at = np.searchsorted(ids, block.ids), block.at[block.kept]
        places = np.column_stack([x + width / 2, y, np.sqrt(width * height).clip(min=1), block.times[at]])
        present, first, local = np.unique(who, return_index=True, return_inverse=True)
        seen = np.zeros((len(block.frames), len(present)))
        seen[at, local] = 1
        together[np.ix_(present, present)] += seen.T @ seen
        np.add.at(sums, who, places[:, :3])
        np.add.at(heads, who, score * ~np.isnan(head))
        ends[0, present] = np.where(np.isnan(ends[0, present]), places[first], ends[0, present])
        ends[1, who] = places
        most = seen.sum(axis=0) > longest[present, 0]
        longest[present[most]] = np.column_stack([seen.sum(axis=0), block.tracks[block.kept][first]])[most]
    with store.reading():
        stored = {
            track: np.sqrt(np.frombuffer(histogram, "<f2").astype(float) / bands)
            for track, bands, histogram in store.query("SELECT person, bands, colours FROM tracks")
        }
        nothing = np.zeros_like(next(iter(stored.values()), [0.0]))
        colours = np.array([stored.get(track, nothing) for track in longest[:, 1]])
    return together, sums / together.diagonal()[:, None], ends, heads, colours


def _costs(means: np.ndarray, ends: np.ndarray, colours: np.ndarray) -> np.ndarray:
    """Two tracks are near if they keep the same seat, or if one takes up where the other left off."""

    def apart(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        x, y, size = (first[:, None, axis] - second[:, axis] for axis in range(3))
        return 2 * np.sqrt(x * x + y * y + size * size) / (first[:, None, 2] + second[:, 2])

    onward = apart(ends[1], ends[0]) + SIZES_A_SECOND * abs(ends[0, :, 3] - ends[1, :, None, 3])
    near = np.minimum(np.minimum(apart(means, means), FARTHEST), np.minimum(onward, onward.T))
    return near + UNLIKE * (1 - colours @ colours.T)
