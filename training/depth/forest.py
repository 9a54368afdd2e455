"""Train the forest that judges the cuts of depth annotation.

It learns in passes. The first sees what a fallible judge leaves, and each later one what the forest so far leaves.
"""

import argparse
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier  # type: ignore
from tqdm import tqdm

from eyeline.pipeline.cloud import Cloud, Region
from eyeline.pipeline.facets import Facets
from eyeline.pipeline.forest import Forest
from eyeline.pipeline.trim import FOREST, WEIGHT, trim

from .scenes import Shot, Stage

PASSES, ROWS_PER_CLICK = (300, 600, 2400), 120


def as_arrays(model: RandomForestClassifier) -> Forest:
    trees = [estimator.tree_ for estimator in model.estimators_]
    skips = [np.maximum(tree.children_right - np.arange(tree.node_count), 0) for tree in trees]
    values = [np.where(tree.feature < 0, tree.value[:, 0, 1], tree.threshold) for tree in trees]
    return Forest(
        np.cumsum([0] + [tree.node_count for tree in trees[:-1]]),
        np.concatenate([tree.feature.clip(0) for tree in trees]).astype(np.uint8),
        np.concatenate(values).astype(np.float16).astype(np.float32),  # Halves the file.
        np.concatenate(skips).astype(np.int32),
    )


def cuts(shot: Shot, forest: Forest | None, rng: np.random.Generator) -> np.ndarray:
    """Measures of some cuts that one click leads to, with 1 in the last column if the cut is right.

    Facets are drawn by their size, up to that of a limb, and at any weight, so that one forest serves all weights.
    """
    cloud = Cloud(shot.depth, shot.camera)
    if rng.random() < 0.2:
        cloud.floor = None
    region = Region.grown(cloud, cloud.cell(*shot.click(rng, rng.uniform(0.2, 0.7))[:2]))
    truth = cloud.sampled(shot.truth)
    right, sizes = region.mean(truth) < 0.5, np.minimum(region.cells / truth.sum(), 0.15)
    rows, chances = [], []

    def judge(which: np.ndarray, measures: np.ndarray) -> np.ndarray:
        rows.append(np.column_stack([measures, right[which]]).astype(np.float32))
        chances.append(sizes[which] ** 0.7)
        return forest(measures) if forest else right[which] * rng.random(len(which)) ** 0.2

    trim(Facets(region), WEIGHT if rng.random() < 0.7 else rng.uniform(0.1, 1), judge=judge)
    shares = np.concatenate(chances)
    return rng.choice(np.vstack(rows), min(ROWS_PER_CLICK, len(shares)), replace=False, p=shares / shares.sum())


def fit(passes: Iterable[Iterable[Shot]], rng: np.random.Generator) -> Forest:
    forest, seen = None, []
    for shots in passes:
        seen += [cuts(shot, forest, rng) for shot in shots]
        rows = np.vstack(seen)
        model = RandomForestClassifier(40, min_samples_leaf=8, max_samples=0.4, max_features=0.2, random_state=0)
        forest = as_arrays(model.fit(rows[:, :-1], rows[:, -1]))
    assert forest is not None
    return forest


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds avatars/")
    parser.add_argument("--out", type=Path, default=FOREST)
    args = parser.parse_args()
    rng, stage = np.random.default_rng(0), Stage(args.data / "avatars", held_out=False)

    def shots(count: int) -> Iterable[Shot]:
        yield from islice(stage.shots(rng, cluttered=False, views=3), count // 6)
        yield from islice(stage.shots(rng, cluttered=True, views=3), count - count // 6)

    fit((tqdm(shots(count), total=count) for count in PASSES), rng).save(args.out)


if __name__ == "__main__":
    main()
