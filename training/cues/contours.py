"""Fit a linear SVM for each block of the contour cue's window, under each normalisation.

A block is positive if the silhouette runs through it. The negatives are the other blocks of people's windows, and all
those of windows on photographs of nobody.
"""

import argparse
from pathlib import Path

import numpy as np
from sklearn.svm import LinearSVC
from tqdm import tqdm

from eyeline.pipeline.boxes import extent, twice
from eyeline.pipeline.cues.learned import FOLDER
from eyeline.pipeline.cues.parts import corners_of
from eyeline.pipeline.cues.segments import COLUMNS, NORMS, ROWS, Contours, is_slim, on_silhouette, region_of, to_window

from ..photos import EMPTY, WITH_PEOPLE, load_photos

SHORTEST_BODY, LEAST_PIXELS, JITTER, PENALTY = 100, 6, 0.02, 0.1


def svms(features: np.ndarray, positive: np.ndarray) -> np.ndarray:
    """For each block, the weights and then the bias. A block without contours rates nothing, so it is left out."""
    fitted = np.zeros((*features.shape[1:3], features.shape[3] + 1), np.float16)
    fitted[..., -1] = -1
    for row, column in np.ndindex(fitted.shape[:2]):
        used = features[:, row, column].any(axis=1)
        if (labels := positive[used, row, column]).any():
            svm = LinearSVC(C=PENALTY, intercept_scaling=3, dual=False).fit(features[used, row, column], labels)
            fitted[row, column] = [*svm.coef_[0], *svm.intercept_]
    return fitted


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data, rng = parser.parse_args().data, np.random.default_rng(0)
    windows: dict[bool, list[tuple[Contours, np.ndarray]]] = {False: [], True: []}
    for photo in tqdm([photo for photo in load_photos(data, WITH_PEOPLE) if not photo.held_out]):
        for person in photo.people:
            if person["bbox"][3] >= SHORTEST_BODY and (mask := photo.mask(person)) is not None:
                box = corners_of(person["bbox"])
                region = region_of(box + rng.normal(0, JITTER, 4) * twice(extent(box)))
                contours = Contours.of(to_window(photo.read(), region))
                cells = np.bincount(contours.cells, on_silhouette(contours, mask, region), ROWS * COLUMNS)
                blocks = np.lib.stride_tricks.sliding_window_view(cells.reshape(ROWS, COLUMNS), (2, 2)).sum(axis=(2, 3))
                windows[is_slim(box)].append((contours, blocks >= LEAST_PIXELS))
    print(f"windows of people: {len(windows[True])} slim, {len(windows[False])} others")
    for photo in load_photos(data, EMPTY):
        image = photo.read()
        for slim, width in ((True, len(image) / 2.5), (False, len(image) / 1.2)):
            left = rng.uniform(0, max(image.shape[1] - width, 1))
            contours = Contours.of(to_window(image, np.array([left, 0, left + width, len(image)])))
            windows[slim].append((contours, np.zeros((ROWS - 1, COLUMNS - 1), bool)))
    arrays = {
        norm: np.array(
            [
                svms(np.array([found.blocks(norm) for found, _ in each], "f4"), np.array([true for _, true in each]))
                for each in windows.values()
            ]
        )
        for norm in NORMS
    }
    np.savez_compressed(FOLDER / "contours.npz", allow_pickle=False, **arrays)


if __name__ == "__main__":
    main()
