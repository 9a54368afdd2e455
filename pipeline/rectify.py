"""A rig's two views as if its cameras were parallel, made only for the patches that are asked for."""

import cv2
import numpy as np

from ..calibration import Camera, Rig

LEFT, RIGHT = 0, 1
FEATURES, LEAST_VOTES, CLEAR_MAJORITY = 1200, 15, 3


class Rectifier:
    """Rectified points are x / z and y / z in a frame whose x axis runs from the left camera to the right one.

    There, a point's x is smaller in the right view by the baseline over its z.
    """

    def __init__(self, rig: Rig) -> None:
        self.rig, self.cameras = rig, (rig.left, rig.right)
        rotation = cv2.Rodrigues(np.array(rig.rotation, float))[0]
        across = -rotation.T @ rig.translation / rig.baseline_m
        down = np.cross(rotation[2] + (0, 0, 1), across)
        down /= np.linalg.norm(down)
        self.turns = [axes := np.array([across, down, np.cross(across, down)]), axes @ rotation.T]

    def points(self, side: int, pixels: np.ndarray) -> np.ndarray:
        turned = self.cameras[side].unproject(pixels) @ self.turns[side].T
        return turned[:, :2] / turned[:, 2:]

    def grid(
        self, side: int, camera: Camera, origin: tuple[float, float], step: float, size: tuple[int, int]
    ) -> np.ndarray:
        """For `cv2.remap`: where in a picture by `camera` the rectified points from `origin` on, `step` apart, lie."""
        virtual = np.array([[1 / step, 0, -origin[0] / step], [0, 1 / step, -origin[1] / step], [0, 0, 1]])
        make = cv2.fisheye.initUndistortRectifyMap if camera.fisheye else cv2.initUndistortRectifyMap
        return np.array(make(*camera.opencv_lens(), self.turns[side], virtual, size, cv2.CV_32FC1))

    def survey(self, left: np.ndarray, right: np.ndarray) -> tuple[str, float] | None:
        """What the features of two grey pictures say of the rig: `fits`, `swapped` or `misfit`, or None if too little.

        With it comes how far the right view lies below the left.
        """
        finder = cv2.ORB.create(FEATURES, nlevels=3, fastThreshold=8)
        (first, own), (second, other) = (finder.detectAndCompute(image, None) for image in (left, right))  # type: ignore
        if min(len(first), len(second)) < LEAST_VOTES:
            return None
        pairs = [a for a, b in cv2.BFMatcher(cv2.NORM_HAMMING).knnMatch(own, other, 2) if a.distance < 0.7 * b.distance]
        if len(pairs) < LEAST_VOTES:
            return None
        pixels = np.array([(first[p.queryIdx].pt, second[p.trainIdx].pt) for p in pairs]) + 0.5
        sizes = [
            np.divide(image.shape[::-1], (c.width, c.height))
            for image, c in zip((left, right), self.cameras, strict=True)
        ]
        pixel, votes, level, drops = 1 / (self.rig.left.fx * sizes[LEFT][0]), [], [], []
        for order in ((0, 1), (1, 0)):
            apart = self.points(LEFT, pixels[:, order[0]] / sizes[LEFT]) - self.points(
                RIGHT, pixels[:, order[1]] / sizes[RIGHT]
            )
            drops.append(-float(np.median(apart[:, 1])))
            in_row = (abs(apart[:, 1] + drops[-1]) < 2.5 * pixel) & (abs(drops[-1]) < 0.02)
            votes.append(int((in_row & (apart[:, 0] > 1.5 * pixel)).sum()))
            level.append(in_row.mean())
        if max(votes) >= max(LEAST_VOTES, CLEAR_MAJORITY * min(votes)) and level[int(np.argmax(votes))] > 0.4:
            return "fits" if votes[0] > votes[1] else "swapped", drops[0]
        return ("misfit", 0.0) if len(pairs) > 4 * LEAST_VOTES and max(level) < 0.4 else None
