"""The diff command."""

from hive3migrate.common.errors import UserError


def diff() -> None:
    raise UserError("diff is not built yet.")
