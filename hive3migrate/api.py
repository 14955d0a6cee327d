"""Each command as a function. These names, and the fields of what they return, are all that is public."""

from hive3migrate.commands.apply import apply
from hive3migrate.commands.check import check
from hive3migrate.commands.demo import demo
from hive3migrate.commands.diff import diff
from hive3migrate.commands.explain import explain
from hive3migrate.commands.plan import plan
from hive3migrate.commands.scan import scan
from hive3migrate.commands.verify import verify
from hive3migrate.common.access import Access
from hive3migrate.common.errors import UserError

__all__ = ["Access", "UserError", "apply", "check", "demo", "diff", "explain", "plan", "scan", "verify"]
