"""Simple solids, for furniture and accessories."""

import numpy as np
from numpy.typing import ArrayLike

from .figure import Mesh, Part, joined, vertex_normals


def flat_colour(rgb: ArrayLike) -> np.ndarray:
    """A one-pixel texture; the colour is sRGB in 0 to 255."""
    return np.append(rgb, 255).astype(np.uint8).reshape(1, 1, 4)


def sheet(grid: np.ndarray, texture: np.ndarray, repeats: tuple[float, float] = (1, 1)) -> Mesh:
    """A surface through a (rows, columns, 3) grid of points."""
    rows, columns = grid.shape[:2]
    first = (np.arange(rows - 1)[:, None] * columns + np.arange(columns - 1)).reshape(-1, 1)
    triangles = (first + [0, 1, columns + 1, 0, columns + 1, columns]).reshape(-1, 3)
    uv = np.stack(np.meshgrid(np.linspace(0, repeats[0], columns), np.linspace(0, repeats[1], rows)), 2).reshape(-1, 2)
    vertices = grid.reshape(-1, 3)
    normals = vertex_normals(vertices, triangles)
    return Mesh(vertices, normals, uv, np.zeros((len(uv), 4)), (Part(triangles, texture, "other"),))


def block(low: ArrayLike, high: ArrayLike, texture: np.ndarray, tile_m: float | None = None) -> Mesh:
    """An axis-aligned box. The texture covers each face once, or repeats every `tile_m` metres."""
    bounds = np.array([low, high], float)
    faces = []
    for normal, across, down in ((2, 0, 1), (0, 2, 1), (1, 0, 2)):
        extent = bounds[1] - bounds[0]
        repeats = (1, 1) if tile_m is None else (extent[across] / tile_m, extent[down] / tile_m)
        for side in bounds[:, normal]:
            grid = np.full((2, 2, 3), side)
            grid[..., across], grid[..., down] = np.meshgrid(bounds[:, across], bounds[::-1, down])
            faces.append(sheet(grid, texture, repeats))
    mesh = joined(faces)
    part = Part(np.vstack([part.triangles for part in mesh.parts]), texture, "other")
    return Mesh(mesh.vertices, mesh.normals, mesh.uv, mesh.paint, (part,))


def dome(centre: ArrayLike, radii: ArrayLike, texture: np.ndarray, reach_deg: float = 180) -> Mesh:
    """An ellipsoid from its top down to the polar angle `reach_deg`."""
    around, polar = np.meshgrid(np.linspace(0, 2 * np.pi, 17), np.radians(np.linspace(1, reach_deg, 8)))
    unit = np.stack([np.sin(polar) * np.cos(around), np.cos(polar), np.sin(polar) * np.sin(around)], axis=2)
    return sheet(unit * radii + centre, texture)


def wire(path: np.ndarray, thickness: float, texture: np.ndarray) -> Mesh:
    """A thin strand along a (points, 3) path."""
    section = thickness * np.array([[0, 1, 0], [0.8, 0, 0.8], [0, -1, 0], [-0.8, 0, -0.5], [0, 1, 0]])
    return sheet(path[:, None] + section, texture)
