"""What a scan saw, and what it did not."""

from dataclasses import dataclass
from typing import Literal

State = Literal["seen", "missing", "denied", "unseen"]
"""`missing` was looked for and is not there; `unseen` was not looked at."""


@dataclass(frozen=True)
class Gap:
    """Something that a source could not read."""

    subject: str
    state: State
    reason: str


@dataclass(frozen=True)
class Source:
    """Where facts came from. `name` is a file name or a URL, and never holds a password."""

    role: Literal["metastore", "files", "audit"]
    kind: str
    name: str
