"""Head segmentation by a partial ellipse (Park and Aggarwal).

The ellipse is fitted to the body's contour everywhere but 30 degrees to each side of the neck, where the contour runs
on into the shoulders and would pull the fit down. The head's box stands in for the paper's projection peak: it starts
the fit, and holds it where the contour is missing.
"""

import math

import numpy as np

from .jit import kernel

RAYS, OPENING_DEG = 30, 30
NEAREST, FURTHEST, STEPS = 0.6, 1.4, 32  # Where the contour is sought, in radii.
TOLERANCE, BOX_WEIGHT = 0.1, 1.0


@kernel
def fit_ellipse(owners: np.ndarray, key: int, box: np.ndarray) -> tuple[float, float, float, float, float]:
    """The centre, the two radii, and the share of the arc that lies on the contour of the pixels equal to `key`."""
    middle_x, middle_y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
    radius_x, radius_y = (box[2] - box[0]) / 2, (box[3] - box[1]) / 2
    points, count = np.empty((RAYS, 2)), 0
    for ray in range(RAYS):
        angle = math.radians(OPENING_DEG + (360 - 2 * OPENING_DEG) * ray / (RAYS - 1))
        across, down, inside = math.sin(angle), math.cos(angle), False
        for step in range(STEPS + 1):
            reach = NEAREST + (FURTHEST - NEAREST) * step / STEPS
            x, y = middle_x + reach * across * radius_x, middle_y + reach * down * radius_y
            if not (0 <= x < owners.shape[1] and 0 <= y < owners.shape[0]):
                break
            if owners[int(y), int(x)] == key:
                inside = True
            elif inside:
                reach -= (FURTHEST - NEAREST) / STEPS / 2
                points[count, 0], points[count, 1] = reach * across, reach * down
                count += 1
                break
    # Robust Gauss-Newton steps on one parameter at a time, in units of the box's radii.
    fit, support = np.array([0.0, 0.0, 1.0, 1.0]), 0
    for turn in range(32):
        part = turn % 4
        pull, stiffness, support = BOX_WEIGHT * (part // 2 - fit[part]), BOX_WEIGHT, 0
        for index in range(count):
            u, v = (points[index, 0] - fit[0]) / fit[2], (points[index, 1] - fit[1]) / fit[3]
            distance = math.hypot(u, v)
            along, weight = v if part % 2 else u, 1 / (1 + ((distance - 1) / TOLERANCE) ** 2)
            slope = (along if part < 2 else along * along) / distance / fit[2 + part % 2]
            pull, stiffness = pull + weight * slope * (distance - 1), stiffness + weight * slope * slope
            support += abs(distance - 1) < 1.5 * TOLERANCE
        fit[part] += pull / stiffness
    x, y = middle_x + fit[0] * radius_x, middle_y + fit[1] * radius_y
    return x, y, fit[2] * radius_x, fit[3] * radius_y, support / RAYS
