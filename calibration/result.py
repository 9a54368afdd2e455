"""A calibration with its errors, and the reasons not to trust it."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from ..config import EyelineError
from ..config.settings import POSSIBLE_BASELINE_M
from .adjust import rms
from .camera import SWAPPED, Camera, Rig
from .fitting import fit_views, invertible, pixel
from .views import SIDES, View, covered, normal

FEWEST_VIEWS, LEAST_TILT_DEG, LEAST_COVERAGE, LARGEST_ERROR_PX = 8, 15.0, 0.3, 1.0
LARGEST_DISPUTE_DEG = 4.0
LARGEST_DOUBT = {"focal length": 0.02, "principal point": 0.02, "baseline": 0.015}
THIRDS = (("top left", "top", "top right"), ("left", "middle", "right"), ("bottom left", "bottom", "bottom right"))


class Result:
    """Calibrates one camera, or two. `square_m` sets a rig's scale. Raises `EyelineError` if there are too few views.

    `known` is the camera or rig, to be used only if there are no `problems`. `dropped` are the views that disagreed
    with the rest, and `error_px` is the RMS distance between the other views' corners and the model's.
    """

    def __init__(self, views: Sequence[View], square_m: float = 1.0) -> None:
        if shortage := _shortage(views):
            raise EyelineError(shortage)
        self.views, self.board = views, views[0].seen[0][1].board
        fit, self._disputes_deg = fit_views(views)
        self.fit = fit
        self.dropped = [view for view in views if view not in fit.views]
        self.error_px = rms(np.concatenate(fit.residuals()))
        self.coverage = [covered(fit.views, side) for side in range(len(fit.cameras))]
        self.known: Camera | Rig = fit.cameras[0]
        if len(fit.cameras) == 2:
            a, b, c, x, y, z = fit.between.tolist()
            self.known = Rig(fit.cameras[0], fit.cameras[1], (a, b, c), (x * square_m, y * square_m, z * square_m))
        self.problems = list(self._problems())

    @cached_property
    def doubts(self) -> dict[str, float]:
        """Standard deviations as shares: of the focal length for the lens, and of the baseline for that."""
        fit = self.fit
        try:
            covariances = fit.covariances()
        except np.linalg.LinAlgError:
            return dict.fromkeys(LARGEST_DOUBT, math.inf)
        deviations = np.sqrt(np.max([abs(each.diagonal()) for each in covariances], axis=0))
        lenses = np.array([deviations[i * fit.lens_size :][:4] / abs(c.fx) for i, c in enumerate(fit.cameras)])
        doubts = {"focal length": float(lenses[:, :2].max()), "principal point": float(lenses[:, 2:].max())}
        if len(shift := fit.between[3:]):
            spread = max(abs(shift @ each[-3:, -3:] @ shift) for each in covariances)
            doubts["baseline"] = math.sqrt(spread) / max(float(shift @ shift), 1e-12)
        return doubts

    @property
    def swapped(self) -> bool:
        """The right camera is plainly to the left of the other."""
        return isinstance(rig := self.known, Rig) and rig.translation[0] > max(rig.baseline_m / 2, 0.001)

    def summary(self) -> list[str]:
        used = sum(view.whole for view in self.fit.views)
        single = len(self.fit.views) - used
        count = f"{used} {_noun(self.views)}" + f" and {single} more from one camera" * bool(single)
        lines = [f"{count} of a {self.board}; error {self.error_px:.2f} px RMS"]
        for name, camera, mask in zip(self._names(), self.fit.cameras, self.coverage, strict=True):
            lens = f"fx {camera.fx:.1f}, fy {camera.fy:.1f}, cx {camera.cx - 0.5:.1f}, cy {camera.cy - 0.5:.1f}"
            width = f"{camera.fov_deg:.1f} degrees wide" + ", fisheye model" * camera.fisheye
            lines.append(
                f"{name.capitalize()}: {camera.width}x{camera.height}, {lens}, {width}, {mask.mean():.0%} covered"
            )
        if isinstance(rig := self.known, Rig):
            turn = math.degrees(math.hypot(*rig.rotation))
            lines.append(f"Baseline {1000 * rig.baseline_m:.2f} mm, with {turn:.2f} degrees between the cameras")
        return [*lines, "Uncertainty: " + ", ".join(f"{name} {doubt:.2%}" for name, doubt in self.doubts.items())]

    def _names(self) -> list[str]:
        return [f"{side} camera" for side in SIDES] if isinstance(self.known, Rig) else ["camera"]

    def _problems(self) -> Iterator[str]:
        """Causes come before their effects."""
        fit, stereo = self.fit, isinstance(self.known, Rig)
        care = "keep the board flat and still" + ", and take each pair at one moment with a rigid rig" * stereo
        if not self.error_px <= (limit := LARGEST_ERROR_PX * pixel(fit.cameras[0])):
            yield f"the error is {self.error_px:.2f} px, over the limit of {limit:.1f}; {care}"
        elif 3 * len(self.dropped) > len(self.views):
            yield f"{len(self.dropped)} of the {len(self.views)} {_noun(self.views)} disagree with the rest; {care}"
        elif isinstance(self.known, Rig):
            yield from self._rig_problems(self.known)
        if shortage := _shortage(fit.views):
            yield shortage
        normals = np.array([normal(pose) for pose in fit.poses])
        if (tilt := math.degrees(math.acos(np.clip((normals @ normals.T).min(), -1, 1)))) < LEAST_TILT_DEG:
            yield f"the board's tilt varies by only {tilt:.0f} degrees; tilt it by some 30 degrees in each direction"
        cameras = zip(self._names(), fit.cameras, self.coverage, self._disputes_deg, strict=True)
        for name, camera, mask, dispute in cameras:
            if mask.mean() < LEAST_COVERAGE:
                yield f"the board covered only {mask.mean():.0%} of the {name}'s image; add views at the {_gaps(mask)}"
            elif dispute > LARGEST_DISPUTE_DEG or not invertible(camera):
                yield f"the {name}'s distortion is unknown near the image's edges and corners; add views there"
        for name, doubt in self.doubts.items():
            if not doubt <= LARGEST_DOUBT[name]:
                yield f"the {name} is uncertain by {doubt:.1%}; add views that are nearer and more tilted"

    def _rig_problems(self, rig: Rig) -> Iterator[str]:
        if self.swapped:
            yield SWAPPED
        elif not POSSIBLE_BASELINE_M[0] <= rig.baseline_m <= POSSIBLE_BASELINE_M[1]:
            yield f"the baseline would be {rig.baseline_m:.3f} m; check --square, and that there are two cameras"
        elif -rig.translation[0] < rig.baseline_m / 2:
            yield "one camera is above or behind the other; they must be side by side"


def _noun(views: Sequence[View]) -> str:
    return "pairs" if views and len(views[0].sightings) > 1 else "views"


def _shortage(views: Sequence[View]) -> str | None:
    count = sum(view.whole for view in views)
    return (
        f"too few {_noun(views)} of the board: {count} usable, and {FEWEST_VIEWS} different ones are needed"
        if count < FEWEST_VIEWS
        else None
    )


def _gaps(mask: np.ndarray) -> str:
    """The three emptiest ninths of a picture."""
    shares = {
        name: part.mean()
        for names, band in zip(THIRDS, np.array_split(mask, 3), strict=True)
        for name, part in zip(names, np.array_split(band, 3, axis=1), strict=True)
    }
    first, second, third = sorted(shares, key=shares.__getitem__)[:3]
    return f"{first}, {second} and {third}"
