"""People of the demo clip as flat cards before a patterned wall, seen by any camera, with exact depth."""

import cv2
import numpy as np

WALL_M = 9.0


class Cards:
    def __init__(self, scene):
        self._scene, rng = scene, np.random.default_rng(0)
        blocks = rng.integers(90, 200, (90, 150, 1)) + rng.integers(0, 25, (90, 150, 3))
        self._wall = cv2.resize(blocks.astype(np.uint8), None, fx=8, fy=8, interpolation=cv2.INTER_NEAREST)

    def view(self, camera, people, rotation=(0, 0, 0), translation=(0, 0, 0)):
        """The image and its depth. `people` are pairs of a person's id and where the middle of their face is."""
        turn = cv2.Rodrigues(np.array(rotation, float))[0]
        pixels = np.mgrid[: camera.width, : camera.height].T.reshape(-1, 2) + 0.5
        rays, eye = (camera.unproject(pixels) @ turn).reshape(camera.height, camera.width, 3), -turn.T @ translation

        def on_card(picture, middle, place, pixels_a_metre):
            points = eye + rays * (place[2] - eye[2]) / rays[..., 2:]
            where = ((points[..., :2] - place[:2]) * pixels_a_metre + middle - 0.5).astype(np.float32)
            return cv2.remap(picture, where, None, cv2.INTER_LINEAR)

        image = on_card(self._wall, (600, 360), np.array([0, 0, WALL_M]), 60)
        depth = np.full(image.shape[:2], WALL_M, np.float32)
        for number, place in sorted(people, key=lambda person: -person[1][2]):
            x, y, width, height = self._scene.people[number - 1].head_box
            card = (x + width / 2, y + height / 2), np.array(place), height / 0.26
            own = on_card((self._scene.mask == number).view(np.uint8), *card) > 0
            lens = cv2.GaussianBlur(self._scene.image, (0, 0), 0.5 * card[2] * place[2] / camera.fx)  # No aliasing.
            image[own], depth[own] = on_card(lens, *card)[own], place[2]
        return image, depth
