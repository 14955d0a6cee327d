"""The inventory as one file: a zip of Parquet tables and a manifest."""

import json
import zipfile
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from hive3migrate.catalog import model as catalog
from hive3migrate.common.atomic import replacing
from hive3migrate.common.coverage import Gap, Source
from hive3migrate.common.errors import UserError
from hive3migrate.inventory import model

_MANIFEST = "manifest.json"
_KIND = "hive3migrate inventory"
_MANIFEST_BYTES = 1 << 30
_SCHEMAS = {
    "databases": catalog.DATABASES.append(pa.field("location_id", pa.int32())),
    "tables": model.TABLES,
    "partitions": model.PARTITIONS,
    "locations": model.LOCATIONS,
    "entries": model.ENTRIES,
    "indexes": catalog.INDEXES,
    "functions": catalog.FUNCTIONS,
    "transactions": catalog.TRANSACTIONS,
    "compactions": catalog.COMPACTIONS,
    "usage": model.USAGE,
}


def write_inventory(inventory: model.Inventory, path: Path) -> None:
    with replacing([path]) as (draft,), zipfile.ZipFile(draft, "w") as archive:
        manifest = json.dumps({"kind": _KIND, **asdict(inventory.manifest)}, indent=1)
        archive.writestr(zipfile.ZipInfo(_MANIFEST), manifest, zipfile.ZIP_DEFLATED)
        for name in _SCHEMAS:
            content = pa.BufferOutputStream()
            pq.write_table(getattr(inventory, name), content, compression="zstd", write_statistics=False)
            archive.writestr(zipfile.ZipInfo(f"{name}.parquet"), memoryview(content.getvalue()))


def read_inventory(path: Path) -> model.Inventory:
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = _manifest(path, archive)
            tables = {name: _table(archive.read(f"{name}.parquet"), schema) for name, schema in _SCHEMAS.items()}
    except FileNotFoundError as error:
        raise UserError(f"{path} does not exist. Make an inventory with `hive3migrate scan`.") from error
    except (PermissionError, IsADirectoryError, NotADirectoryError) as error:
        raise UserError(
            f"Cannot read {path}: {error.strerror}. Give the file that `hive3migrate scan` wrote."
        ) from error
    except (zipfile.BadZipFile, zlib.error, pa.ArrowException, OSError, EOFError, RuntimeError) as error:
        raise _damaged(path) from error
    except (KeyError, TypeError, ValueError) as error:  # a part or a field is not as the format has it
        raise _damaged(path) from error
    return model.Inventory(manifest=manifest, **tables)


def _damaged(path: Path) -> UserError:
    with path.open("rb") as file:
        if file.read(2) != b"PK":
            return _foreign(path)
    return UserError(f"{path} is a cut-off or damaged inventory. Copy it again, or run `hive3migrate scan` again.")


def _foreign(path: Path) -> UserError:
    return UserError(f"{path} is not an inventory. Make one with `hive3migrate scan`, and give the zip that it writes.")


def _manifest(path: Path, archive: zipfile.ZipFile) -> model.Manifest:
    if _MANIFEST not in archive.namelist() or archive.getinfo(_MANIFEST).file_size > _MANIFEST_BYTES:
        raise _foreign(path)
    stored: dict[str, Any] = json.loads(archive.read(_MANIFEST))
    if not isinstance(stored, dict) or stored.get("kind") != _KIND:
        raise _foreign(path)
    if stored["format"] > model.FORMAT:
        raise UserError(
            f"{path} has inventory format {stored['format']}, and this version reads up to {model.FORMAT}. "
            "Upgrade hive3migrate, or scan again with this version."
        )
    return model.Manifest(
        format=stored["format"],
        tool_version=stored["tool_version"],
        scanned_at=stored["scanned_at"],
        hive_version=stored["hive_version"],
        sources=tuple(Source(**source) for source in stored["sources"]),
        coverage=dict(stored["coverage"]),
        gaps=tuple(Gap(**gap) for gap in stored["gaps"]),
        settings=dict(stored["settings"]),
        database_patterns=tuple(stored["database_patterns"]),
        audit_days=tuple(stored["audit_days"]),
    )


def _table(content: bytes, schema: pa.Schema) -> pa.Table:
    stored = pq.ParquetFile(pa.BufferReader(content)).read()
    return stored.select(schema.names).cast(schema).unify_dictionaries()
