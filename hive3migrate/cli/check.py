"""The check command."""

from hive3migrate.common.errors import UserError


def check() -> None:
    raise UserError("check is not built yet.")
