"""The apply command."""

from hive3migrate.common.errors import UserError


def apply() -> None:
    raise UserError("apply is not built yet.")
