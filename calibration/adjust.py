"""Bundle adjustment of one or two cameras and the board's poses, by Levenberg-Marquardt.

OpenCV's calibration calls differ by lens model, and neither use a view that one camera of two has seen nor give a
baseline's uncertainty. So only the projections and their derivatives are OpenCV's.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import cv2
import numpy as np

from .camera import Camera
from .views import View

MOST_STEPS, SETTLED, LARGEST_DAMPING = 60, 1e-6, 1e6
POSE = 6


@dataclass(frozen=True, eq=False)
class Fit:
    """Poses are a rotation vector, then a translation in squares.

    `poses` has the board's in the first camera's frame for each view. `between` takes points from that frame to the
    second camera's, and is empty for one camera. Of each camera's distortion coefficients, the first `terms` are free.
    """

    views: Sequence[View]
    cameras: Sequence[Camera]
    terms: int
    poses: np.ndarray
    between: np.ndarray

    @property
    def lens_size(self) -> int:
        """The shared parameters are this many for each camera (fx, fy, cx, cy, distortion), and then `between`."""
        return 4 + self.terms

    def residuals(self) -> list[np.ndarray]:
        """For each view, the (N, 2) pixels from the model's corners to those seen, camera after camera."""
        return [self._linearised(view, pose)[0].reshape(-1, 2) for view, pose in self._posed()]

    def errors(self) -> np.ndarray:
        """Each view's RMS distance in pixels."""
        return np.array([rms(each) for each in self.residuals()])

    def only(self, kept: np.ndarray) -> Fit:
        return replace(self, views=list(compress(self.views, kept)), poses=self.poses[kept])

    def adjusted(self) -> Fit:
        fit, damping = self, 1e-3
        hessians, gradients, cost = fit._equations()
        for _ in range(MOST_STEPS):
            damped = hessians * (1 + damping * np.eye(hessians.shape[1]))
            reduced, pulls, eliminated = _without_poses(damped, gradients)
            step = _solve(reduced.sum(axis=0), pulls.sum(axis=0))
            trial = fit._moved(step, eliminated[..., -1] - eliminated[..., :-1] @ step)
            equations = trial._equations()
            if equations[2] <= cost:
                fit, gain, damping = trial, cost - equations[2], damping / 10
                hessians, gradients, cost = equations
                if gain <= SETTLED * cost:
                    break
            elif (damping := damping * 10) > LARGEST_DAMPING:
                break
        return fit

    def covariances(self) -> list[np.ndarray]:
        """Two estimates for the shared parameters: from the corners' scatter, and from leaving out each view in turn.

        The first takes the corners' errors to be independent. The second holds when a view's are not, as when the board
        is bent or moving.
        """
        hessians, gradients, cost = self._equations()
        reduced, pulls, _ = _without_poses(hessians, gradients)
        total = reduced.sum(axis=0)
        freedom = sum(each.size for each in self.residuals()) - self.poses.size - len(total)
        shifts = np.array([_solve(total - own, pull) for own, pull in zip(reduced, pulls, strict=True)])
        return [np.linalg.inv(total) * cost / max(freedom, 1), shifts.T @ shifts]

    def _posed(self) -> zip[tuple[View, np.ndarray]]:
        return zip(self.views, self.poses, strict=True)

    def _equations(self) -> tuple[np.ndarray, np.ndarray, float]:
        """Each view's normal equations, over the shared parameters and then its pose; and the sum of squares."""
        parts = [self._linearised(view, pose) for view, pose in self._posed()]
        hessians, gradients = np.array([j.T @ j for _, j in parts]), np.array([j.T @ r for r, j in parts])
        return hessians, gradients, float(sum(r @ r for r, _ in parts))

    def _linearised(self, view: View, pose: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        residuals, jacobians, size = [], [], self.lens_size
        for side, sighting in view.seen:
            own, by_pose, by_between = compose(pose, self.between) if side else (pose, np.eye(POSE), None)
            pixels, by_own, by_lens = _project(self.cameras[side], sighting.points, own)
            jacobian = np.zeros((pixels.size, size * len(self.cameras) + len(self.between) + POSE))
            jacobian[:, side * size : (side + 1) * size] = by_lens[:, :size]
            jacobian[:, -POSE:] = by_own @ by_pose
            if by_between is not None:
                jacobian[:, -2 * POSE : -POSE] = by_own @ by_between
            residuals.append((sighting.pixels - pixels).ravel())
            jacobians.append(jacobian)
        return np.concatenate(residuals), np.concatenate(jacobians)

    def _moved(self, step: np.ndarray, pose_steps: np.ndarray) -> Fit:
        cameras, size = [], self.lens_size
        for side, camera in enumerate(self.cameras):
            values = np.array([camera.fx, camera.fy, camera.cx, camera.cy, *camera.distortion], float)
            values[:size] += step[side * size : (side + 1) * size]
            fx, fy, cx, cy, *distortion = values.tolist()
            cameras.append(replace(camera, fx=fx, fy=fy, cx=cx, cy=cy, distortion=tuple(distortion)))
        between = self.between + step[size * len(cameras) :]
        return replace(self, cameras=cameras, poses=self.poses + pose_steps, between=between)


def rms(residuals: np.ndarray) -> float:
    return float(np.sqrt(np.square(residuals).sum(axis=1).mean()))


def compose(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One motion after the other, and the result's derivatives by each."""
    turn, shift, *parts = cv2.composeRT(first[:3], first[3:], second[:3], second[3:])
    derivatives = np.vstack([np.hstack(parts[:4]), np.hstack(parts[4:])])
    return np.concatenate([turn.ravel(), shift.ravel()]), derivatives[:, :POSE], derivatives[:, POSE:]


def inverse(pose: np.ndarray) -> np.ndarray:
    return np.concatenate([-pose[:3], -cv2.Rodrigues(-pose[:3])[0] @ pose[3:]])


def _project(camera: Camera, points: np.ndarray, pose: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The pixels, and their derivatives by the pose and by the lens."""
    project = cv2.fisheye.projectPoints if camera.fisheye else cv2.projectPoints
    pixels, jacobian = project(points[:, None], pose[:3], pose[3:], camera.matrix, np.array(camera.distortion))
    by_pose, by_lens = (jacobian[:, 8:14], jacobian[:, :8]) if camera.fisheye else (jacobian[:, :6], jacobian[:, 6:])
    return pixels.reshape(-1, 2), by_pose, by_lens


def _without_poses(hessians: np.ndarray, gradients: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each view's Schur complement and its right-hand side, and what gives the pose's step back."""
    both = np.concatenate([hessians[..., :-POSE], gradients[..., None]], axis=2)
    eliminated = np.linalg.solve(hessians[:, -POSE:, -POSE:], both[:, -POSE:])
    reduced = both[:, :-POSE] - hessians[:, :-POSE, -POSE:] @ eliminated
    return reduced[..., :-1], reduced[..., -1], eliminated


def _solve(matrix: np.ndarray, vector: np.ndarray) -> np.ndarray:
    """Scaled first, since pixels and distortion coefficients differ by many orders of magnitude."""
    scale = 1 / np.sqrt(abs(matrix.diagonal()) + 1e-12)
    return scale * np.linalg.lstsq(matrix * scale * scale[:, None], vector * scale)[0]
