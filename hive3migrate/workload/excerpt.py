"""Text that remembers where in a file it came from, through shell quoting and the filling of variables."""

from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple


class Piece(NamedTuple):
    text: str
    origin: int
    """Its offset in the file."""
    verbatim: bool = True
    """The file holds this very text there. Otherwise it stands for what is there, as a variable's value does."""
    backtick: str | None = "`"
    """How a backtick is written at that place, or None where there is no safe way."""


class Excerpt:
    def __init__(self, pieces: Iterable[Piece]) -> None:
        self.pieces = [piece for piece in pieces if piece.text]
        self.text = "".join(piece.text for piece in self.pieces)
        self._starts = [0, *accumulate(len(piece.text) for piece in self.pieces)]

    def cut(self, start: int, end: int | None = None) -> "Excerpt":
        end = len(self.text) if end is None else end
        pieces = []
        for index in range(bisect_right(self._starts, start) - 1, len(self.pieces)):
            piece, offset = self.pieces[index], self._starts[index]
            if offset >= end:
                break
            skipped = max(start - offset, 0)
            origin = piece.origin + skipped * piece.verbatim
            pieces.append(Piece(piece.text[skipped : end - offset], origin, piece.verbatim, piece.backtick))
        return Excerpt(pieces)

    def origin(self, position: int) -> int:
        return self.cut(position, position + 1).pieces[0].origin

    def in_file(self, start: int, end: int) -> Piece | None:
        """A span as the file holds it, if it is there in one piece and so can be edited."""
        pieces = self.cut(start, end).pieces
        return pieces[0] if len(pieces) == 1 and pieces[0].verbatim else None


class Allowance:
    """How much text variables may add to one file. Values that double at each step would fill any memory."""

    def __init__(self, characters: int = 20_000_000) -> None:
        self._left = characters

    def grants(self, characters: int, pieces: int = 1) -> bool:
        self._left -= characters + 100 * pieces
        return self._left >= 0
