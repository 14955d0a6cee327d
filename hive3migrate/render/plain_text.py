"""An explanation, laid out for a terminal."""

import textwrap
from collections.abc import Iterator, Sequence

from hive3migrate.render.explanation import Line
from hive3migrate.render.prose import pieces

_NARROWEST = 30


def as_text(lines: Sequence[Line], width: int) -> str:
    """Statements and commands are never wrapped, so that they can be pasted."""
    margin = 4 + max((len(line.label) for line in lines if line.kind in ("text", "code")), default=0)
    return "\n".join(row for line in lines for row in _rows(line, margin, width)).strip("\n")


def _rows(line: Line, margin: int, width: int) -> Iterator[str]:
    if line.kind in ("title", "section"):
        yield from ("", line.text, ("=" if line.kind == "title" else "-") * min(len(line.text), width))
    elif line.kind == "item":
        yield f"* {line.text}" + (f" [{line.label}]" if line.label else "")
    else:
        start = f"  {line.label}".ljust(margin) if line.label else "  "
        room = max(width - len(start), _NARROWEST)
        for position, row in enumerate(line.text.split("\n") if line.kind == "code" else _wrapped(line.text, room)):
            yield (" " * len(start) if position else start) + row


def _wrapped(text: str, width: int) -> Iterator[str]:
    words = ""
    for kind, piece in [*pieces(text), ("command", "")]:
        if kind == "command":
            yield from textwrap.wrap(words.strip(), width, break_long_words=False, break_on_hyphens=False)
            yield from [piece] if piece else []
            words = ""
        else:
            words += f"`{piece}`" if kind == "quoted" else piece
