"""The plan command."""

from hive3migrate.common.errors import UserError


def plan() -> None:
    raise UserError("plan is not built yet.")
