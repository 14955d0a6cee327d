"""Record a warehouse in an inventory."""

from collections.abc import Sequence
from pathlib import Path

from hive3migrate.catalog import read_catalog
from hive3migrate.common.access import Access
from hive3migrate.common.errors import UserError
from hive3migrate.common.progress import Progress, silent
from hive3migrate.inventory.build import build
from hive3migrate.inventory.locations import locate
from hive3migrate.inventory.store import write_inventory
from hive3migrate.inventory.summary import ScanSummary, summarise
from hive3migrate.storage.saved import open_saved


def scan(
    metastore: str | Path | None = None,
    files: Sequence[str | Path] = (),
    *,
    out: str | Path = "inventory.zip",
    audit_logs: Sequence[str | Path] = (),
    databases: Sequence[str] = (),
    aliases: Sequence[str] = (),
    access: Access | None = None,
    progress: Progress = silent,
) -> ScanSummary:
    """Read the metastore and the files under its tables, and write the inventory to `out`. Nothing else is changed."""
    if metastore is None:
        raise UserError("Give --metastore.")
    catalog = read_catalog(str(metastore), access=access or Access(), databases=databases, progress=progress)
    locations = locate(catalog, aliases=aliases)
    sources = open_saved([Path(path) for path in files], locations.filesystems, progress)
    inventory = build(catalog, locations, sources, database_patterns=databases)
    if audit_logs:
        from hive3migrate.workload.audit import read_usage

        inventory = read_usage(audit_logs, inventory, progress)
    write_inventory(inventory, Path(out))
    return summarise(inventory)
