"""Our rules in info/exclude. Each names one path exactly, under a comment with its label."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from forkmux.system import files, paths
from forkmux.system.git import Git

_END_OF_ADOPTED = b"\n# The rules above come from another machine, and are overwritten.\n"


def file_of(git: Git) -> Path:
    """All the checkouts of a repository share it."""
    return git.common / "info" / "exclude"


def named_in(file: Path, label: str) -> list[str]:
    patterns = re.findall(_rule(label), file.read_bytes()) if file.exists() else []
    return [os.fsdecode(re.sub(rb"\\(.)", rb"\1", pattern)) for pattern in patterns]


def replace(git: Git, label: str, names: Iterable[str]) -> None:
    """Leave these as the only rules with that label. Callers hold the repository's lock."""
    remove_drafts(git)
    file = file_of(git)
    rules = b"".join(
        _head(label) + re.sub(rb"([][*?\\])", rb"\\\1", os.fsencode(name)) + b"\n"
        for name in dict.fromkeys(names)
    )
    old = file.read_bytes() if file.exists() else b""
    if (new := re.sub(_rule(label), b"", old) + rules) != old:
        files.write(file, new, 0o644)


def users_own(git: Git) -> str:
    """The rules that no file of the repository holds: the user's global ones, and info/exclude."""
    usual = paths.xdg("XDG_CONFIG_HOME", ".config") / "git/ignore"
    sources = Path(git.ask("config", "--path", "core.excludesFile") or usual), file_of(git)
    rules = b"\n".join(file.read_bytes() for file in sources if file.is_file())
    return os.fsdecode(re.sub(rb"(?m)^# .*forkmux.*\n/.*\n", b"", rules))


def adopt(git: Git, rules: str) -> None:
    """Another machine's, in place of those that it gave before. Callers hold the lock."""
    remove_drafts(git)
    file = file_of(git)
    kept = file.read_bytes().rpartition(_END_OF_ADOPTED)[2] if file.exists() else b""
    files.write(file, os.fsencode(rules) + _END_OF_ADOPTED + kept, 0o644)


def remove_drafts(git: Git) -> None:
    """What a command has left that was killed while it changed the rules."""
    files.remove_drafts(file_of(git).parent)


def _head(label: str) -> bytes:
    return f"\n# {label}\n/".encode()


def _rule(label: str) -> bytes:
    return re.escape(_head(label)) + rb"(.*)\n"
