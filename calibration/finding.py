"""Finds a board's corners in an image, and works out which board it is."""

from collections import Counter
from dataclasses import replace
from itertools import product

import cv2
import numpy as np

from .board import FEWEST_CORNERS, OWN_BOARD, Board, Sighting

DICTIONARIES = (
    cv2.aruco.DICT_4X4_1000,  # Each begins with the markers of its smaller versions.
    cv2.aruco.DICT_5X5_1000,
    cv2.aruco.DICT_6X6_1000,
    cv2.aruco.DICT_7X7_1000,
    cv2.aruco.DICT_ARUCO_ORIGINAL,
    cv2.aruco.DICT_APRILTAG_36h11,
)
SEARCH_SIDE, SMALLEST_SIDE = 1280, 32
SIGHTINGS_TO_SETTLE, FEWEST_MARKERS, FEWEST_SEEN = 4, 8, 12
LEAST_IN_PLACE, LAYOUT_TOLERANCE = 0.8, 0.15  # Of the markers; and in squares.
CHESS_WINDOWS, LARGEST_WINDOW = (0.4, 0.3), 30  # The reach of each round of refinement, in squares; and in pixels.
QUICK = cv2.CALIB_CB_ADAPTIVE_THRESH | cv2.CALIB_CB_NORMALIZE_IMAGE | cv2.CALIB_CB_FAST_CHECK
REFINING = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 40, 1e-3)
MARKER_CORNERS = np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]])
type Found = tuple[Board, np.ndarray]


