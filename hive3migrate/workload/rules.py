"""The rules for jobs, from mappings/workload/rules.toml."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

from hive3migrate.rules import data
from hive3migrate.rules.conditions import Clause, Facts, clauses, holds
from hive3migrate.rules.model import Rule
from hive3migrate.workload.model import Severity


class Match(NamedTuple):
    id: str
    severity: Severity
    consequence: str
    fix: str


@cache
def job_rules() -> tuple[Rule, ...]:
    return tuple(
        Rule(
            id=row["id"],
            kind="job",
            title=row["title"],
            severity=row["severity"],
            topic=row.get("topic"),
            consequence=row["consequence"],
            remedy=row["fix"].replace("{nearest}", ""),
            conditions=tuple(_in_words(clause) for clause in clauses(row["when"]) if clause),
            basis="run" if row["basis"] == "run" else "source",
            source=row["source"],
        )
        for row in data.read("workload/rules.toml")["rule"]
    )


def matches(subject: str, facts: Facts, words: Mapping[str, str]) -> Iterator[Match]:
    """The rules that hold for one thing seen in a job, in the user's own names."""
    for row in _rows_on(subject):
        if holds(row["when"], facts):
            texts = row | next((other for other in row.get("instead", ()) if holds(other["when"], facts)), {})
            yield Match(row["id"], row["severity"], *(texts[part].format_map(words) for part in ("consequence", "fix")))


@cache
def _rows_on(subject: str) -> list[dict[str, Any]]:
    return [row for row in data.read("workload/rules.toml")["rule"] if row["on"] == subject]


def _in_words(clause: Clause) -> str:
    meanings = data.read("workload/facts.toml")
    parts = []
    for fact, wanted in clause.items():
        meaning = f"the target's {fact.removeprefix('target_')}" if fact.startswith("target_") else meanings[fact]
        if isinstance(wanted, bool):
            parts.append(f"{meaning}: {'yes' if wanted else 'no'}")
        else:
            parts.append(f"{meaning}: {wanted if isinstance(wanted, str) else ' or '.join(wanted)}")
    return "; ".join(parts)
