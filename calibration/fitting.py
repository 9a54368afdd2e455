"""From views to cameras: chooses the lens model, and drops the views and pairs that disagree with the rest."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import cv2
import numpy as np

from ..config import EyelineError
from .adjust import Fit, compose, inverse
from .camera import Camera
from .views import View, board_pose

MODELS = ((False, 4), (False, 5), (True, 2), (True, 4))  # Fisheye or not, and the free coefficients; plainest first.
WORTHWHILE = 1.05  # A later model must lower the error by this factor.
FISHEYE_FOCAL = 0.45  # Of the longer side, to start from.
OUTLIER, HARMLESS_PX, MISMATCH_PX, FEWEST_KEPT = 3.0, 0.4, 3.0, 3
USUAL_SIDE = 1280


def fit_views(views: Sequence[View]) -> tuple[Fit, list[float]]:
    """Each camera by itself first, since a mismatched pair spoils neither; then both together.

    With the fit come, for each camera, the degrees by which a fisheye model that fits as well differs in field of view.
    """
    alone = [
        [View(view.name, (view.sightings[side],)) for view in views if view.sightings[side]]
        for side in range(len(views[0].sightings))
    ]
    options: list[list[Fit]] = []
    for fisheye, terms in MODELS:
        with suppress(cv2.error, np.linalg.LinAlgError):
            options.append([_one_camera(each, fisheye, terms) for each in alone])
    options = [fits for fits in options if np.isfinite(_typical_error(fits))]
    if not options:
        raise EyelineError("no camera fits these views; show the board in more places, and tilt it")
    options = [fits for fits in options if all(invertible(fit.cameras[0]) for fit in fits)] or options
    least = min(map(_typical_error, options))
    fits, *rivals = (fits for fits in options if _typical_error(fits) <= WORTHWHILE * least)
    rival = next((each for each in rivals if each[0].cameras[0].fisheye), fits)
    disputes = [abs(a.cameras[0].fov_deg - b.cameras[0].fov_deg) for a, b in zip(fits, rival, strict=True)]
    if len(fits) == 1:
        source = {id(view.sightings[0]): view for view in views}
        return replace(fits[0], views=[source[id(view.sightings[0])] for view in fits[0].views]), disputes
    return _two_cameras(views, fits), disputes


def invertible(camera: Camera) -> bool:
    """A polynomial can fold back beyond the last corner seen, and then the image's rim has no rays."""
    rim = np.array([(x, y) for x in (0.02, 0.5, 0.98) for y in (0.02, 0.5, 0.98)]) * (camera.width, camera.height)
    rim = rim[[1, 3, 5, 7]] if camera.fisheye else rim  # A fisheye's corners may be dark, or look backwards.
    return bool(abs(camera.project(camera.unproject(rim)) - rim).max() < 0.5)


def pixel(camera: Camera) -> float:
    """Limits in pixels grow by this factor for large images."""
    return max(camera.width / USUAL_SIDE, camera.height / USUAL_SIDE, 1)


def _typical_error(fits: Sequence[Fit]) -> float:
    return float(np.mean([np.median(fit.errors()) for fit in fits]))


def _one_camera(views: Sequence[View], fisheye: bool, terms: int) -> Fit:
    sightings = [view.seen[0][1] for view in views]
    camera = replace(Camera.from_fov(*sightings[0].size), distortion=(0.0,) * (4 if fisheye else 5), fisheye=fisheye)
    if fisheye:
        focal = FISHEYE_FOCAL * max(sightings[0].size)
        camera = replace(camera, fx=focal, fy=focal)
    fits = []
    for free in (1, terms):  # The poses start afresh with a nearly right lens, as a flat board has two that look alike.
        poses = np.array([board_pose(camera, sighting) for sighting in sightings])
        fits.append(Fit(views, [camera], free, poses, np.zeros(0)).adjusted())
        camera = fits[-1].cameras[0]
    return _without_outliers(fits[-1])


def _two_cameras(views: Sequence[View], fits: Sequence[Fit]) -> Fit:
    poses = {id(view.sightings[0]): pose for fit in fits for view, pose in zip(fit.views, fit.poses, strict=True)}
    views = [view for view in views if all(id(sighting) in poses for _, sighting in view.seen)]
    own = [[poses[id(sighting)] for _, sighting in view.seen] for view in views]
    whole = np.array([view.whole for view in views])
    if whole.sum() < FEWEST_KEPT:
        raise EyelineError("too few pairs show the board clearly to both cameras")
    cameras = [fit.cameras[0] for fit in fits]
    start = Fit(views, cameras, fits[0].terms, np.array([each[0] for each in own]), np.zeros(6))

    # Every pair proposes the motion between the cameras, and the proposal with the least median error wins.
    proposals = [compose(inverse(each[0]), each[1])[0] for each in own if len(each) == 2]
    errors = np.array([replace(start.only(whole), between=between).errors() for between in proposals])
    best = int(np.median(errors, axis=1).argmin())
    kept = np.ones(len(views), bool)
    kept[whole] = errors[best] <= max(OUTLIER * np.median(errors[best]), MISMATCH_PX * pixel(cameras[0]))
    for view, pose in zip(views, start.poses, strict=True):
        if view.sightings[0] is None:
            pose[:] = compose(pose, inverse(proposals[best]))[0]
    return _without_outliers(replace(start, between=proposals[best]).only(kept).adjusted())


def _without_outliers(fit: Fit) -> Fit:
    """The worst go first, because they raise the errors of good views too."""
    while True:
        errors = fit.errors()
        limit = max(OUTLIER * float(np.median(errors)), HARMLESS_PX * pixel(fit.cameras[0]), errors.max() / 2)
        kept = errors <= limit
        if kept.all() or sum(view.whole for view in fit.only(kept).views) < FEWEST_KEPT:
            return fit
        fit = fit.only(kept).adjusted()
