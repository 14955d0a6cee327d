"""The explain command."""

from hive3migrate.common.errors import UserError


def explain() -> None:
    raise UserError("explain is not built yet.")
