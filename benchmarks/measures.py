"""The measures. Boxes are x, y, width, height."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import linear_sum_assignment

from eyeline.pipeline import Person
from eyeline.pipeline.boxes import overlaps

type Boxes = Mapping[int, Sequence[float]]


def box_overlaps(first: Iterable[Sequence[float]], second: Iterable[Sequence[float]]) -> np.ndarray:
    pair = (np.array(list(boxes), float).reshape(-1, 4) for boxes in (first, second))
    return overlaps(*(np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]]) for boxes in pair))


def matches(first: Iterable[Sequence[float]], second: Iterable[Sequence[float]], least: float) -> list[tuple[int, int]]:
    """One-to-one pairs of indices, each with at least that IoU."""
    shared = box_overlaps(first, second)
    pairs = zip(*linear_sum_assignment(shared * (shared >= least), maximize=True), strict=True)
    return [(i, j) for i, j in pairs if shared[i, j] >= least]


def mask_iou(found: np.ndarray, true: np.ndarray) -> float:
    return float((found & true).sum() / max((found | true).sum(), 1))


def angle_error(found: ArrayLike, true: ArrayLike) -> np.ndarray:
    return abs((np.subtract(found, true) + 180) % 360 - 180)


def idf1(frames: Iterable[tuple[Boxes, Boxes, Boxes]]) -> float:
    """Ristani et al. (2016). Each frame gives the found, the true and the unscored boxes, by id."""
    together: Counter[tuple[int, int]] = Counter()
    total = 0
    for found, true, unscored in frames:
        keys = list(found)
        left_out = {
            keys[i] for i, j in matches(found.values(), [*true.values(), *unscored.values()], 0.5) if j >= len(true)
        }
        keys = [key for key in keys if key not in left_out]
        total += len(keys) + len(true)
        close = np.argwhere(box_overlaps((found[key] for key in keys), true.values()) >= 0.5)
        together.update((keys[i], list(true)[j]) for i, j in close)
    if not together:
        return 0.0
    counts = np.zeros(np.max(list(together), axis=0) + 1)
    for pair, count in together.items():
        counts[pair] = count
    return float(2 * counts[linear_sum_assignment(counts, maximize=True)].sum() / total)


def judged(people: Sequence[Person], rows: Sequence[Mapping[str, Any]]) -> list[dict[str, float]]:
    """For each true row of a frame: whether its target was named, and if it was found, its yaw and position errors."""
    seen = [person for person in people if person.head_box]
    true_boxes = [[float(row[f"head_{part}"]) for part in "xywh"] for row in rows]
    pairs = {i: seen[j] for i, j in matches(true_boxes, (person.head_box or () for person in seen), 0.3)}
    names: dict[int | str, str] = {person.id: rows[i]["person"] for i, person in pairs.items()}
    names |= {"camera": "camera", "elsewhere": "elsewhere"}
    results = []
    for i, row in enumerate(rows):
        if float(row.get("head_visible", 1)) < 0.5:
            continue
        result, person = {}, pairs.get(i)
        if row["target"] != "turning":
            result["right"] = float(person is not None and names.get(person.target) == row["target"])
        if person is not None:
            true = np.array([float(row[axis]) for axis in "xyz"])
            result["position"] = float(np.linalg.norm(person.position - true) / np.linalg.norm(true))
            result["yaw"] = float(angle_error(person.yaw or 0, float(row["yaw"])))
        results.append(result)
    return results


def with_interval(values: ArrayLike, digits: int) -> str:
    """The mean, and the half width of its 95% interval if the values are independent."""
    array = np.asarray(values)
    return f"{array.mean():.{digits}f} +- {1.96 * array.std(ddof=1) / np.sqrt(len(array)):.{digits}f}"
