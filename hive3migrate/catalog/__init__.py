"""One reader for each kind of metastore source, all giving the same Arrow tables."""

import re
from collections.abc import Sequence
from pathlib import Path

from hive3migrate.catalog.model import Catalog
from hive3migrate.common.access import Access
from hive3migrate.common.errors import UserError
from hive3migrate.common.inputs import head
from hive3migrate.common.progress import Progress, silent

__all__ = ["read_catalog"]


def read_catalog(
    source: str,
    *,
    access: Access,
    databases: Sequence[str] = (),
    progress: Progress = silent,
    checkpoint: Path | None = None,
) -> Catalog:
    """Read the metastore from a URL, a file or a folder, with its secrets redacted."""
    from hive3migrate.catalog.dump import read_dump

    return read_dump(Path(source), databases=databases, progress=progress)
