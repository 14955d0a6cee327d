"""The scan command."""

from hive3migrate.common.errors import UserError


def scan() -> None:
    raise UserError("scan is not built yet.")
