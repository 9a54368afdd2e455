"""Calibration boards, how people describe them, and what a camera sees of one."""

import math
import re
from dataclasses import dataclass, field, replace
from functools import cached_property

import cv2
import numpy as np

from ..config import EyelineError

LENGTHS_M = {"mm": 0.001, "cm": 0.01, "m": 1.0, "in": 0.0254, "inch": 0.0254, "inches": 0.0254, '"': 0.0254}
FEWEST_CORNERS, MOST_CORNERS = 3, 40  # Along one side.
SMALLEST_SQUARE_M, LARGEST_SQUARE_M = 0.002, 0.5
COVERAGE_CELLS = 32, 24


@dataclass(frozen=True)
class Board:
    """A chessboard, counted by its inner corners. With one of OpenCV's ArUco dictionaries, it is a ChArUco board.

    `marker` is a marker's side as a share of a square's. `legacy` is the layout of OpenCV before 4.6.
    """

    columns: int
    rows: int
    dictionary: int | None = None
    legacy: bool = False
    marker: float = field(default=0.7, compare=False)

    def __str__(self) -> str:
        kind = "chessboard" if self.dictionary is None else "ChArUco board"
        return f"{kind} of {self.columns}x{self.rows} inner corners"

    def charuco(self) -> cv2.aruco.CharucoBoard:
        """OpenCV's description, in which a square's side is 1."""
        markers = cv2.aruco.getPredefinedDictionary(self.dictionary or 0)
        board = cv2.aruco.CharucoBoard((self.columns + 1, self.rows + 1), 1, self.marker, markers)
        board.setLegacyPattern(self.legacy)
        return board


OWN_BOARD = Board(10, 7, cv2.aruco.DICT_4X4_1000)


@dataclass(frozen=True, eq=False)
class Sighting:
    """A board in an image of `size`. `grid` has each corner's pixel by row and column, or NaN where it is not seen."""

    board: Board
    size: tuple[int, int]
    grid: np.ndarray

    @cached_property
    def pixels(self) -> np.ndarray:
        return self.grid[~np.isnan(self.grid[..., 0])]

    @cached_property
    def points(self) -> np.ndarray:
        """Where `pixels` are on the board, in squares."""
        rows, columns = np.nonzero(~np.isnan(self.grid[..., 0]))
        return np.stack([columns, rows, np.zeros(len(rows))], axis=1)

    @cached_property
    def cells(self) -> np.ndarray:
        """The parts of the image that the corners span, as a coarse mask."""
        mask, fraction_bits = np.zeros(COVERAGE_CELLS[::-1], np.uint8), 4
        scaled = (self.pixels / self.size * COVERAGE_CELLS - 0.5) * 2**fraction_bits
        cv2.fillConvexPoly(mask, cv2.convexHull(scaled.astype(np.int32)), 1, shift=fraction_bits)
        return mask.astype(bool)

    def numbered_like(self, other: Sighting) -> Sighting:
        """A plain chessboard can be numbered from any corner. This takes the way that lies as `other` does."""
        if self.board.dictionary is not None or self.board != other.board:
            return self
        grids = [self.grid] + [self.grid.swapaxes(0, 1)] * (self.board.columns == self.board.rows)
        ways = [grid[::down, ::across] for grid in grids for down in (1, -1) for across in (1, -1)]
        wanted = other.grid - other.pixels.mean(axis=0)
        return replace(self, grid=max(ways, key=lambda grid: float((grid * wanted).sum())))

    def distance(self, other: Sighting) -> float:
        """How far the corners are from those of `other` on average, as a share of the image's diagonal."""
        if (self.board, self.size) != (other.board, other.size):
            return math.inf
        moves = np.linalg.norm(self.numbered_like(other).grid - other.grid, axis=2)
        return math.inf if np.isnan(moves).all() else float(np.nanmean(moves)) / math.hypot(*self.size)


def parse_pair(text: str, example: str) -> tuple[int, int]:
    if not (found := re.fullmatch(r"\s*(\d{1,5})\s*(?:[x\u00d7*, ]|by)\s*(\d{1,5})\s*", text.lower())):
        raise EyelineError(f"{text!r} is not two whole numbers, as in {example}")
    return int(found[1]), int(found[2])


def parse_counts(text: str) -> tuple[int, int]:
    counts = parse_pair(text, "--board 9x6")
    if min(counts) < FEWEST_CORNERS or max(counts) > MOST_CORNERS:
        raise EyelineError(f"a board has {FEWEST_CORNERS} to {MOST_CORNERS} inner corners along each side, not {text}")
    return counts


def parse_square(text: str) -> float:
    """A square's side in metres. A bare number is taken only where just one unit is likely."""
    found = re.fullmatch(r"(\d+[.,]?\d*|[.,]\d+)\s*(\D*)", text.strip().lower())
    if not found or found[2] not in ("", *LENGTHS_M):
        raise EyelineError(f"{text!r} is not a length; write it as in --square 25mm, 2.5cm, 0.025m or 1in")
    number = float(found[1].replace(",", "."))
    unit = found[2] or ("m" if number < LARGEST_SQUARE_M else "mm" if number >= 10 else None)
    if unit is None:
        raise EyelineError(f"--square {found[1]} needs its unit: {found[1]}mm, {found[1]}cm or {found[1]}in")
    if not SMALLEST_SQUARE_M <= number * LENGTHS_M[unit] <= LARGEST_SQUARE_M:
        raise EyelineError(f"a square's side is between 2 mm and 50 cm, not {number:g} {unit}")
    return number * LENGTHS_M[unit]
