"""Which databases a scan's --database patterns choose."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from hive3migrate.common.errors import UserError


def chosen_databases(names: Sequence[str], globs: Sequence[str], source: str) -> list[str]:
    """All of `names` if there is no pattern. A pattern that matches none is taken for a misspelling."""
    chosen = set() if globs else set(names)
    for glob in globs:
        if not (matches := [name for name in names if fnmatchcase(name.lower(), glob.lower())]):
            known = ", ".join(names[:10]) + (", ..." if len(names) > 10 else "")
            raise UserError(f"No database in {source} matches {glob!r}. Give each --database one of: {known}.")
        chosen.update(matches)
    return [name for name in names if name in chosen]
