"""The names that someone may have meant."""

from bisect import bisect_left
from collections.abc import Iterable
from difflib import get_close_matches

_NEIGHBOURS = 40


class Names:
    """Quick among 100,000: a slip leaves the start or the end of a name whole, so only its neighbours are compared."""

    def __init__(self, names: Iterable[str]) -> None:
        self._spelling = {name.lower(): name for name in names}
        self._by_start = sorted(self._spelling)
        self._by_end = sorted(name[::-1] for name in self._spelling)

    def nearest(self, name: str, most: int = 1) -> list[str]:
        """The best first. A table's name without its database finds the tables of that name."""
        name = name.lower()
        by_end = [other[::-1] for other in _around(self._by_end, f".{name}"[::-1])]
        found = sorted(other for other in by_end if other.endswith(f".{name}")) or get_close_matches(
            name, {*by_end, *_around(self._by_start, name)}, n=most
        )
        return [self._spelling[other] for other in found[:most]]


def _around(ordered: list[str], name: str) -> list[str]:
    position = bisect_left(ordered, name)
    return ordered[max(0, position - _NEIGHBOURS) : position + _NEIGHBOURS]
