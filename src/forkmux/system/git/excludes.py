"""Our rules in info/exclude. Each names one path exactly, under a comment with its label."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from forkmux.system import files
from forkmux.system.git import Git


def file_of(git: Git) -> Path:
    """All the checkouts of a repository share it."""
    return git.common / "info" / "exclude"


def named_in(file: Path, label: str) -> list[str]:
    patterns = re.findall(_rule(label), file.read_bytes()) if file.exists() else []
    return [os.fsdecode(re.sub(rb"\\(.)", rb"\1", pattern)) for pattern in patterns]


def replace(git: Git, label: str, names: Iterable[str]) -> None:
    """Leave these as the only rules with that label. Callers hold the repository's lock."""
    file = file_of(git)
    rules = b"".join(
        _head(label) + re.sub(rb"([][*?\\])", rb"\\\1", os.fsencode(name)) + b"\n"
        for name in dict.fromkeys(names)
    )
    old = file.read_bytes() if file.exists() else b""
    if (new := re.sub(_rule(label), b"", old) + rules) != old:
        files.write(file, new, 0o644)


def _head(label: str) -> bytes:
    return f"\n# {label}\n/".encode()


def _rule(label: str) -> bytes:
    return re.escape(_head(label)) + rb"(.*)\n"
