"""Writes a made-up warehouse as a mysqldump, an oiv file and a listing."""

import random
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from bench.warehouse import ROOT, Table

_REAL_DUMP = Path(__file__).parents[1] / "tests" / "data" / "estate" / "metastore.mysql.sql"
_IO, _TEXT = "org.apache.hadoop.hive.ql.io", "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe"
_CLASSES = {
    "orc": (f"{_IO}.orc.OrcInputFormat", f"{_IO}.orc.OrcOutputFormat", f"{_IO}.orc.OrcSerde"),
    "parquet": tuple(
        f"{_IO}.parquet.{name}"
        for name in ("MapredParquetInputFormat", "MapredParquetOutputFormat", "serde.ParquetHiveSerDe")
    ),
    "text": ("org.apache.hadoop.mapred.TextInputFormat", f"{_IO}.HiveIgnoreKeyTextOutputFormat", _TEXT),
}
_Rows = tuple[str, Iterable[tuple[object, ...]]]


def _contents(tables: Sequence[Table], filesystem: str) -> dict[str, _Rows]:
    """For each table of the metastore, the columns that are filled, and their rows."""

    def storage() -> Iterator[tuple[Table, int, str]]:
        return ((table, sd, filesystem + path) for table in tables for sd, path, _ in table.directories())

    def partitions() -> Iterator[tuple[Table, int]]:
        return ((table, sd) for table in tables for sd in table.partitions)

    databases = sorted({table.database for table in tables})
    kinds = {True: "EXTERNAL_TABLE", False: "MANAGED_TABLE"}
    return {
        "VERSION": ("VER_ID SCHEMA_VERSION", [(1, "2.3.0")]),
        "DBS": (
            "DB_ID NAME DB_LOCATION_URI OWNER_NAME OWNER_TYPE",
            ((n, f"db{n}", f"{filesystem}{ROOT}/db{n}.db", "hive", "USER") for n in databases),
        ),
        "CDS": ("CD_ID", ((t.id,) for t in tables)),
        "TBLS": (
            "TBL_ID DB_ID SD_ID TBL_NAME OWNER TBL_TYPE",
            ((t.id, t.database, t.id, f"t{t.id}", t.owner, kinds[t.external]) for t in tables),
        ),
        "TABLE_PARAMS": ("TBL_ID PARAM_KEY PARAM_VALUE", ((t.id, *pair) for t in tables for pair in _properties(t))),
        "COLUMNS_V2": (
            "CD_ID COLUMN_NAME TYPE_NAME INTEGER_IDX",
            ((t.id, f"c{n}", "string", n) for t in tables for n in range(t.columns)),
        ),
        "PARTITION_KEYS": ("TBL_ID PKEY_NAME PKEY_TYPE", ((t.id, "dt", "string") for t in tables if t.partitions)),
        "SDS": (
            "SD_ID CD_ID SERDE_ID LOCATION NUM_BUCKETS INPUT_FORMAT OUTPUT_FORMAT",
            ((sd, t.id, sd, uri, -1, *_CLASSES[t.format][:2]) for t, sd, uri in storage()),
        ),
        "SERDES": ("SERDE_ID SLIB", ((sd, _CLASSES[t.format][2]) for t, sd, _ in storage())),
        "SERDE_PARAMS": (
            "SERDE_ID PARAM_KEY PARAM_VALUE",
            ((sd, "serialization.format", "1") for _, sd, _ in storage()),
        ),
        "PARTITIONS": ("PART_ID TBL_ID SD_ID PART_NAME", ((sd, t.id, sd, f"dt={sd}") for t, sd in partitions())),
        "PARTITION_KEY_VALS": ("PART_ID PART_KEY_VAL", ((sd, str(sd)) for _, sd in partitions())),
        "PARTITION_PARAMS": (
            "PART_ID PARAM_KEY PARAM_VALUE",
            ((sd, key, "8") for _, sd in partitions() for key in ("numFiles", "numRows", "totalSize")),
        ),
    }


