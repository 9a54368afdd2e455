"""SLIC superpixels (Achanta et al., 2012), in place of the normalized cuts of Li, Lu and Shao."""

import cv2
import numpy as np

from ..jit import kernel

COMPACTNESS, ROUNDS = 22.0, 3


def superpixels(image: np.ndarray, step: int) -> np.ndarray:
    """A number for each pixel of a BGR image. Superpixels are about `step` pixels wide."""
    return _clusters(cv2.cvtColor(image, cv2.COLOR_BGR2Lab), step)


@kernel
def _clusters(lab: np.ndarray, step: int) -> np.ndarray:
    height, width = lab.shape[:2]
    columns = (width + step - 1) // step
    labels = np.empty((height, width), np.int64)
    for y in range(height):
        for x in range(width):
            labels[y, x] = y // step * columns + x // step
    count, spatial = labels[-1, -1] + 1, (COMPACTNESS / step) ** 2
    for _ in range(ROUNDS):
        sums, least = np.zeros((count, 6)), np.full((height, width), 1e9)
        for y in range(height):
            for x in range(width):
                total = sums[labels[y, x]]
                total[0], total[1], total[2] = total[0] + 1, total[1] + x, total[2] + y
                for channel in range(3):
                    total[3 + channel] += lab[y, x, channel]
        for label in range(count):
            if sums[label, 0]:
                share = 1 / sums[label, 0]
                middle_x, middle_y = sums[label, 1] * share, sums[label, 2] * share
                light, a, b = sums[label, 3] * share, sums[label, 4] * share, sums[label, 5] * share
                for y in range(max(int(middle_y) - step, 0), min(int(middle_y) + step + 1, height)):
                    for x in range(max(int(middle_x) - step, 0), min(int(middle_x) + step + 1, width)):
                        distance = spatial * ((x - middle_x) ** 2 + (y - middle_y) ** 2)
                        distance += 0.3 * (lab[y, x, 0] - light) ** 2
                        distance += (lab[y, x, 1] - a) ** 2 + (lab[y, x, 2] - b) ** 2
                        if distance < least[y, x]:
                            least[y, x], labels[y, x] = distance, label
    return labels
