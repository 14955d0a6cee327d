"""The verify command."""

from hive3migrate.common.errors import UserError


def verify() -> None:
    raise UserError("verify is not built yet.")
