"""Audit logs in the forms that the lab does not write. test_on_hive.py has a real NameNode's."""

import gzip
import json

import pytest

from hive3migrate.commands.scan import scan
from hive3migrate.common.errors import UserError
from hive3migrate.inventory.store import read_inventory
from hive3migrate.workload.audit import MAX_LINE, read_usage
from tests.support import ESTATE

ORC = "/apps/hive/warehouse/matrix.db/orc_hive"


@pytest.fixture(scope="module")
def inventory(tmp_path_factory):
    out = tmp_path_factory.mktemp("audit") / "inventory.zip"
    scan(metastore=ESTATE / "metastore.mysql.sql", files=[ESTATE / "hdfs-ls.txt"], out=out)
    return read_inventory(out)


def namenode(time="2024-03-05 01:02:03,456", **fields):
    usual = {"allowed": "true", "ugi": "etl (auth:SIMPLE)", "ip": "/192.0.2.7", "cmd": "open", "src": f"{ORC}/f"}
    fields = usual | {"dst": "null", "perm": "null", "proto": "rpc"} | fields
    return f"{time} INFO FSNamesystem.audit: " + "\t".join(f"{key}={value}" for key, value in fields.items()) + "\n"


def ranger(**fields):
    usual = {"repoType": 1, "reqUser": "impala", "evtTime": "2024-03-06 01:02:03.456", "access": "READ", "result": 1}
    return json.dumps(usual | {"resource": f"{ORC}/f"} | fields) + "\n"


def usage(inventory, tmp_path, content):
    (tmp_path / "log").write_bytes(content if isinstance(content, bytes) else content.encode())
    read = read_usage([tmp_path / "log"], inventory)
    names = dict(zip(inventory.tables["id"].to_pylist(), inventory.tables["name"].to_pylist(), strict=True))
    return [(names[row.pop("table_id")], *row.values()) for row in read.usage.to_pylist()], read.manifest.audit_days


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (namenode(), "orc_hive etl unknown unknown read"),
        (namenode(callerContext="mr_attempt_1"), "orc_hive etl mapreduce unknown read"),
        (namenode(callerContext="SPARK_TASK_application_1_2", cmd="create"), "orc_hive etl spark outside write"),
        (namenode(ugi="etl (auth:PROXY) via hive/n1@EXAMPLE.COM (auth:KERBEROS)"), "orc_hive etl hive hive read"),
        (namenode(ugi="impala/n1@EXAMPLE.COM (auth:KERBEROS)"), "orc_hive impala impala outside read"),
        (namenode(cmd="rename (options=[NONE])", src="/tmp/a", dst=f"{ORC}/a=b"), "orc_hive etl unknown unknown write"),
        (namenode(src=f"{ORC}/caf\\u00E9._COPYING_", cmd="create"), "orc_hive etl hdfs shell outside write"),
        (namenode(src=f"{ORC}_2/f"), ""),
        (namenode(cmd="listStatus"), ""),
        (namenode(allowed="false"), ""),
        (ranger(), "orc_hive impala impala outside read"),
        ("2024-03-06 xaaudit - " + ranger(reqUser="hive", access="WRITE"), "orc_hive hive hive hive write"),
        (ranger(result=0), ""),
        (ranger(access="READ_EXECUTE"), ""),
    ],
    ids=range(14),
)
def test_who_did_what(line, expected, inventory, tmp_path):
    rows, _ = usage(inventory, tmp_path, line)
    assert " ".join(word for row in rows for word in row[:5]) == expected


@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: gzip.compress(text.encode()),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace("\t", "    ").encode(),
    ],
)
def test_events_are_counted_with_their_last_time_and_days(save, inventory, tmp_path):
    impala = "impala (auth:SIMPLE)"
    lines = [namenode("24/03/08 09:00:00", ugi=impala), "\n", "a stack trace\n", namenode(ugi=impala)]
    lines += [ranger(event_count=5), ranger()[:-20]]
    assert usage(inventory, tmp_path, save("".join(lines))) == (
        [("orc_hive", "impala", "impala", "outside", "read", 7, "2024-03-08 09:00:00")],
        ("2024-03-05", "2024-03-06", "2024-03-08"),
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (ranger(repoType=3), "no HDFS audit event"),
        ("ugi=etl\tip=192.0.2.7\tcmd=get_table : db=a tbl=b\t\n", "no HDFS audit event"),
        (gzip.compress(namenode().encode() * 100)[:-20], "cut-off"),
        (b"x" * MAX_LINE, "4,000,000 characters"),
    ],
    ids=range(4),
)
def test_another_kind_of_file_is_refused(content, cause, inventory, tmp_path):
    with pytest.raises(UserError, match=cause):
        usage(inventory, tmp_path, content)
