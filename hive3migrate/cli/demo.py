"""The demo command."""

from hive3migrate.common.errors import UserError


def demo() -> None:
    raise UserError("demo is not built yet.")
