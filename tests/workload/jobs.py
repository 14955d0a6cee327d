"""Checks jobs that a test writes."""

from hive3migrate.rules.targets import load_target
from hive3migrate.workload.check import check_paths
from hive3migrate.workload.model import TableInfo

ORDERS = "/apps/hive/warehouse/shop.db/orders"
TABLES = {
    "shop.orders": TableInfo(name="shop.orders", today="managed", outcome="crud", location=f"hdfs://nn:8020{ORDERS}"),
    "shop.stage": TableInfo(name="shop.stage", today="managed", outcome="external_purge"),
}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def checked(folder, files, target="apache3.1", **options):
    write(folder, files)
    return check_paths([folder], load_target(target), TABLES, **options)


def found(result):
    return [(finding.line, finding.id) for finding in result.findings]
