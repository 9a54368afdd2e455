"""A person's mask from clicks on a depth map, and that mask carried to the next frame."""

from collections.abc import Iterable

import numpy as np
from scipy import ndimage

from ..calibration import Camera
from ..config import EyelineError
from .cloud import Cloud, Region, innermost
from .facets import Facets
from .trim import WEIGHT, trim

CORRECTED_M = 0.5  # A further click's pull fades over this length of path.
ADDED_M, LARGEST_FACET_M2, DAB_SHARE = 0.6, 0.4, 0.025
DOUBT, PULL, SURE = 0.5, 1.0, 3.0  # Log-odds.
MOVED_M, STILL_M = 0.25, 0.02

type Cell = tuple[int, int]
type Click = tuple[float, float, bool]


def depth_mask(
    depth: np.ndarray,
    camera: Camera,
    clicks: Iterable[Click],
    start: np.ndarray | None = None,
    *,
    weight: float | None = WEIGHT,
) -> np.ndarray:
    """True for the pixels of the person who was clicked. `depth` is in metres, with NaN or 0 for no reading.

    A click is x, y and whether it adds. The first one picks the person, and is best on the trunk. Each further one adds
    or removes the part under it. With `start`, a mask such as `follow_mask` gives, all clicks correct that mask.
    `weight` multiplies distances to the far centroid in 2-means; with None, the grown region is not trimmed.
    """
    cloud = _cloud(depth, camera)
    mask = np.zeros(depth.shape, bool) if start is None else _checked(start, depth).copy()
    if weight is not None and not 0 < weight <= 1:
        raise EyelineError(f"the weight must be over 0 and at most 1, not {weight}")
    judged: tuple[Facets, np.ndarray] | None = None
    earlier: dict[bool, list[Cell]] = {True: [], False: []}
    for x, y, adds in clicks:
        if not (0 <= x < camera.width and 0 <= y < camera.height):
            raise EyelineError(f"the click at {x:g}, {y:g} is outside the {camera.width}x{camera.height} picture")
        cell, adds = cloud.cell(x, y), bool(adds)
        if not mask.any():
            if adds and not cloud.z[cell]:
                raise EyelineError("there is no depth reading under the click: click on another part of the person")
            if adds:
                facets = Facets(Region.grown(cloud, cell))
                judged = facets, trim(facets, weight) if weight else np.ones(len(facets.areas))
                mask = cloud.enlarged(facets.region.mask(judged[1] > 0))
        elif mask[int(y), int(x)] != adds:
            held = cloud.sampled(mask)
            if held[cell] != adds and abs(cloud.z[cell] - depth[int(y), int(x)]) < 0.02 * cloud.z[cell]:
                if judged is None or not judged[0].region.inside[cell]:
                    judged = _judged_near(cloud, held, cell)
                mask[cloud.enlarged(_turned(held, *judged, cell, earlier[not adds]))] = adds
            if mask[int(y), int(x)] != adds:
                mask[_dab(depth, int(y), int(x))] = adds
        earlier[adds].append(cell)
    return mask


def follow_mask(mask: np.ndarray, depth_before: np.ndarray, depth: np.ndarray, camera: Camera) -> np.ndarray:
    """The mask of the frame before, carried to this one. It is empty if the person has gone, or moved over 25 cm."""
    before, cloud = _cloud(depth_before, camera), _cloud(depth, camera)
    held = before.sampled(_checked(mask, depth))
    known = held & (before.z > 0)
    if not known.any():
        return np.zeros(depth.shape, bool)
    nearest = tuple(ndimage.distance_transform_edt(~known, return_distances=False, return_indices=True))
    away = np.linalg.norm(cloud.points - before.points[nearest], axis=2)
    still = abs(cloud.z - before.z) < STILL_M + 0.006 * cloud.z**2
    likely = np.where(still, known, (away < MOVED_M) & (cloud.z > 0) & (held | (cloud.z < before.z)))
    if likely.sum() < 0.2 * known.sum():
        return np.zeros(depth.shape, bool)
    facets = Facets(Region.grown(cloud, innermost(likely)))
    evidence = np.where(still, np.where(held, SURE, -SURE), np.where(likely, SURE / 2, -SURE / 2) * (before.z > 0))
    odds = trim(facets, prior=facets.region.mean(evidence))
    return cloud.enlarged(facets.region.mask(odds > 0))


def _cloud(depth: np.ndarray, camera: Camera) -> Cloud:
    if not isinstance(depth, np.ndarray) or depth.dtype.kind != "f" or depth.shape != (camera.height, camera.width):
        raise EyelineError(f"depth must be a float array of metres with the shape {camera.height, camera.width}")
    return Cloud(depth.astype(np.float32, copy=False), camera)


def _checked(mask: np.ndarray, depth: np.ndarray) -> np.ndarray:
    if np.shape(mask) != depth.shape:
        raise EyelineError(f"the mask has the shape {np.shape(mask)}, and the depth map {depth.shape}")
    return np.asarray(mask, bool)


def _judged_near(cloud: Cloud, held: np.ndarray, cell: Cell) -> tuple[Facets, np.ndarray]:
    """Facets that include the cell's, with their odds: seen from the mask's chest, if it is near enough."""
    known = held & (cloud.z > 0)
    known &= np.cumsum(known.sum(axis=1))[:, None] < 0.6 * known.sum()  # What sticks to people is mostly low.
    region = Region.grown(cloud, innermost(known) if known.any() else cell)
    facets = Facets(region if region.inside[cell] else Region.grown(cloud, cell))
    return facets, trim(facets)


def _turned(held: np.ndarray, facets: Facets, odds: np.ndarray, cell: Cell, opposed: list[Cell]) -> np.ndarray:
    """The cells that a click adds or removes: its facet, and those joined to it on which the forest was hardly surer.

    A facet that has one of the earlier, `opposed` clicks on it is shared out between the two.
    """
    region, points, adds = facets.region, facets.region.cloud.points, not held[cell]
    clicked, wrong = int(region.facets[cell]), region.mean(held != adds) > 0.3
    wrong[[region.facets[other] for other in opposed if region.inside[other]]] = False
    wrong[clicked] = True
    against = (-odds if adds else odds).clip(DOUBT)
    pull = (against[clicked] + PULL) * np.exp(-facets.paths(facets.effort, clicked, wrong) / CORRECTED_M)
    turned, away = region.mask(wrong & (pull > against)), np.linalg.norm(points - points[cell], axis=2)
    for other in opposed:
        if region.facets[other] == clicked:
            turned &= away <= np.linalg.norm(points - points[other], axis=2)
    # A facet larger than any of a body is a floor or a wall, with at most a foot or a hand on it.
    reach = ADDED_M if facets.areas[clicked] < LARGEST_FACET_M2 else ADDED_M / 5
    return turned & (away < reach) if adds else turned


def _dab(depth: np.ndarray, row: int, column: int) -> np.ndarray:
    """The pixels around one that are at its depth, or that like it have no reading, as on dark hair."""
    rows, columns = np.ogrid[: depth.shape[0], : depth.shape[1]]
    alike = np.isclose(depth, depth[row, column], rtol=0.01) if depth[row, column] > 0 else ~(depth > 0)
    parts, _ = ndimage.label(alike & (np.hypot(rows - row, columns - column) <= DAB_SHARE * depth.shape[1]))
    return parts == parts[row, column]
