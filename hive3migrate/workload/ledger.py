"""Turns sightings into findings, and counts what was read. A file that is run twice counts once."""

import re
from dataclasses import replace

from hive3migrate.catalog.redact import redact_location, redact_properties, redact_sql, redact_text
from hive3migrate.rules.targets import Target
from hive3migrate.workload.model import CheckResult, Edit, JobFinding, Unread
from hive3migrate.workload.rules import matches
from hive3migrate.workload.sightings import Place, Sighting
from hive3migrate.workload.sources import SourceFile

_SHOWN_CHARACTERS = 200
_SETTING = re.compile(r"((?i:set)\s+)?([\w.:-]+)\s*=(.*)", re.DOTALL)
# Redaction is slow to start, and nothing that it looks for can do without one of these.
_MAY_BE_SECRET = re.compile(r"pass|pwd|secret|token|credential|auth|bearer|crypt|info|key|sig|sas|@", re.IGNORECASE)


def without_secrets(text: str) -> str:
    text = text.encode(errors="replace").decode()
    if not _MAY_BE_SECRET.search(text):
        return text
    if found := _SETTING.fullmatch(text):
        return text[: found.start(3)] + redact_properties({found[2]: found[3]})[found[2]]
    return redact_text(redact_sql(text))


class Ledger:
    def __init__(self, target: Target, *, redacts: bool = True) -> None:
        self.statements: set[tuple[str, int]] = set()
        self.unresolved: dict[tuple[str, int], bool] = {}
        self._not_understood: dict[tuple[str, int], Unread] = {}
        self.skipped: dict[Unread, None] = {}
        self._target_facts = target.facts
        self._redacts = redacts
        self._findings: dict[tuple[str, int, str, str], JobFinding] = {}
        self._edits: dict[tuple[str, int, str, str], set[Edit]] = {}
        self._silenced: set[tuple[str, int, str]] = set()

    def judge(self, sighting: Sighting, place: Place, tables: tuple[str, ...] = ()) -> None:
        """`tables` are the statement's, for a sighting that names none."""
        place = sighting.place or place
        file, excerpt = place.file, place.excerpt
        words = sighting.words
        if "@" in words.get("path", ""):
            words = {**words, "path": redact_location(words["path"])}
        for match in matches(sighting.subject, {**self._target_facts, **sighting.facts}, words):
            start = excerpt.origin(0)
            key = (file.path, start, match.id, match.consequence)
            if _silenced(match.id, place):
                self._silenced.add(key[:3])
                continue
            if key not in self._findings:
                self._findings[key] = JobFinding(
                    id=match.id,
                    severity=match.severity,
                    path=file.path,
                    line=file.line_and_column(excerpt.origin(sighting.position))[0],
                    statement=self._shown(excerpt.text, sighting.position),
                    consequence=match.consequence.encode(errors="replace").decode(),
                    fix=match.fix.encode(errors="replace").decode(),
                    tables=tuple(
                        name.encode(errors="replace").decode() for name in sighting.tables or tables if "{" not in name
                    ),
                )
            self._edits.setdefault(key, set()).update(_edits(sighting, place))

    def note_not_understood(self, file: SourceFile, offset: int, reason: str) -> None:
        self.statements.add((file.path, offset))
        self._not_understood[file.path, offset] = Unread(file.path, file.line_and_column(offset)[0], reason)

    def findings(self) -> tuple[JobFinding, ...]:
        found = [replace(each, edits=tuple(sorted(self._edits[key]))) for key, each in self._findings.items()]
        return tuple(sorted(found, key=lambda each: (each.path, each.line, each.severity, each.id)))

    def result(self, files: int) -> CheckResult:
        return CheckResult(
            findings=self.findings(),
            files=files,
            statements=len(self.statements),
            not_understood=tuple(unread for _, unread in sorted(self._not_understood.items())),
            skipped=tuple(self.skipped),
            unresolved=sum(self.unresolved.values()),
            silenced=len(self._silenced),
        )

    def _shown(self, text: str, position: int) -> str:
        """The start of a statement, and the line of the finding if that comes later."""
        parts = [text[: 10 * _SHOWN_CHARACTERS]]
        if len(" ".join(text[: min(position, len(parts[0]))].split())) > _SHOWN_CHARACTERS - 30 or position > len(
            parts[0]
        ):
            line = text.rfind("\n", max(position - 100, 0), position) + 1
            parts.append(text[line or position : position + 10 * _SHOWN_CHARACTERS].partition("\n")[0])
        cleaned = [" ".join((without_secrets(part) if self._redacts else part).split()) for part in parts]
        width = _SHOWN_CHARACTERS // len(parts)
        if len(parts) == 2:
            cleaned[0] = cleaned[0][:width]
        shown = " ... ".join(cleaned)
        return shown if len(shown) <= _SHOWN_CHARACTERS else shown[:_SHOWN_CHARACTERS] + " ..."


def _silenced(rule: str, place: Place) -> bool:
    file, excerpt = place.file, place.excerpt
    start, end = excerpt.origin(0), excerpt.origin(len(excerpt.text) - 1)
    if place.command is not None and file.silences(rule, place.command, place.command):
        return True
    return file.silences(rule, start, max(start, end))


def _edits(sighting: Sighting, place: Place) -> list[Edit]:
    """None where the text comes from a variable, or the shell leaves no safe way to write it."""
    if not sighting.change:
        return []
    old, new = sighting.change
    position = sighting.position
    if old.startswith("`"):  # The shell may have escapes before the backticks, so only what is between them is edited.
        old, new, position = ".", "`.`", position + old.index(".")
    piece = place.excerpt.in_file(position, position + len(old))
    if not piece or ("`" in new and not piece.backtick):
        return []
    return [Edit(*place.file.line_and_column(piece.origin), old, new.replace("`", piece.backtick or ""))]
