"""The one place that turns names and values into HiveQL."""

import re
from collections.abc import Mapping
from functools import lru_cache
from urllib.parse import unquote

# Beeline cuts at semicolons and line ends, and Hive fills in ${...}, even between quotes. Octal escapes pass both.
_UNSAFE_IN_STRING = re.compile(r"[\x00-\x1f\x7f;$\"`]|(?<=-)-")
_UNSAFE_IN_COMMENT = re.compile(r"[\x00-\x1f\x7f\x85\u2028\u2029]")
_UNQUOTABLE = re.compile(r"[\x00-\x1f\x7f;.:]|\$\{")


def identifier(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def quotable(name: str) -> bool:
    """Whether a database or table name survives beeline and Hive between backticks, where nothing can be escaped."""
    return bool(name) and not _UNQUOTABLE.search(name)


def table_name(database: str, table: str) -> str:
    return f"{identifier(database)}.{identifier(table)}"


@lru_cache(maxsize=256)
def string(value: str) -> str:
    escaped = value.replace("\\", "\\\\").replace("'", "\\'")
    return "'" + _UNSAFE_IN_STRING.sub(lambda found: f"\\{ord(found[0]):03o}", escaped) + "'"


def comment(text: str) -> str:
    """One line that beeline skips whatever the text holds."""
    return ("-- " + _UNSAFE_IN_COMMENT.sub(" ", text)).rstrip()


def properties(values: Mapping[str, str]) -> str:
    return "(" + ", ".join(f"{string(key)}={string(value)}" for key, value in values.items()) + ")"


def partition_values(name: str) -> list[tuple[str, str]]:
    """The keys and values of a partition name in the metastore's path form, such as `dt=2018/label=a%2Fb`."""
    pairs = (part.partition("=") for part in name.split("/"))
    return [(unquote(key), unquote(value)) for key, _, value in pairs]


def partition_spec(name: str) -> str:
    pairs = ", ".join(f"{identifier(key)}={string(value)}" for key, value in partition_values(name))
    return f"PARTITION ({pairs})"
