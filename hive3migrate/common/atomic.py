"""Writing files so that a failure leaves the earlier ones as they were."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from hive3migrate.common.errors import UserError


@contextmanager
def replacing(paths: Sequence[Path]) -> Iterator[list[Path]]:
    """Yield a draft beside each path. They take the paths' places only if the block ends without an error."""
    for path in paths:
        if path.exists() and not path.is_file():
            raise UserError(f"Cannot write {path}: it is a directory or a device. Give the name of a file.")
    drafts = [path.with_name(f".{path.name}.{os.getpid()}.draft") for path in paths]
    try:
        for folder in {path.parent for path in paths}:
            folder.mkdir(parents=True, exist_ok=True)
        yield drafts
        for draft, path in zip(drafts, paths, strict=True):
            draft.replace(path)
    except OSError as error:
        raise UserError(
            f"Cannot write in {paths[0].parent}: {error.strerror or error}. Choose another place."
        ) from error
    finally:
        for draft in drafts:
            if draft.exists():
                draft.unlink()
