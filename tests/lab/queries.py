"""Asks Hive and its database what the tables are and hold. It shares no code with the package that it judges."""

import re
from contextlib import closing, contextmanager

from pyhive import hive

from tests.lab import mariadb
from tests.lab.layout import HIVESERVER_PORT

hive.TYPES_CONVERTER.clear()  # Keep values as Hive prints them: year 0 is no Python date.


class Refused(Exception):
    """Hive refused a statement."""


@contextmanager
def session(*settings, user="hive"):
    """Yield a function that runs one statement and returns its rows."""
    with closing(hive.connect("localhost", HIVESERVER_PORT, username=user)) as connection:
        cursor = connection.cursor()

        def run(statement):
            try:
                cursor.execute(statement)
                return cursor.fetchall() if cursor.description else []
            except hive.OperationalError as error:
                raise Refused(" ".join(str(error.args[0].status.errorMessage).split())[:400]) from None

        for setting in settings:
            run(f"SET {setting}")
        yield run


def kinds():
    """The class of each `db.table`, by the metastore's database."""
    properties = ", ".join(
        f"LOWER(COALESCE((SELECT PARAM_VALUE FROM TABLE_PARAMS WHERE TBL_ID = t.TBL_ID AND PARAM_KEY = '{key}'), ''))"
        for key in ("transactional", "transactional_properties", "external.table.purge")
    )
    rows = mariadb.run(
        f"SELECT NAME, TBL_NAME, TBL_TYPE, {properties} FROM TBLS t JOIN DBS USING (DB_ID) ORDER BY 1, 2"
    )
    found = {}
    for row in rows.splitlines():
        database, table, table_type, transactional, transactional_properties, purge = row.split("\t")
        kind = table_type.lower().removesuffix("_table")
        if kind == "external" and purge == "true":
            kind = "external_purge"
        if transactional == "true":
            acid = "insert_only" if transactional_properties == "insert_only" else "crud"
            kind = acid if kind == "managed" else f"{kind}+{acid}"
        found[f"{database}.{table}"] = kind
    return found


def contents(*settings, only=None):
    """Each table's kind, with its sorted rows or the error that reading it gives."""
    tables = {}
    with session("mapreduce.input.fileinputformat.input.dir.recursive=true", *settings) as run:
        for name, kind in kinds().items():
            if only is not None and name not in only:
                continue
            try:
                rows = run("SELECT * FROM `{}`.`{}`".format(*name.split(".")))
                tables[name] = {"kind": kind, "rows": sorted("|".join(map(_text, row)) for row in rows)}
            except Refused as error:
                tables[name] = {"kind": kind, "error": str(error)}
    return tables


def _text(value):
    """Hive 2 prints `.0` after a whole second, and later versions do not."""
    return re.sub(r"(?<=\d\d:\d\d:\d\d)\.0$", "", str(value))
