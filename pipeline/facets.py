"""The shapes of a region's facets, and the paths that lead from one to another."""

import math

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from .cloud import Region, neighbour
from .jit import kernel

SAMPLED_POINTS, LARGEST_PLANES, PLANE_M2 = 1500, 6, 0.25
PROBES_M = np.array([(x, y) for reach in (0.15, 0.35) for x, y in ((reach, 0), (-reach, 0), (0, reach), (0, -reach))])


class Facets:
    """Arrays with a row for each facet. `points` is an even sample of the region, and `owners` are their facets.

    `first` and `second` list each pair of facets that border on each other, in both orders.
    """

    def __init__(self, region: Region) -> None:
        cloud, count = region.cloud, len(region.cells)
        self.region, self.clicked, self.click = region, int(region.facets[region.seed]), cloud.points[region.seed]
        self.up = np.array(cloud.floor.axes[2] if cloud.floor else (0.0, -1.0, 0.0))
        self._pitch = cloud.step / cloud.camera.fx
        moments = _moments(region.facets, cloud.points, count) / region.cells[:, None, None]
        self.centres, self.areas = moments[:, 3, :3], region.cells * moments[:, 2, 2] * self._pitch**2
        variances, axes = np.linalg.eigh(moments[:, :3, :3] - self.centres[:, None] * self.centres[..., None])
        self.spreads, self.lengthwise = np.sqrt(variances.clip(0)), axes[..., 2]
        self.normals = axes[..., 0] * -np.sign(_dot(axes[..., 0], self.centres))[:, None]  # Toward the camera.
        cells = np.flatnonzero(region.inside)
        sample = np.random.default_rng(0).choice(cells, min(len(cells), SAMPLED_POINTS), replace=False)
        self.points, self.owners = cloud.points.reshape(-1, 3)[sample], region.facets.ravel()[sample]

        borders, self._outlines = _borders(region.facets, cloud.z, count)
        pairs, which = np.unique(borders[:, 0] * count + borders[:, 1], return_inverse=True)
        self.first, self.second = np.divmod(pairs.astype(np.int64), count)
        self.shared = np.bincount(which)
        self.gaps = np.bincount(which, borders[:, 2]) / self.shared
        across = self.centres[self.second] - self.centres[self.first]
        self.lengths = np.linalg.norm(across, axis=1) + 1e-6
        self.creases = (_dot(self.normals[self.first] - self.normals[self.second], across) / self.lengths).clip(0)

    @property
    def effort(self) -> np.ndarray:
        """A length for each pair that grows with a step in depth or a hollow crease between them."""
        return self.lengths + 4 * self.gaps + 0.3 * self.creases

    def paths(self, costs: np.ndarray, start: int, among: np.ndarray) -> np.ndarray:
        """The cheapest way from one facet to each, passing only those `among`. It is 99 where there is none."""
        usable = among[self.first]
        starts = np.searchsorted(self.first[usable], np.arange(len(among) + 1))
        graph = sparse.csr_array((costs[usable] + 1e-6, self.second[usable], starts), shape=(len(among),) * 2)
        return dijkstra(graph, indices=start).clip(0, 99)

    def around(self, values: np.ndarray) -> np.ndarray:
        """The mean along each facet's outline of a value for each pair."""
        return np.bincount(self.first, values * self.shared, len(self.areas)) / self._outlines[:, 0].clip(1)

    def offsets(self, origin: np.ndarray) -> list[np.ndarray]:
        """How far each centre is above a point, from the upright through it, and behind it as the camera sees."""
        offsets = self.centres - origin
        above = offsets @ self.up
        level = offsets - above[:, None] * self.up
        return [above, np.linalg.norm(level, axis=1), level @ origin / np.linalg.norm(origin)]

    def shapes(self) -> np.ndarray:
        """What can be said of each facet whatever is cut, as columns."""
        cloud, ones = self.region.cloud, np.ones(len(self.areas))
        floor = cloud.floor.height if cloud.floor else None
        heights = [-ones if floor is None else floor + at @ self.up * ones for at in (self.centres, self.click)]
        planes = np.argsort(-self.areas)[:LARGEST_PLANES]
        planes = planes[self.areas[planes] > PLANE_M2]
        clearance = abs(self.centres @ self.normals[planes].T - _dot(self.centres[planes], self.normals[planes]))
        clearance[planes, np.arange(len(planes))] = 1
        rows, columns = map(self.region.mean, np.mgrid[: cloud.z.shape[0], : cloud.z.shape[1]])
        reach = PROBES_M.T[..., None] / (self._pitch * self.centres[:, 2])
        probed = cloud.z[
            (rows + reach[1]).astype(int).clip(0, cloud.z.shape[0] - 1),
            (columns + reach[0]).astype(int).clip(0, cloud.z.shape[1] - 1),
        ]
        behind = np.where(probed > 0, probed - self.centres[:, 2], 1).clip(-1, 1)
        sideways = [pick(behind[i], behind[i + 1]) for i in (0, 4) for pick in (np.minimum, np.maximum)]
        return np.column_stack([
            self.areas, self.spreads, self.normals @ self.up, abs(self.lengthwise @ self.up), *heights,
            *self.offsets(self.click), clearance.min(axis=1, initial=1), *sideways, *behind[[2, 3, 6, 7]],
            self._outlines[:, 1:] / self._outlines[:, :1].clip(1), self.around(self.creases),
            self.around(np.log(self.areas[self.second] + 1e-4)), self.region.noise * self.centres[:, 2] ** 2,
        ])  # fmt: skip


def _dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", first, second)


@kernel
def _moments(facets: np.ndarray, points: np.ndarray, count: int) -> np.ndarray:
    """For each facet, the sums of the products of (x, y, z, 1) with (x, y, z)."""
    sums = np.zeros((count, 4, 3))
    for y in range(facets.shape[0]):
        for x in range(facets.shape[1]):
            if facets[y, x] >= 0:
                for i in range(3):
                    sums[facets[y, x], 3, i] += points[y, x, i]
                    for j in range(3):
                        sums[facets[y, x], j, i] += points[y, x, i] * points[y, x, j]
    return sums


@kernel
def _borders(facets: np.ndarray, z: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """A row for each cell's side between two facets: both, and the step in depth. And for each facet, the length of
    its outline, and how much of that lies before and behind what is beside it."""
    height, width = z.shape
    borders, outlines, found = np.empty((4 * z.size, 3)), np.zeros((count, 3)), 0
    for y in range(height):
        for x in range(width):
            own = facets[y, x]
            for side in range(4 if own >= 0 else 0):
                row, column = neighbour(y * width + x, side, height, width)
                if facets[row, column] != own:
                    step = z[row, column] - z[y, x] if z[row, column] else math.inf
                    outlines[own, 0] += 1
                    outlines[own, 1] += step > 0.025 * z[y, x]
                    outlines[own, 2] += step < -0.025 * z[y, x]
                    if facets[row, column] >= 0:
                        borders[found, 0], borders[found, 1], borders[found, 2] = own, facets[row, column], abs(step)
                        found += 1
    return borders[:found], outlines
