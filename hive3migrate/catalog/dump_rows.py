"""Turns the rows of a dump's INSERT and COPY statements into Arrow, with no Python work for each row."""

from collections.abc import Mapping, Sequence

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from hive3migrate.catalog import raw

_Types = Mapping[str, pa.DataType]

# Stands for an escaped backslash until the other escapes are undone. No UTF-8 text holds its second byte.
_BACKSLASH = b"\\\xff"
_ESCAPES = {
    b"\\0": b"\0",
    b"\\b": b"\b",
    b"\\f": b"\f",
    b"\\n": b"\n",
    b"\\r": b"\r",
    b"\\t": b"\t",
    b"\\v": b"\v",
    b"\\Z": b"\x1a",
    b'\\"': b'"',
    _BACKSLASH: b"\\",
}
_LITERAL_PREFIXES = (b"_binary", b"b", b"B", b"E")
_BLANKS = b" \t\r\n"


def plain_quotes(sql: bytes) -> bytes:
    """Rewrite SQL that has backslash escapes so that a place is in a string if an odd number of quotes precede it."""
    return sql.replace(b"\\\\", _BACKSLASH).replace(b"\\'", b"''") if b"\\" in sql else sql


def inserts_as_csv(statements: bytes, header: bytes) -> bytes:
    """Make CSV, quoted with `'`, of whole INSERT statements that all start with `header` and have plain quotes.

    The strings are set aside while the punctuation between them is rewritten, so nothing in them is mistaken for it.
    """
    pieces = statements.split(b"'")
    outside = b"'".join(pieces[0::2]).replace(header, b"").translate(None, _BLANKS)
    outside = outside.replace(b"ONCONFLICTDONOTHING", b"")
    for prefix in _LITERAL_PREFIXES:
        if prefix[:1] in outside:
            outside = outside.replace(prefix + b"'", b"'")
    # What is left of the brackets becomes empty lines, which the CSV reader skips.
    outside = outside.replace(b"),(", b"\n\n\n").translate(bytes.maketrans(b"();", b"\n\n\n"))
    pieces[0::2] = outside.split(b"'")
    return b"'".join(pieces)


def read_inserts(table: str, columns: Sequence[str], text: bytes, *, escaped: bool) -> pa.Table:
    """Read what `inserts_as_csv` made."""
    options = csv.ParseOptions(quote_char="'", newlines_in_values=True)
    rows = _read(table, columns, text, options, _types(table, columns), ["NULL", "null"])
    return raw.conform(table, _unescaped(rows) if escaped and b"\\" in text else rows)


def read_copy(table: str, columns: Sequence[str], text: bytes) -> pa.Table:
    return raw.conform(table, read_tabbed(table, columns, text, _types(table, columns), ["\\N"]))


def read_tabbed(table: str, columns: Sequence[str], text: bytes, types: _Types, nulls: list[str]) -> pa.Table:
    """Read lines of tab-separated values with backslash escapes, as COPY and `mysql --batch` write them."""
    options = csv.ParseOptions(delimiter="\t", quote_char=False)
    return _unescaped(_read(table, columns, text.replace(b"\\\\", _BACKSLASH), options, types, nulls))


def _types(table: str, columns: Sequence[str]) -> _Types:
    """Text stays bytes until its escapes are undone."""
    wanted = raw.COLUMNS[table].items()
    return {name: kind if pa.types.is_integer(kind) else pa.binary() for name, kind in wanted if name in columns}


def _read(
    table: str, columns: Sequence[str], text: bytes, options: csv.ParseOptions, types: _Types, nulls: list[str]
) -> pa.Table:
    try:
        return csv.read_csv(
            pa.BufferReader(text),
            csv.ReadOptions(column_names=columns, block_size=len(text) + 1, use_threads=False),
            options,
            csv.ConvertOptions(
                include_columns=list(types),
                column_types=types,
                null_values=nulls,
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
            ),
        )
    except pa.ArrowInvalid:
        # Arrow's own message quotes the row, which may hold a secret.
        raise raw.Unusable(f"a row of {table} does not fit its {len(columns)} columns") from None


def _unescaped(rows: pa.Table) -> pa.Table:
    return pa.table([_unescaped_values(column.combine_chunks()) for column in rows.columns], rows.column_names)


def _unescaped_values(values: pa.Array) -> pa.Array:
    if values.type != pa.binary():
        return values
    held = bytes(values.buffers()[2] or b"")
    if b"\\" in held:
        for escape, meaning in _ESCAPES.items():
            if escape in held:
                values = pc.replace_substring(values, escape, meaning)
    return values
