"""Trims a grown region to the person who was clicked, by recursive weighted 2-means with a forest that judges the cuts.

The paper cuts off the far cluster whole. That cannot part feet from a floor, or a back from a chair, since the near
cluster is always a ball. Here each facet of the far cluster is a cut of its own.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree
from scipy.special import logit

from .facets import Facets
from .forest import Forest

WEIGHT, MOST_UPDATES, MOST_ROUNDS = 0.4, 10, 10
SURE = (3.0, 1.5, 0.7, 0.3)  # The log-odds that a cut needs in the first rounds, which see the most clutter.
FOREST = Path(__file__).parent / "weights" / "trim.npz"

type Judge = Callable[[np.ndarray, np.ndarray], np.ndarray]


@cache
def _forest() -> Forest:
    return Forest.load(FOREST)


def two_means(points: np.ndarray, click: np.ndarray, weight: float) -> np.ndarray:
    """The second centroid. It starts at the point farthest from the click, which is the first and never moves."""
    from_click = np.linalg.norm(points - click, axis=1)
    centroid = points[from_click.argmax()]
    for _ in range(MOST_UPDATES):
        far = weight * np.linalg.norm(points - centroid, axis=1) <= from_click
        before, centroid = centroid, points[far].mean(axis=0) if far.any() else centroid
        if (before == centroid).all():
            break
    return centroid


def trim(
    facets: Facets, weight: float = WEIGHT, prior: np.ndarray | float = 0, judge: Judge | None = None
) -> np.ndarray:
    """Each facet's log-odds of being the person, positive for those that are kept.

    `prior` is added to the forest's log-odds. `judge` stands in for the shipped forest: given the numbers of some
    facets and a row of measures for each, it returns the probabilities that they should be cut.
    """
    shapes, kept, odds = facets.shapes(), np.ones(len(facets.areas), bool), np.zeros(len(facets.areas))
    for turn in range(MOST_ROUNDS):
        far, clusters = _clusters(facets, kept, weight)
        which, rows = np.flatnonzero(kept), np.hstack([clusters, _ties(facets, kept), shapes])[kept]
        chances = judge(which, rows) if judge else _forest()(rows)
        odds[kept] = np.broadcast_to(prior, odds.shape)[kept] - logit(chances.clip(0.005, 0.995))
        cut = kept & far & (odds < -(*SURE, 0)[min(turn, len(SURE))])
        kept &= ~cut
        if not (kept & far & (odds < 0)).any() and not cut.any():
            break
    return np.where(kept, odds.clip(0.01), odds)


def _clusters(facets: Facets, kept: np.ndarray, weight: float) -> tuple[np.ndarray, np.ndarray]:
    """Which facets are in the far cluster, and the paper's measures: sizes, gaps, and distances to both centroids."""
    points = np.vstack([facets.points[kept[facets.owners]], facets.click])
    centroids = np.array([facets.click, two_means(points, facets.click, weight)])
    direct = np.linalg.norm(facets.centres[:, None] - centroids, axis=2)
    distances = np.hypot(direct, np.linalg.norm(facets.spreads, axis=1)[:, None])  # Root mean square, over the points.
    far = weight * distances[:, 1] < distances[:, 0]
    far[facets.clicked] = False
    near_points = np.vstack([facets.points[(kept & ~far)[facets.owners]], facets.click])
    whole = [np.linalg.norm(centroids[1] - centroids[0])]
    for cluster in (kept & ~far, kept & far):
        areas = facets.areas[cluster]
        whole += [areas.sum(), *(areas @ distances[cluster] / max(areas.sum(), 1e-9))]
    gaps = KDTree(near_points).query(facets.centres)[0]
    return far, np.column_stack([gaps, distances, np.tile(whole, (len(far), 1))])


def _ties(facets: Facets, kept: np.ndarray) -> np.ndarray:
    """How each facet hangs on the clicked one, through those that are kept."""
    wide = facets.areas[facets.first] + facets.areas[facets.second]
    costs = (facets.effort, facets.gaps**2, facets.creases**2 + 10 * facets.gaps, facets.lengths * wide)
    effort, *others = (facets.paths(cost, facets.clicked, kept) for cost in costs)
    weights = facets.areas * kept * np.exp(-2 * effort)
    core = weights @ facets.centres / weights.sum()
    cut_beside = facets.around(~kept[facets.second] & (facets.gaps < 0.04))
    detour = effort / (np.linalg.norm(facets.centres - facets.click, axis=1) + 0.1)
    nearer = np.empty(len(kept))
    nearer[effort.argsort()] = np.cumsum((facets.areas * kept)[effort.argsort()])
    return np.column_stack([effort, *others, detour, nearer, cut_beside, *facets.offsets(core)])
