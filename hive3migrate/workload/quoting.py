"""Quotes a job's text in a finding: short, on one line, and without secrets."""

import re
from collections.abc import Sequence

from hive3migrate.catalog.redact import redact_properties, redact_statements

_SHOWN = 200
_READ = 10 * _SHOWN
_SETTING = re.compile(r"(?:set\s+)?([\w.:-]+)\s*=(.*)", re.DOTALL | re.IGNORECASE)
_PASSWORD_OPTION = re.compile(r"""(?<!\S)(?<!mkdir )(-p[ \t]+)(?:'[^']*'|"[^"]*"|\S+)""")


def printable(text: str) -> str:
    """Files, and their names, may hold bytes that are not UTF-8."""
    return text.encode(errors="replace").decode()


def without_secrets(texts: Sequence[str]) -> list[str]:
    """A call costs about the same for one text as for thousands."""
    texts = [_PASSWORD_OPTION.sub(r"\1***", printable(text)) for text in texts]
    settings = {number: found for number, text in enumerate(texts) if (found := _SETTING.fullmatch(text))}
    values = redact_properties({f"{found[1]} {number}": found[2] for number, found in settings.items()})
    for (number, found), value in zip(settings.items(), values.values(), strict=True):
        texts[number] = texts[number][: found.start(2)] + value
    return redact_statements(texts)


def passage(statement: str, position: int) -> tuple[str, str]:
    """The start of a statement, and the line of a position in it if that comes too late to be shown."""
    if position < _READ and len(" ".join(statement[:position].split())) < _SHOWN - 30:
        return statement[:_READ], ""
    line = statement.rfind("\n", max(position - 100, 0), position) + 1
    return statement[:_READ], statement[line or position : position + _READ].partition("\n")[0]


def on_one_line(start: str, later: str) -> str:
    start, later = " ".join(start.split()), " ".join(later.split())
    shown = f"{start[: _SHOWN // 2]} ... {later}" if later else start
    return shown if len(shown) <= _SHOWN else shown[:_SHOWN] + " ..."
