"""Finding the statements and commands in a sentence of advice, so that they can be set apart for pasting."""

import re
from collections.abc import Iterator

_CODE = re.compile(
    r"""(?P<command>
          \b(?:(?:ALTER|CREATE|DROP|MSCK\ REPAIR|INSERT\ OVERWRITE)\ (?:TABLE|INDEX)|SELECT\ \*|DESCRIBE|SHOW)
          \ [^;]{1,2000};
        | \bhdfs\ dfs\ .*)
    | (?P<name>`[^`]+`\.`[^`]+`)
    | `(?P<quoted>[^`]+)`""",
    re.VERBOSE,
)


def pieces(text: str) -> Iterator[tuple[str, str]]:
    """Each piece after its kind: `words`, `command`, a table's `name`, or `quoted`, which loses its backticks."""
    position = 0
    for found in _CODE.finditer(text):
        kind = str(found.lastgroup)
        yield from (("words", text[position : found.start()]), (kind, found[kind]))
        position = found.end()
    yield "words", text[position:]
