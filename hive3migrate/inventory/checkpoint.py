"""The folder in which a live scan keeps its finished work, until the inventory is written."""

import hashlib
import json
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from hive3migrate.common.errors import UserError

_OLDEST_SECONDS = 24 * 3600
_STAMP = "scan.json"


@dataclass(frozen=True)
class Checkpoint:
    folder: Path
    started: float
    """When the first of the runs began."""
    resumed: bool


@contextmanager
def checkpoint(out: Path, request: object) -> Iterator[Checkpoint]:
    """Work is taken up again only for the same `request`, which holds no secret, and only within a day."""
    folder = out.with_name(f"{out.name}.resume")
    key = hashlib.sha256(json.dumps(request).encode()).hexdigest()
    started = _earlier_start(folder, key)
    if started is None:
        _begin(folder, key)
    try:
        yield Checkpoint(folder, started or time.time(), resumed=started is not None)
    except BaseException:
        if not _holds_work(folder):
            shutil.rmtree(folder, ignore_errors=True)
        raise
    shutil.rmtree(folder, ignore_errors=True)


def _earlier_start(folder: Path, key: str) -> float | None:
    with suppress(OSError, ValueError, KeyError, TypeError):
        stamp = json.loads((folder / _STAMP).read_text())
        if stamp["key"] == key and 0 <= time.time() - stamp["started"] < _OLDEST_SECONDS and _holds_work(folder):
            return float(stamp["started"])
    return None


def _begin(folder: Path, key: str) -> None:
    try:
        if (folder / _STAMP).is_file():
            shutil.rmtree(folder)
        elif folder.exists() and (folder.is_file() or any(folder.iterdir())):
            raise UserError(f"{folder} is in the way of the scan's own folder. Move it, or choose another --out.")
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (folder / _STAMP).write_text(json.dumps({"key": key, "started": time.time()}))
    except OSError as error:
        raise UserError(f"Cannot write in {folder.parent}: {error.strerror or error}. Choose another --out.") from error


def _holds_work(folder: Path) -> bool:
    return any(path.is_file() and path.name != _STAMP for path in folder.rglob("*"))
