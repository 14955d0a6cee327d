"""Every table and its explanation, packed for reports/report.js.

Each distinct line, part and run of parts is stored once. Slots stand in for a table's name and amounts, and the browser
fills them in when a row is opened.
"""

import base64
import gzip
import json
from collections.abc import Callable, Hashable, Mapping
from typing import Generic, TypeVar

from markupsafe import Markup

from hive3migrate.plan.model import Plan
from hive3migrate.render.cohorts import Cohorts
from hive3migrate.render.explanation import Amounts, Line, Part, mentions, opening, sequel, sequel_texts

# Unicode sets these aside for a program's own use, so no text from a cluster has them.
_NAME, _QUOTED, _PATH, _SIZE, _FILES, _PARTITIONS = map(chr, range(0xFDD0, 0xFDD6))
_AMOUNTS = Amounts(_SIZE, _FILES, _PARTITIONS)
_MOST_PLAIN = 6_000_000
"""Longer data is gzipped, which browsers can read since 2023. Shorter data stays searchable as text."""

_Value = TypeVar("_Value", bound=Hashable)


class _Pool(dict[_Value, int], Generic[_Value]):
    """Numbers values in the order in which they are first asked for."""

    def __missing__(self, value: _Value) -> int:
        position = self[value] = len(self)
        return position


def pack_tables(plan: Plan, cohorts: Cohorts, extra: Mapping[str, object]) -> Markup:
    """JSON that is safe inside a script element."""
    elsewhere = mentions(plan)
    parts: _Pool[Part] = _Pool()
    outlines: _Pool[tuple[int, ...]] = _Pool()
    lines: _Pool[Line] = _Pool()
    people: _Pool[str | None] = _Pool()
    tags: _Pool[str] = _Pool()
    tables = plan.tables
    openings, sequels = [], []
    known: dict[object, int] = {}
    for table, cohort in zip(tables, cohorts.positions, strict=True):
        mask = _masking(table.name)
        openings.append(outlines[tuple([parts[part] for part in opening(table, _AMOUNTS, mask)])])
        likeness = table.name if table.name in elsewhere.jobs else (cohort, mask(sequel_texts(table)))
        if likeness not in known:
            known[likeness] = outlines[tuple([parts[part] for part in sequel(table, elsewhere, mask)])]
        sequels.append(known[likeness])
    packed = {
        "name": [table.name for table in tables],
        "cohort": cohorts.positions,
        "opening": openings,
        "sequel": sequels,
        "owner": [people[table.owner] for table in tables],
        "team": [people[table.team] for table in tables],
        "bytes": [table.bytes for table in tables],
        "files": [table.files for table in tables],
        "partitions": [table.partitions for table in tables],
        "cohorts": [[tags["=".join(tag)] for tag in sorted(cohort.tags)] for cohort in cohorts.all],
        "parts": [[lines[line] for line in part.lines(plan)] for part in parts],
    }
    pools = {"outlines": list(outlines), "lines": list(lines), "people": list(people), "tags": list(tags)}
    text = json.dumps({**packed, **pools, **extra}, ensure_ascii=False, separators=(",", ":"))
    if len(content := text.encode()) > _MOST_PLAIN:
        return Markup(json.dumps(base64.b64encode(gzip.compress(content, compresslevel=3, mtime=0)).decode()))
    return Markup(text.replace("<", "\\u003c"))


def _masking(name: str) -> Callable[[str], str]:
    database, _, table = name.partition(".")
    quoted, path = f"`{database}`.`{table}`", f"{database}.db/{table}"
    return lambda text: text.replace(quoted, _QUOTED).replace(path, _PATH).replace(name, _NAME)
