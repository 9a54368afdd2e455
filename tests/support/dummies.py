"""Depth maps of a dummy made of balls, who stands on a floor before a wall."""

import numpy as np

from eyeline.calibration import Camera

CAMERA, FLOOR_Y = Camera.from_fov(640, 480, 62), 1.1
# From, to and radius, in metres to the right of and above the spot between the feet.
LIMBS = [((0, 1.62), (0, 1.66), 0.1), ((0, 1.45), (0, 1.55), 0.055)] + [
    ((side * a, b), (side * c, d), radius)
    for side in (-1, 1)
    for a, b, c, d, radius in [
        (0.05, 0.95, 0.06, 1.35, 0.125),
        (0.09, 0.9, 0.15, 0.06, 0.07),
        (0.2, 1.4, 0.36, 0.85, 0.045),
    ]
]


def room(places, wall_z=4.0, cupboard_x=None, seed=0):
    """Noisy depth, and each pixel's number: from 1 for the dummies at the (x, z) places, and -1 for a cupboard."""
    rays = CAMERA.unproject(np.mgrid[:640, :480].T.reshape(-1, 2) + 0.5).reshape(480, 640, 3)
    depth = np.minimum(wall_z, FLOOR_Y / rays[..., 1].clip(1e-6))
    numbers = np.zeros(depth.shape, int)
    if cupboard_x is not None:
        z = places[0][1]
        hit = (abs(rays[..., 0] * z - cupboard_x) < 0.4) & (rays[..., 1] * z > 0) & (z < depth)
        depth[hit], numbers[hit] = z, -1
    for number, (x, z) in enumerate(places, 1):
        for start, end, radius in LIMBS:
            for right, up in np.linspace(start, end, 25):
                centre = np.array([x + right, FLOOR_Y - up, z])
                column, row = CAMERA.project(centre[None])[0].astype(int)
                part = np.s_[max(row - 45, 0) : max(row + 45, 0), max(column - 45, 0) : max(column + 45, 0)]
                length, along = (rays[part] ** 2).sum(axis=2), rays[part] @ centre
                chord = along**2 - length * (centre @ centre - radius**2)
                hit = np.where(chord > 0, (along - np.sqrt(abs(chord))) / length, np.inf)
                numbers[part][hit < depth[part]] = number
                depth[part] = np.minimum(depth[part], hit)
    return (depth * np.random.default_rng(seed).normal(1, 0.002, depth.shape)).astype(np.float32), numbers


def click(x, up, z, adds=True):
    return (*CAMERA.project(np.array([[x, FLOOR_Y - up, z]]))[0], adds)
