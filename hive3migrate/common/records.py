"""Frozen dataclasses from parsed JSON."""

from collections.abc import Callable, Mapping
from dataclasses import is_dataclass
from functools import cache
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

_Record = TypeVar("_Record")


def from_json(kind: type[_Record], fields: Mapping[str, Any]) -> _Record:
    """Fields that a later release added are left out, and those that an earlier one lacked take their defaults."""
    readers = _readers(kind)  # type: ignore[arg-type]
    return kind(**{name: read(fields[name]) if read else fields[name] for name, read in readers if name in fields})


@cache
def _readers(kind: type) -> list[tuple[str, Callable[[Any], Any] | None]]:
    return [(name, _reader(hint)) for name, hint in get_type_hints(kind).items()]


def _reader(hint: Any) -> Callable[[Any], Any] | None:
    """How to make a value of this type, or None where JSON's own will do."""
    if isinstance(hint, type) and is_dataclass(hint):
        return lambda fields: from_json(hint, fields)
    if get_origin(hint) is tuple:
        item = _reader(get_args(hint)[0])
        return (lambda items: tuple(map(item, items))) if item else tuple
    if get_origin(hint) is Mapping and (value := _reader(get_args(hint)[1])):
        return lambda items: {key: value(fields) for key, fields in items.items()}
    return None
