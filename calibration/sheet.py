"""The ChArUco sheet: printing it, and finding it in a photo."""

import io
import re
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from PIL import Image as Pillow

from calibration.errors import BadInput
from calibration.images import Array, Image

PAPERS_MM = {"a4": (210.0, 297.0), "letter": (215.9, 279.4)}
SQUARE_MM = 22.0  # eight of them fit both papers, inside any printer's margins
DOTS_AN_INCH = 254  # ten a millimetre, so that every square is a whole number of dots
LEAST_CORNERS = 12  # fewer fit almost any lens


@dataclass(frozen=True)
class Sighted:
    """The sheet's corners in one photo."""

    on_sheet: Array  # x, y, 0 in squares
    in_photo: Array


@dataclass(frozen=True)
class Sheet:
    columns: int = 8
    rows: int = 8
    bits: int = 4
    marker: float = 0.75  # of a square

    @classmethod
    def described(cls, board: str, dictionary: str, marker: float) -> "Sheet":
        size = re.fullmatch(r"(\d{1,2})\s*[x×]\s*(\d{1,2})", board.strip().lower())
        bits = re.fullmatch(r"(?:dict_)?([4-7])x\1(?:_\d+)?", dictionary.strip().lower())
        if not size or not all(5 <= int(side) <= 40 for side in size.groups()):
            raise BadInput(f"The board {board!r} is not known. Give its squares across and down, from 5x5 to 40x40.")
        if not bits:
            raise BadInput(f"The dictionary {dictionary!r} is not known. Give 4X4, 5X5, 6X6 or 7X7.")
        if not 0.3 <= marker <= 0.95:
            raise BadInput(f"A marker of {marker} cannot be. Give its share of a square, such as 0.75.")
        return cls(int(size[1]), int(size[2]), int(bits[1]), marker)

    def pdf(self, paper: str) -> bytes:
        width, height = (round(side * DOTS_AN_INCH / 25.4) for side in paper_size(paper))
        square = round(SQUARE_MM * DOTS_AN_INCH / 25.4)
        pattern = Pillow.fromarray(self._board().generateImage((self.columns * square, self.rows * square)))
        page, content = Pillow.new("1", (width, height), 1), io.BytesIO()
        page.paste(pattern, ((width - pattern.width) // 2, (height - pattern.height) // 2))
        page.save(content, "PDF", resolution=DOTS_AN_INCH, title="Print at 100%, and keep it flat")
        return content.getvalue()

    def find(self, image: Image) -> Sighted | None:
        grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
        # Before OpenCV 4.6, a board with an even number of rows began with the other colour.
        for older in (False, True)[: 2 - self.rows % 2]:
            board = self._board()
            board.setLegacyPattern(older)
            corners, ids, _, _ = cv2.aruco.CharucoDetector(board).detectBoard(grey)
            if ids is not None and len(ids) >= LEAST_CORNERS and not board.checkCharucoCornersCollinear(ids):
                return Sighted(np.array(board.getChessboardCorners())[ids.ravel()], corners.reshape(-1, 2))
        return None

    def _board(self) -> Any:
        dictionary = cv2.aruco.getPredefinedDictionary(getattr(cv2.aruco, f"DICT_{self.bits}X{self.bits}_1000"))
        return cv2.aruco.CharucoBoard((self.columns, self.rows), 1.0, self.marker, dictionary)


def paper_size(paper: str) -> tuple[float, float]:
    if paper.lower() not in PAPERS_MM:
        raise BadInput(f"The paper {paper!r} is not known. Give a4 or letter.")
    return PAPERS_MM[paper.lower()]
