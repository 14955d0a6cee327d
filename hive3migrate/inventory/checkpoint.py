"""The folder in which a live scan keeps its finished work, until the inventory is written."""

import hashlib
import json
import shutil
import time
from collections.abc import Iterator, Mapping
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
def checkpoint(out: Path, requests: Mapping[str, object]) -> Iterator[Checkpoint]:
    """Each request names a subfolder, and holds no secret. Work is taken up only for the same one, within a day."""
    folder = out.with_name(f"{out.name}.resume")
    keys = {name: hashlib.sha256(json.dumps(request).encode()).hexdigest() for name, request in requests.items()}
    try:
        saved = _opened(folder, keys)
    except OSError as error:
        raise UserError(f"Cannot write in {folder.parent}: {error.strerror or error}. Choose another --out.") from error
    try:
        yield saved
    except BaseException:
        if not _holds_work(folder):
            shutil.rmtree(folder, ignore_errors=True)
        raise
    shutil.rmtree(folder, ignore_errors=True)


def _opened(folder: Path, keys: Mapping[str, str]) -> Checkpoint:
    stamp, now = folder / _STAMP, time.time()
    if folder.exists() and not stamp.is_file() and (folder.is_file() or any(folder.iterdir())):
        raise UserError(f"{folder} is in the way of the scan's own folder. Move it, or choose another --out.")
    started, still_good = now, []
    with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
        earlier = json.loads(stamp.read_text())
        if 0 <= now - earlier["started"] < _OLDEST_SECONDS:
            started, still_good = earlier["started"], [name for name in keys if earlier["keys"][name] == keys[name]]
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for part in (folder / name for name in keys if name not in still_good):
        if part.exists():
            shutil.rmtree(part)
    resumed = _holds_work(folder)
    saved = Checkpoint(folder, started if resumed else now, resumed)
    stamp.write_text(json.dumps({"keys": keys, "started": saved.started}))
    return saved


def _holds_work(folder: Path) -> bool:
    return any(path.is_file() and path.name != _STAMP for path in folder.rglob("*"))