def _properties(table: Table) -> Iterator[tuple[str, str]]:
    yield "transient_lastDdlTime", "1514764800"
    if table.external:
        yield "EXTERNAL", "TRUE"
    if table.comment_bytes:
        yield "comment", "words " * (table.comment_bytes // 6)


def statements(tables: Sequence[Table], filesystem: str) -> Iterator[tuple[str, str]]:
    """The reference estate's real CREATE TABLEs, and INSERTs that fill them; each with the name of its table."""
    contents = _contents(tables, filesystem)
    batch_size = 1 if any(table.comment_bytes for table in tables) else 5_000
    for create, name in re.findall(r"(CREATE TABLE `(\w+)` \(.*?\n\)[^;]*;)", _REAL_DUMP.read_text(), re.DOTALL):
        yield name, create
        filled, rows = contents.get(name, ("", ()))
        cells = (
            f"{{{filled.split().index(column)}!r}}" if column in filled.split() else _blank(kind, rest)
            for column, kind, rest in re.findall(r"^  `(\w+)` (\w+)(.*)", create, re.MULTILINE)
        )
        template = f"({','.join(cells)})"
        values = (template.format(*row) for row in rows)
        while batch := list(islice(values, batch_size)):
            yield name, f"INSERT INTO `{name}` VALUES {','.join(batch)};"


def _blank(kind: str, rest: str) -> str:
    return r"'\0'" if kind == "bit" else "0" if "NOT NULL" in rest else "NULL"


def write_dump(path: Path, tables: Sequence[Table]) -> None:
    with path.open("w") as file:
        file.write("-- MySQL dump 10.13\n")
        file.writelines(f"{statement}\n" for _, statement in statements(tables, "hdfs://prod"))
        file.write("-- Dump completed on 2019-01-01  0:00:00\n")


def file_name(number: int) -> str:
    copy, bucket = divmod(number, 1_000)
    return f"{bucket:06d}_0_copy_{copy}" if copy else f"{bucket:06d}_0"


def _paths(tables: Sequence[Table]) -> Iterator[tuple[str, str, bool]]:
    """Each path with its owner, and whether it is a directory."""
    made: set[str] = set()
    for table in tables:
        parts = table.path.split("/")
        for parent in ("/".join(parts[:end]) for end in range(2, len(parts))):
            if parent not in made:
                made.add(parent)
                yield parent, "hive", True
        for _, path, files in table.directories() if table.path not in made else ():
            yield path, table.owner, True
            yield from ((f"{path}/{file_name(number)}", table.owner, False) for number in range(files))
        made.add(table.path)


def write_image(path: Path, tables: Sequence[Table]) -> None:
    """An image is not in the order of the tree."""
    columns = "Path Replication ModificationTime AccessTime PreferredBlockSize BlocksCount FileSize NSQUOTA DSQUOTA"
    middle = {
        True: "0\t2018-01-01 00:00\t1970-01-01 00:00\t0\t0\t0\t-1\t-1\tdrwxr-xr-x",
        False: "3\t2018-01-01 00:00\t2018-01-01 00:00\t134217728\t1\t52428800\t0\t0\t-rw-r--r--",
    }
    with path.open("w") as file:
        file.write("\t".join([*columns.split(), "Permission", "UserName", "GroupName"]) + "\n")
        file.write(f"/\t{middle[True]}\thdfs\thadoop\n")
        paths = _paths(random.Random(0).sample(tables, len(tables)))
        file.writelines(f"{name}\t{middle[is_directory]}\t{owner}\thadoop\n" for name, owner, is_directory in paths)


def write_listing(path: Path, tables: Sequence[Table]) -> None:
    lines = {
        True: "drwxr-xr-x   - {1:<4} hadoop          0 2018-01-01 00:00 {0}\n",
        False: "-rw-r--r--   3 {1:<4} hadoop   52428800 2018-01-01 00:00 {0}\n",
    }
    with path.open("w") as file:
        paths = _paths(sorted(tables, key=lambda table: table.path.split("/")))
        file.writelines(lines[is_directory].format(name, owner) for name, owner, is_directory in paths)
        file.write(lines[True].format("/tmp", "hdfs"))
