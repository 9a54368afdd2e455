"""Pictures of calibration boards, through cameras whose lenses are known."""

from functools import cache

import cv2
import numpy as np

from eyeline.calibration import Camera, Rig
from eyeline.calibration.adjust import compose
from eyeline.calibration.board import Board, Sighting
from eyeline.calibration.views import View

LEFT = Camera(640, 480, 560.0, 562.0, 326.0, 235.0, (-0.18, 0.06, 0.001, -0.001, 0.0))
RIGHT = Camera(640, 480, 570.0, 571.0, 314.0, 244.0, (-0.15, 0.04, 0.0, 0.001, 0.0))
RIG = Rig(LEFT, RIGHT, (0.01, 0.03, -0.008), (-0.06, 0.001, 0.002))
CHESSBOARD, SQUARE_M, TEXELS = Board(8, 5), 0.03, 60


def poses(board, count=16, tilt=28, reach=0.27, distance=19, seed=0):
    """Boards round the picture, turned this way and that: rotation vectors, then translations in squares."""
    random, middle = np.random.default_rng(seed), np.array([board.columns - 1, board.rows - 1, 0]) / 2
    for number in range(count):
        around, lean = 2 * np.pi * number / count, 2.4 * number
        turn = np.radians([tilt * np.cos(lean), tilt * np.sin(lean), random.uniform(-12, 12)])
        out = reach * (0.3 if number % 4 == 3 else 1)
        centre = np.array([1.15 * out * np.cos(around), 0.85 * out * np.sin(around), 1]) * distance
        yield np.concatenate([turn, centre * random.uniform(0.95, 1.1) - cv2.Rodrigues(turn)[0] @ middle])


def from_right(pose, rig=RIG):
    """The same pose in the right camera's frame."""
    return compose(pose, np.concatenate([rig.rotation, np.divide(rig.translation, SQUARE_M)]))[0]


def corners(camera, board, pose):
    rows, columns = np.indices((board.rows, board.columns)).reshape(2, -1)
    points = np.stack([columns, rows, 0 * rows], axis=1) @ cv2.Rodrigues(pose[:3])[0].T + pose[3:]
    return camera.project(points).reshape(board.rows, board.columns, 2)


def views(known, noise=0.1, **placing):
    """Corners without pictures."""
    random, made = np.random.default_rng(1), []
    for number, pose in enumerate(poses(CHESSBOARD, **placing)):
        pairs = (
            [(known.left, pose), (known.right, from_right(pose, known))] if isinstance(known, Rig) else [(known, pose)]
        )
        grids = [(c, corners(c, CHESSBOARD, own) + random.normal(0, noise, (5, 8, 2))) for c, own in pairs]
        made.append(View(str(number), tuple(Sighting(CHESSBOARD, (c.width, c.height), grid) for c, grid in grids)))
    return made


def photograph(camera, board, pose):
    turn = cv2.Rodrigues(pose[:3])[0]
    to_board = np.linalg.inv(np.column_stack([turn[:, :2], pose[3:]]))
    places = (cv2.perspectiveTransform(_rays(camera), to_board) + 2) * TEXELS - 0.5
    image = cv2.remap(_printed(board), places, None, cv2.INTER_LINEAR, borderValue=110)
    return cv2.cvtColor(cv2.GaussianBlur(image, (0, 0), 0.6), cv2.COLOR_GRAY2BGR)


@cache
def _rays(camera):
    pixels = np.indices((camera.height, camera.width))[::-1].reshape(2, -1).T + 0.5
    return camera.unproject(pixels)[:, :2].reshape(camera.height, camera.width, 2).astype(np.float32)


@cache
def _printed(board):
    """With a white border of one square. OpenCV draws the ChArUco boards."""
    squares = board.columns + 1, board.rows + 1
    if board.dictionary is None:
        image = np.kron(np.indices(squares[::-1]).sum(axis=0) % 2 * 255, np.ones((TEXELS, TEXELS))).astype(np.uint8)
    else:
        image = board.charuco().generateImage((squares[0] * TEXELS, squares[1] * TEXELS))
    return cv2.GaussianBlur(np.pad(image, TEXELS, constant_values=255) // 4 * 3 + 30, (0, 0), 1.0)
