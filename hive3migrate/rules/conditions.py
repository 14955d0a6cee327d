"""When a rule applies. A condition names facts and their values; a fact may be unknown, and then so may the answer."""

from collections.abc import Mapping, Sequence

Value = bool | str | None
Facts = Mapping[str, Value]
Clause = Mapping[str, bool | str | Sequence[str]]
When = Clause | Sequence[Clause]
"""Every fact of a clause must have the value, or one of the values, given. Of several clauses, one must hold."""


def clauses(when: When) -> Sequence[Clause]:
    return [when] if isinstance(when, Mapping) else when


def holds(when: When, facts: Facts) -> bool | None:
    """True or False where the known facts settle it, and None where it hangs on an unknown one."""
    answers = [_clause_holds(clause, facts) for clause in clauses(when)]
    return True if True in answers else None if None in answers else False


def _clause_holds(clause: Clause, facts: Facts) -> bool | None:
    answer: bool | None = True
    for name, wanted in clause.items():
        value = facts[name]
        if value is None:
            answer = None
        elif value not in ((wanted,) if isinstance(wanted, bool | str) else wanted):
            return False
    return answer
