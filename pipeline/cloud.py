"""A depth map as a coarse point cloud, and the region that grows in it from a click, split into flat facets.

A plane is a u + b v + c = 1 / z, where (u, v) is a pixel's ray at z = 1. A sensor's error is about even in 1 / z.
"""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import cv2
import numpy as np
from scipy import ndimage

from ..calibration import Camera
from ..calibration.floor import Floor, floor_from_points
from .jit import kernel

CELLS, BRIDGED_CELLS = 320 * 240, 4
REACH_M, STEP_M = 2.0, 1.0  # A region stays this near to its click, and crosses no larger step in depth.
WINDOW, LEAST_NOISE, FLAT_M, LEAST_AGREEMENT, LEAST_FACET = 3, 0.0006, 0.006, 0.85, 10


@lru_cache(4)
def _rays(camera: Camera, step: int) -> np.ndarray:
    pixels = np.mgrid[step // 2 : camera.width : step, step // 2 : camera.height : step].T
    return np.ascontiguousarray(camera.unproject(pixels.reshape(-1, 2) + 0.5).reshape(*pixels.shape[:2], 3))


class Cloud:
    """A point for each cell of `step` pixels square. Narrow holes are bridged, and `z` is 0 in the others."""

    def __init__(self, depth: np.ndarray, camera: Camera) -> None:
        self.depth, self.camera, self.step = depth, camera, max(round(math.sqrt(depth.size / CELLS)), 1)
        z = np.nan_to_num(self.sampled(depth), posinf=0).clip(0)
        away, nearest = ndimage.distance_transform_edt(z == 0, return_indices=True)
        self.z = np.where(away <= BRIDGED_CELLS, cv2.medianBlur(z[tuple(nearest)], 3), 0)
        self.rays = _rays(camera, self.step)
        self.points = self.rays * self.z[..., None]

    def sampled(self, image: np.ndarray) -> np.ndarray:
        return image[self.step // 2 :: self.step, self.step // 2 :: self.step]

    def cell(self, x: float, y: float) -> tuple[int, int]:
        return min(int(y // self.step), self.z.shape[0] - 1), min(int(x // self.step), self.z.shape[1] - 1)

    @cached_property
    def floor(self) -> Floor | None:
        return floor_from_points(np.where(self.z[::6, ::6, None] > 0, self.points[::6, ::6], np.nan), np.zeros((0, 3)))

    def enlarged(self, cells: np.ndarray) -> np.ndarray:
        """A mask of cells at the depth map's size, with the holes in the depth that it encloses."""
        mask = _enlarged(cells, self.z, np.ascontiguousarray(self.depth), self.step)
        outside = np.pad(mask, 1).astype(np.uint8)
        cv2.floodFill(outside, None, (0, 0), (1,))
        return mask | ((outside[1:-1, 1:-1] == 0) & ~(self.depth > 0))


def inset(mask: np.ndarray) -> np.ndarray:
    """How far each pixel is inside a mask."""
    return cv2.distanceTransform(np.pad(mask, 1).astype(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]


def innermost(mask: np.ndarray) -> tuple[int, int]:
    return divmod(int(inset(mask).argmax()), mask.shape[1])


@dataclass(frozen=True)
class Region:
    """`facets` numbers the cells from 0, with -1 outside the region. `noise` is the sensor's, in 1 / metres."""

    cloud: Cloud
    seed: tuple[int, int]
    facets: np.ndarray
    noise: float

    @classmethod
    def grown(cls, cloud: Cloud, seed: tuple[int, int]) -> Region:
        inside = _grow(cloud.points, *seed)
        planes, roughness = _local_planes(cloud.rays, cloud.z, inside)
        cells = np.flatnonzero(inside)
        roughness = roughness.ravel()[cells]
        noise = max(float(np.median(roughness[roughness < 1])) if roughness.min() < 1 else 0, LEAST_NOISE)
        return cls(cloud, seed, _facets(cloud.rays, cloud.z, inside, planes, cells[roughness.argsort()], noise), noise)

    @cached_property
    def inside(self) -> np.ndarray:
        return self.facets >= 0

    @cached_property
    def cells(self) -> np.ndarray:
        """How many cells each facet has."""
        return np.bincount(self.facets[self.inside])

    def mean(self, values: np.ndarray) -> np.ndarray:
        """Each facet's mean of an array with a value for every cell of the cloud."""
        return np.bincount(self.facets[self.inside], values[self.inside]) / self.cells

    def mask(self, chosen: np.ndarray) -> np.ndarray:
        """The cells of the chosen facets."""
        return np.append(chosen, False)[self.facets]


@kernel
def neighbour(cell: int, side: int, height: int, width: int) -> tuple[int, int]:
    """The row and column beside a cell's flat index, on one of four sides. At the border, the cell itself."""
    y, x = cell // width + (side == 1) - (side == 3), cell % width + (side == 0) - (side == 2)
    return min(max(y, 0), height - 1), min(max(x, 0), width - 1)


@kernel
def _grow(points: np.ndarray, row: int, column: int) -> np.ndarray:
    height, width = points.shape[:2]
    inside, queue, end = np.zeros((height, width), np.bool_), np.empty(height * width, np.int64), 1
    inside[row, column], queue[0], turn = True, row * width + column, 0
    while turn < end:
        z = points[queue[turn] // width, queue[turn] % width, 2]
        for side in range(4):
            y, x = neighbour(queue[turn], side, height, width)
            if not inside[y, x] and points[y, x, 2] > 0 and abs(points[y, x, 2] - z) < STEP_M:
                away = 0.0
                for axis in range(3):
                    away += (points[y, x, axis] - points[row, column, axis]) ** 2
                if away < REACH_M**2:
                    inside[y, x], queue[end], end = True, y * width + x, end + 1
        turn += 1
    return inside


@kernel
def _gather(sums: np.ndarray, u: float, v: float, w: float) -> None:
    for index, term in enumerate((1.0, u, v, w, u * u, u * v, v * v, u * w, v * w, w * w)):
        sums[index] += term


@kernel
def _fit(sums: np.ndarray) -> tuple[float, float, float, float]:
    """The least-squares plane through what was gathered, and the spread about it."""
    n = sums[0]
    u, v, w = sums[1] / n, sums[2] / n, sums[3] / n
    uu, uv, vv = sums[4] / n - u * u + 1e-8, sums[5] / n - u * v, sums[6] / n - v * v + 1e-8
    uw, vw = sums[7] / n - u * w, sums[8] / n - v * w
    a, b = (uw * vv - vw * uv) / (uu * vv - uv * uv), (vw * uu - uw * uv) / (uu * vv - uv * uv)
    return a, b, w - a * u - b * v, math.sqrt(max(sums[9] / n - w * w - a * uw - b * vw, 0))


@kernel
def _local_planes(rays: np.ndarray, z: np.ndarray, inside: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The plane around each cell, and the spread about it, which is 1 more beside a step in depth."""
    height, width = z.shape
    planes, roughness, sums = np.zeros((height, width, 3)), np.zeros((height, width)), np.zeros(10)
    for y in range(height):
        for x in range(width):
            if inside[y, x]:
                sums[:], broken = 0, False
                for row in range(max(y - WINDOW, 0), min(y + WINDOW + 1, height)):
                    first = max(x - WINDOW, 0)
                    for column in range(first + (row + first + y + x) % 2, min(x + WINDOW + 1, width), 2):
                        if abs(z[row, column] - z[y, x]) < 0.04 * z[y, x]:
                            _gather(sums, rays[row, column, 0], rays[row, column, 1], 1 / z[row, column])
                        else:
                            broken = True
                planes[y, x, 0], planes[y, x, 1], planes[y, x, 2], spread = _fit(sums)
                roughness[y, x] = spread + broken
    return planes, roughness


@kernel
def _facets(
    rays: np.ndarray, z: np.ndarray, inside: np.ndarray, planes: np.ndarray, order: np.ndarray, noise: float
) -> np.ndarray:
    """Grow facets from the flattest cells. Those left over join a facet beside them, the best fits first."""
    height, width = z.shape
    facets, tried = np.full((height, width), -1, np.int32), np.zeros((height, width), np.bool_)
    queue, sums, fitted, count = np.empty(len(order), np.int64), np.zeros(10), np.empty((len(order), 3)), 0
    for least in (LEAST_FACET, 1):
        for start in order:
            y, x = start // width, start % width
            if facets[y, x] >= 0 or (tried[y, x] and least > 1):
                continue
            a, b, c = planes[y, x, 0], planes[y, x, 1], planes[y, x, 2]
            facets[y, x], queue[0], turn, end, sums[:] = count, start, 0, 1, 0
            while turn < end:
                y, x = queue[turn] // width, queue[turn] % width
                _gather(sums, rays[y, x, 0], rays[y, x, 1], 1 / z[y, x])
                if turn >= 32 and turn % 16 == 0:
                    a, b, c, _ = _fit(sums)
                steepness = math.sqrt(a * a + b * b + c * c)
                for side in range(4):
                    row, column = neighbour(queue[turn], side, height, width)
                    if inside[row, column] and facets[row, column] < 0:
                        w = 1 / z[row, column]
                        p, q, r = planes[row, column, 0], planes[row, column, 1], planes[row, column, 2]
                        off = abs(a * rays[row, column, 0] + b * rays[row, column, 1] + c - w)
                        agreement = (a * p + b * q + c * r) / (steepness * math.sqrt(p * p + q * q + r * r))
                        flat = off < 2.5 * noise + FLAT_M * w * steepness and agreement > LEAST_AGREEMENT
                        if flat or (least == 1 and abs(z[row, column] - z[y, x]) < 0.03 * z[y, x]):
                            facets[row, column], queue[end], end = count, row * width + column, end + 1
                turn += 1
            if end >= least:
                fitted[count, 0], fitted[count, 1], fitted[count, 2], count = a, b, c, count + 1
            else:
                for cell in queue[:end]:
                    facets[cell // width, cell % width], tried[cell // width, cell % width] = -1, True
        if least > 1:
            _spread(rays, z, facets, fitted, order, noise)
    return facets


@kernel
def _spread(
    rays: np.ndarray, z: np.ndarray, facets: np.ndarray, planes: np.ndarray, order: np.ndarray, noise: float
) -> None:
    height, width = z.shape
    left, chosen = order.copy(), np.empty(len(order), np.int32)
    count = len(left)
    for slack in (2, 2, 2, 4, 4, 8, 8, 16):
        waiting = 0
        for cell in left[:count]:
            y, x = cell // width, cell % width
            if facets[y, x] < 0:
                left[waiting], chosen[waiting], least = cell, -1, slack * noise
                for side in range(4):
                    row, column = neighbour(cell, side, height, width)
                    facet = facets[row, column]
                    if facet >= 0:
                        a, b, c = planes[facet, 0], planes[facet, 1], planes[facet, 2]
                        off = abs(a * rays[y, x, 0] + b * rays[y, x, 1] + c - 1 / z[y, x])
                        if off < least:
                            chosen[waiting], least = facet, off
                waiting += 1
        count = waiting
        for index in range(count):
            facets[left[index] // width, left[index] % width] = chosen[index]


@kernel
def _enlarged(cells: np.ndarray, z: np.ndarray, depth: np.ndarray, step: int) -> np.ndarray:
    """Each pixel goes with the cell around it that is nearest in depth."""
    mask, (height, width) = np.empty(depth.shape, np.bool_), z.shape
    for y in range(depth.shape[0]):
        own_row, top = min(y // step, height - 1), max((y - step // 2) // step, 0)
        for x in range(depth.shape[1]):
            own_column, left = min(x // step, width - 1), max((x - step // 2) // step, 0)
            mask[y, x], least = cells[own_row, own_column], abs(z[own_row, own_column] - depth[y, x])
            if least > 0.02:
                for row in range(top, min(top + 2, height)):
                    for column in range(left, min(left + 2, width)):
                        if abs(z[row, column] - depth[y, x]) < least:
                            mask[y, x], least = cells[row, column], abs(z[row, column] - depth[y, x])
    return mask
