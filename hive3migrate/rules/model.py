"""A rule, as readers of a plan see it."""

from dataclasses import dataclass
from typing import Literal

Severity = Literal["blocker", "warning", "note"]


@dataclass(frozen=True, kw_only=True)
class Rule:
    id: str
    kind: str
    """matrix, guard, policy, finding or job."""
    title: str
    consequence: str
    """For a row of the matrix or a policy, why it is so."""
    remedy: str = ""
    """Names in braces stand for the user's own."""
    outcome: str | None = None
    severity: Severity | None = None
    topic: str | None = None
    """`shift` for values that will read differently."""
    conditions: tuple[str, ...] = ()
    """In words. One of them must hold."""
    basis: str
    """`run` on a real server, read from `source`, taken from a vendor's `manual`, or this tool's own `design`."""
    source: str
