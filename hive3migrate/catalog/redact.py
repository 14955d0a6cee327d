"""Takes passwords and keys out of what a metastore holds, before any of it can reach a file.

The patterns run in Arrow's RE2, whose time is linear even on a property of a megabyte.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from hive3migrate.catalog.model import Catalog

MASK = "***"

_Rules = Sequence[tuple[str, str]]

_SECRET_WORD = (
    r"(?:pass(?:word|wd|phrase|code)|pwd|secret|token|credentials?|authorization|user\.info|\bpass|_pass"
    r"|(?:api|access|account|app|auth|encrypt(?:ion)?|license|master|private|secret|shared|signing)[._-]?key)"
)
# A property's name may go on after the word (fs.azure.account.key.HOST), but `tokenizer` is another word.
_SECRET_NAME = rf"(?i:{_SECRET_WORD}s?|\bsas|jaas\.config)(?:$|[^a-z])|(?i:password|secret(?:$|[^a]))"
_NAME = rf"{_SECRET_WORD}\d?"
_SINGLE_QUOTED = r"'(?:[^'\\]|\\.)*'"
_DOUBLE_QUOTED = r'"(?:[^"\\]|\\.)*"'

_IN_LOCATION: _Rules = [
    # An S3 secret may hold slashes, and no port can follow a bucket.
    (r"(?i)\b(s3[an]?|oss|cosn?|obs)://[^/:@\s]+:[^@\s]+@", rf"\1://{MASK}@"),
    # What follows the colon is no password if it is a port and a path: hdfs://host:8020/mail=a@b.
    (r"(://[^/:\s\[?;'\"]*:)(?:[^/\s;?]*|\d*[^\d/\s;?,'\"][^\s@]*)@", rf"\1{MASK}@"),
]
_IN_URL: _Rules = [
    (rf"(?i)([?&;](?:amp;)?(?:[\w.-]*{_NAME}|sig|[\w-]*signature)=)(?:\{{[^}}]*\}}|[^&;\s'\"]+)", rf"\1{MASK}"),
    (rf"(?i)(jdbc:[^\s'\"]*?[,:/]{_NAME}=)[^&;,\s'\"]+", rf"\1{MASK}"),
    (r"(?i)(jdbc:oracle:\w+:[^/@\s]+/)(?:\"[^\"]*\"|[^@\s]+)@", rf"\1{MASK}@"),
    *_IN_LOCATION,
]
_IN_TEXT: _Rules = [
    (rf"(?is)({_NAME}['\"]?\s*[=:]\s*){_DOUBLE_QUOTED}", rf'\1"{MASK}"'),
    (rf"(?is)({_NAME}['\"]?\s*[=:]\s*){_SINGLE_QUOTED}", rf"\1'{MASK}'"),
    # JSON inside a JSON string.
    (rf'(?i)({_NAME}\\"\s*:\s*\\")(?:[^\\]|\\[^"])*', rf"\1{MASK}"),
    (r"(?i)\b(authorization\s*[=:]\s*(?:basic|bearer)\s+|bearer\s+)[\w.~+/=-]{8,}", rf"\1{MASK}"),
    (rf"(?i)({_NAME}[ \t]*=[ \t]*)(?:\{{[^}}]*\}}|[^&;\s'\"][^&;\s]*)", rf"\1{MASK}"),
    (r"(?i)((?:pass(?:word|wd|phrase)|pwd|secret):[ \t]+|--password[ \t]+)[^\s'\"]\S*", rf"\1{MASK}"),
    (r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|$)", MASK),
    *_IN_URL,
]
# Only what stands between quotes is touched, so that the query can still be checked.
_LITERAL = f"(?:{_SINGLE_QUOTED}|{_DOUBLE_QUOTED})"
_IN_SQL: _Rules = [
    (rf"(?is)((?:^|[\s(.,`])\w*{_NAME}`?\s*(?:==?|<>|!=)\s*){_LITERAL}", rf"\1'{MASK}'"),
    (rf"(?is)(\w*(?:en|de)crypt\w*`?\s*\((?:[^(),'\"]|\((?:[^()]|\([^()]*\))*\))+,\s*){_LITERAL}", rf"\1'{MASK}'"),
    (rf"(?i)(['\"][\w.-]*{_NAME}=)[\w!#%@~+/=.-]+(['\"&;])", rf"\1{MASK}\2"),
    *_IN_URL,
]


def redact(catalog: Catalog) -> Catalog:
    return replace(
        catalog,
        source=replace(catalog.source, name=redact_text(catalog.source.name)),
        databases=redact_table(catalog.databases),
        tables=redact_table(catalog.tables),
        partitions=redact_table(catalog.partitions),
        functions=redact_table(catalog.functions),
        gaps=tuple(replace(gap, reason=redact_text(gap.reason)) for gap in catalog.gaps),
        settings=redact_properties(catalog.settings),
    )


def redact_table(table: pa.Table) -> pa.Table:
    """Redact those columns of one of a catalog's tables that can hold a secret. Doing it twice changes nothing."""
    for position, field in enumerate(table.schema):
        if clean := _BY_COLUMN.get(field.name):
            chunks = [clean(chunk) for chunk in table[position].chunks]
            table = table.set_column(position, field, pa.chunked_array(chunks, field.type))
    return table


