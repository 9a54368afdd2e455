"""A board on a sheet of paper, at true scale. Lengths here are millimetres from the sheet's top left corner."""

import struct
import zlib
from collections.abc import Iterator

import cv2
import numpy as np

from ..config import EyelineError
from .board import Board

PAPERS = {
    "a4": (297, 210),
    "letter": (279.4, 215.9),
    "a3": (420, 297),
    "a2": (594, 420),
    "a1": (841, 594),
    "a0": (1189, 841),
}
MARGIN, RULER, TEXT_HEIGHT, PIXELS_PER_MM, POINTS_PER_MM = 16.0, 100.0, 2.8, 10, 72 / 25.4
PNG_HEADER_BYTES = 33
type Rectangle = tuple[float, float, float, float]


class Sheet:
    """By default the squares are as many whole millimetres as fit, and the paper is the smallest that holds them."""

    def __init__(self, board: Board, square_m: float | None = None, paper: str | None = None) -> None:
        squares = np.array([board.columns + 1, board.rows + 1])
        if paper and paper.lower() not in PAPERS:
            raise EyelineError(f"there is no paper {paper!r}; choose from {', '.join(map(str.title, PAPERS))}")
        for name in [paper.lower()] if paper else PAPERS:
            self.paper = name
            self._size = np.array(PAPERS[self.paper], float)[:: 1 if board.columns >= board.rows else -1]
            largest = float(((self._size - 2 * MARGIN) / squares).min())
            self.square_mm = round(1000 * square_m, 3) if square_m else int(largest)
            if self.square_mm <= largest:
                break
        else:
            raise EyelineError(
                f"that board does not fit on {self.paper.title()}; its squares can be {int(largest)} mm at most"
            )
        self._board, self._origin = board, (self._size - squares * self.square_mm) / 2
        self.options = f"--board {board.columns}x{board.rows} --square {self.square_mm:g}mm"
        self._caption = f"Eyeline: {self.options}     Print at 100%. The line at the top is {RULER:g} mm long."
        self._caption_at = MARGIN, self._size[1] - 6.5

    def encoded(self, suffix: str) -> bytes:
        formats = {".pdf": self._pdf, ".svg": self._svg, ".png": self._png}
        if suffix.lower() not in formats:
            raise EyelineError(f"a board's file name ends in .pdf, .svg or .png, not in {suffix!r}")
        return formats[suffix.lower()]()

    def _black(self) -> Iterator[Rectangle]:
        """Left, top, width and height."""
        board, side = self._board, self.square_mm
        yield MARGIN, 6.5, RULER, 0.4
        for row, column in np.ndindex(board.rows + 1, board.columns + 1):
            if (row + column) % 2 == 0:
                yield self._origin[0] + column * side, self._origin[1] + row * side, side, side
        if board.dictionary is not None:
            charuco = board.charuco()
            markers = charuco.getDictionary()
            cell = board.marker * side / (markers.markerSize + 2)
            for number, corners in enumerate(charuco.getObjPoints()):
                x, y = self._origin + np.array(corners)[0, :2] * side
                for row, column in np.argwhere(markers.generateImageMarker(number, markers.markerSize + 2) == 0):
                    yield x + column * cell, y + row * cell, cell, cell

    def _svg(self) -> bytes:
        (width, height), (x, y) = self._size, self._caption_at
        path = "".join(f"M{left:.3f} {top:.3f}h{w:.3f}v{h:.3f}h{-w:.3f}z" for left, top, w, h in self._black())
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:g}mm" height="{height:g}mm" '
            f'viewBox="0 0 {width:g} {height:g}"><rect width="100%" height="100%" fill="#fff"/><path d="{path}"/>'
            f'<text x="{x:g}" y="{y:g}" font-family="sans-serif" font-size="{TEXT_HEIGHT}">{self._caption}</text>'
            "</svg>\n"
        ).encode()

    def _pdf(self) -> bytes:
        (width, height), (x, y) = self._size * POINTS_PER_MM, self._caption_at
        drawing = (
            f"{POINTS_PER_MM:.6f} 0 0 {-POINTS_PER_MM:.6f} 0 {height:.3f} cm\n"
            + "".join("{:.3f} {:.3f} {:.3f} {:.3f} re\n".format(*each) for each in self._black())
            + f"f BT /F {TEXT_HEIGHT} Tf 1 0 0 -1 {x:g} {y:g} Tm ({self._caption}) Tj ET"
        )
        objects = [
            "<< /Type /Catalog /Pages 2 0 R /ViewerPreferences << /PrintScaling /None >> >>",
            "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 {width:.3f} {height:.3f}] /Contents 4 0 R "
            "/Resources << /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >> >>",
            f"<< /Length {len(drawing)} >>\nstream\n{drawing}\nendstream",
        ]
        text, index = "%PDF-1.6\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
        for number, body in enumerate(objects, 1):
            index += f"{len(text):010} 00000 n \n"
            text += f"{number} 0 obj\n{body}\nendobj\n"
        trailer = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R >>\nstartxref\n{len(text)}\n%%EOF\n"
        return (text + index + trailer).encode()

    def _png(self) -> bytes:
        image = np.full(np.rint(self._size[::-1] * PIXELS_PER_MM).astype(int), 255, np.uint8)
        for x, y, width, height in self._black():
            left, top, right, bottom = (round(each * PIXELS_PER_MM + 0.01) for each in (x, y, x + width, y + height))
            image[top:bottom, left:right] = 0
        at = [round(each * PIXELS_PER_MM) for each in self._caption_at]
        cv2.putText(image, self._caption, at, (0,), cv2.FontFace("sans"), round(TEXT_HEIGHT * PIXELS_PER_MM))
        data = cv2.imencode(".png", image)[1].tobytes()
        scale = b"pHYs" + struct.pack(">IIB", 1000 * PIXELS_PER_MM, 1000 * PIXELS_PER_MM, 1)
        chunk = struct.pack(">I", len(scale) - 4) + scale + struct.pack(">I", zlib.crc32(scale))
        return data[:PNG_HEADER_BYTES] + chunk + data[PNG_HEADER_BYTES:]