class Finder:
    """Looks for every board that `counts` could mean, until one has been seen several times.

    `counts` are inner corners or squares, in either order. Without them, it finds any chessboard, and Eyeline's own
    ChArUco board. `hint` says what it saw in place of the board, if anything.
    """

    def __init__(self, counts: tuple[int, int] | None = None) -> None:
        self.hint: str | None = None
        self._counts, self._votes = counts, Counter[Board]()
        self._board: Board | None = None
        self._other: list[Board] = []

    def find(self, image: np.ndarray) -> Sighting | None:
        grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if image.ndim == 3 else image
        zoom = min(SEARCH_SIDE / max(grey.shape), 1)
        if min(grey.shape) * zoom < SMALLEST_SIDE:
            return None
        small = cv2.resize(grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        if self._board is None:
            found = self._any_board(small)
        elif self._board.dictionary is None:
            found = _plain(small, self._board) or self._chessboard(small, [self._board])
        else:
            found = _charuco(small, self._board)
        if found is None:
            return None
        board, grid = found
        self._votes[board] += 1
        if self._votes[board] >= SIGHTINGS_TO_SETTLE:
            self._board = board
        # OpenCV has (0, 0) at the centre of the first pixel, and Eyeline at its corner.
        refined = _refined(grey, (grid + 0.5) / zoom - 0.5, board) + 0.5
        return Sighting(board, (grey.shape[1], grey.shape[0]), refined)

    def _any_board(self, grey: np.ndarray) -> Found | None:
        sizes = [(self._counts[0] - less, self._counts[1] - less) for less in (0, 1)] if self._counts else []
        sizes = [size for size in sizes if min(size) >= FEWEST_CORNERS]
        layouts = [way for size in sizes[::-1] for way in (size, size[::-1])] or [(OWN_BOARD.columns, OWN_BOARD.rows)]
        for dictionary in DICTIONARIES:
            detector = cv2.aruco.ArucoDetector(cv2.aruco.getPredefinedDictionary(dictionary))
            corners, ids, _ = detector.detectMarkers(grey)
            if len(corners) >= FEWEST_MARKERS:
                boards = (Board(*layout, dictionary, legacy) for layout in layouts for legacy in (False, True))
                matches = (_match(board, np.reshape(corners, (-1, 4, 2)), ids.ravel()) for board in boards)
                share, board = max(matches, key=lambda match: match[0])
                if share >= LEAST_IN_PLACE:
                    return _charuco(grey, board)
                self.hint = "there are ArUco markers in view: give the ChArUco board's squares, as in --board 7x5"
                return None
        return self._chessboard(grey, [Board(*size) for size in sizes])

    def _chessboard(self, grey: np.ndarray, boards: list[Board]) -> Found | None:
        """One of `boards`, or any if there are none.

        The slow detector counts the corners, but can be out by a row. The quick one checks a count, but can take a part
        of a board for the whole. So the largest count that it confirms is the true one.
        """
        seen, grids = _counted(grey)
        likely = boards or [board for board in self._votes if board.dictionary is None]
        shapes = [grid.shape[:2] for grid in grids]
        if seen and not likely:  # With nothing else to go by, a second count, on the picture turned, guards the first.
            shapes += [grid.shape[:2] for grid in _counted(np.rot90(grey).copy())[1]]
        counted = [Board(max(shape), min(shape)) for shape in shapes] + self._other
        for board in sorted(dict.fromkeys(likely + counted), key=lambda board: -board.columns * board.rows):
            if found := _plain(grey, board):
                if board in boards or not boards:
                    return found
                self.hint = f"there is a {board} in view: try --board {board.columns}x{board.rows}"
                self._other = [board]
                break
        for board, grid in product(boards, grids + [np.rot90(grid) for grid in grids]):
            if grid.shape[:2] == (board.rows, board.columns):
                return board, grid
        return None


def _counted(grey: np.ndarray) -> tuple[bool, list[np.ndarray]]:
    """Whether the slow detector sees any grid of corners, and that grid if it is large enough for a board."""
    seen, corners, meta = cv2.findChessboardCornersSBWithMeta(grey, (3, 3), cv2.CALIB_CB_LARGER)
    return seen, [corners.reshape(*meta.shape, 2)] if seen and meta.size >= FEWEST_SEEN else []


def _plain(grey: np.ndarray, board: Board) -> Found | None:
    seen, corners = cv2.findChessboardCorners(grey, (board.columns, board.rows), flags=QUICK)
    return (board, corners.reshape(board.rows, board.columns, 2)) if seen else None


def _charuco(grey: np.ndarray, board: Board) -> Found | None:
    corners, ids, _, _ = cv2.aruco.CharucoDetector(board.charuco()).detectBoard(grey)
    if ids is None or len(ids) < FEWEST_SEEN:
        return None
    rows, columns = np.divmod(ids.ravel(), board.columns)
    if min(len(set(rows)), len(set(columns))) < FEWEST_CORNERS:
        return None
    grid = np.full((board.rows, board.columns, 2), np.nan)
    grid[rows, columns] = corners.reshape(-1, 2)
    return board, grid


def _match(board: Board, corners: np.ndarray, ids: np.ndarray) -> tuple[float, Board]:
    """The share of the markers that lie where this board has them, and the board with markers of their size."""
    places = np.array(board.charuco().getObjPoints())[..., :2].mean(axis=1)
    known = ids < len(places)
    if known.sum() < FEWEST_MARKERS:
        return 0, board
    corners, places = corners[known], places[ids[known]]
    to_board, _ = cv2.findHomography(corners.mean(axis=1), places, cv2.RANSAC, LAYOUT_TOLERANCE)
    if to_board is None:
        return 0, board
    offsets = cv2.perspectiveTransform(corners, to_board) - places[:, None]
    side = float(np.median(offsets / MARKER_CORNERS))
    in_place = abs(offsets - side * MARKER_CORNERS).max(axis=(1, 2)) < LAYOUT_TOLERANCE
    return (in_place.sum() / len(ids), replace(board, marker=side)) if 0.3 < side < 0.95 else (0, board)


def _refined(grey: np.ndarray, grid: np.ndarray, board: Board) -> np.ndarray:
    """The corners to a fraction of a pixel, from windows that reach neither the next corner nor a marker."""
    steps = np.concatenate([np.linalg.norm(np.diff(grid, axis=axis), axis=2).ravel() for axis in (0, 1)])
    seen, refined = ~np.isnan(grid[..., 0]), grid.astype(float)
    corners = np.ascontiguousarray(grid[seen].clip(0, np.subtract(grey.shape[::-1], 1)), np.float32).reshape(-1, 1, 2)
    for reach in CHESS_WINDOWS if board.dictionary is None else [(1 - board.marker) / 2]:
        window = int(np.clip(reach * np.nanmin([*steps, max(grey.shape)]), 2, LARGEST_WINDOW))
        cv2.cornerSubPix(grey, corners, (window, window), (-1, -1), REFINING)
    refined[seen] = corners.reshape(-1, 2)
    return refined
