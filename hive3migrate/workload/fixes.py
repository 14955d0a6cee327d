"""Makes the edits that findings carry, and leaves every other byte of a file alone."""

import re
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from hive3migrate.common.atomic import replacing
from hive3migrate.common.errors import UserError
from hive3migrate.workload.model import Edit, JobFinding
from hive3migrate.workload.quoting import without_secrets
from hive3migrate.workload.sources import read_bytes

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


@dataclass(frozen=True)
class FileFix:
    path: Path
    old: list[str]
    new: list[str]
    edits: int


def plan_fixes(findings: Iterable[JobFinding]) -> list[FileFix]:
    edits: dict[str, set[Edit]] = {}
    for finding in findings:
        if finding.edits:
            edits.setdefault(finding.path, set()).update(finding.edits)
    return [_edited(Path(path), sorted(each)) for path, each in edits.items()]


def _edited(path: Path, edits: list[Edit]) -> FileFix:
    old = _LINE.findall(read_bytes(path).decode(errors="surrogateescape"))
    parts: dict[int, list[str]] = {}
    done: dict[int, int] = {}
    for edit in edits:
        row = edit.line - 1
        if row >= len(old) or not old[row].startswith(edit.old, edit.column):
            raise UserError(f"{path} changed while it was being checked, so nothing was edited. Run the check again.")
        parts.setdefault(row, []).extend((old[row][done.get(row, 0) : edit.column], edit.new))
        done[row] = edit.column + len(edit.old)
    new = ["".join(parts[row]) + line[done[row] :] if row in parts else line for row, line in enumerate(old)]
    return FileFix(path, old, new, len(edits))


def write_fixes(fixes: list[FileFix]) -> None:
    """All the files or none. A link stays a link, and a script stays executable."""
    if not fixes:
        return
    paths = [fix.path.resolve() for fix in fixes]
    with replacing(paths) as drafts:
        for fix, path, draft in zip(fixes, paths, drafts, strict=True):
            draft.touch(mode=0o600)
            draft.write_bytes("".join(fix.new).encode(errors="surrogateescape"))
            before, after = path.stat(), draft.stat()
            if (before.st_uid, before.st_gid) != (after.st_uid, after.st_gid):
                shutil.chown(draft, before.st_uid, before.st_gid)
            shutil.copymode(path, draft)


def diff_lines(fixes: list[FileFix]) -> list[str]:
    """A unified diff for reading. It has no lines of context, and no secrets."""
    lines = []
    for fix in fixes:
        lines += [("--- ", str(fix.path)), ("+++ ", str(fix.path))]
        for number, (old, new) in enumerate(zip(fix.old, fix.new, strict=True), 1):
            if old != new:
                lines += [(f"@@ -{number} +{number} @@", ""), ("-", old.rstrip("\r\n")), ("+", new.rstrip("\r\n"))]
    texts = without_secrets([text for _, text in lines])
    return [mark + text for (mark, _), text in zip(lines, texts, strict=True)]