def redact_properties(properties: Mapping[str, str]) -> dict[str, str]:
    values = _values(pa.array(list(properties), pa.string()), pa.array(list(properties.values()), pa.string()))
    return dict(zip(properties, values.to_pylist(), strict=True))


def redact_text(text: str) -> str:
    return str(_apply(pa.array([text.encode(errors="replace").decode()]), _IN_TEXT)[0].as_py())


def redact_statements(texts: Sequence[str]) -> list[str]:
    """For showing: what comes back may no longer parse. Give many at once, since each call compiles the patterns."""
    return list(_apply(_apply(pa.array(texts, pa.string()), _IN_SQL), _IN_TEXT).to_pylist())


def _apply(texts: pa.Array, rules: _Rules) -> pa.Array:
    hit = pc.match_substring_regex(texts, "|".join(f"(?:{pattern})" for pattern, _ in rules)).fill_null(False)
    if not hit.true_count:
        return texts
    cleaned = texts.filter(hit)
    for pattern, replacement in rules:
        cleaned = pc.replace_substring_regex(cleaned, pattern, replacement)
    return pc.replace_with_mask(texts, hit, cleaned)


def _locations(locations: pa.Array) -> pa.Array:
    """Only a login is taken out: a directory called token=1 has to be found again."""
    # There are millions, and a look for one byte rules out nearly all.
    return _apply(locations, _IN_LOCATION) if b"@" in bytes(locations.buffers()[2] or b"") else locations


def _values(keys: pa.Array, values: pa.Array) -> pa.Array:
    secret = pc.and_(pc.match_substring_regex(keys, _SECRET_NAME), pc.not_equal(values, ""))
    return pc.if_else(secret, MASK, _apply(values, _IN_TEXT))


def _maps(maps: pa.Array) -> pa.Array:
    maps = pa.concat_arrays([maps])  # a slice would bring its neighbours' keys and items
    items = _values(maps.keys, maps.items)
    return pa.MapArray.from_arrays(maps.offsets, maps.keys, items, mask=maps.is_null()) if len(items) else maps


def _uri_lists(lists: pa.Array) -> pa.Array:
    lists = pa.concat_arrays([lists])
    uris = _apply(lists.values, _IN_URL)
    return pa.ListArray.from_arrays(lists.offsets, uris, mask=lists.is_null()) if len(uris) else lists


_BY_COLUMN: Mapping[str, Callable[[pa.Array], pa.Array]] = {
    "location": _locations,
    "managed_location": _locations,
    "properties": _maps,
    "serde_properties": _maps,
    "resources": _uri_lists,
    "view_text": lambda texts: _apply(texts, _IN_SQL),
    "view_expanded_text": lambda texts: _apply(texts, _IN_SQL),
    "error": lambda texts: _apply(texts, _IN_TEXT),
}
