"""The `includeIf` sections with which the first release gave each worktree its own ignore file.

Claude Code makes no worktree in a repository that has one, so they are taken out when met.
"""

from pathlib import Path

from forkmux.system.git import Git

_INCLUDED = "/forkmux.config"


def are_in(git: Git) -> bool:
    return _INCLUDED.encode() in (git.common / "config").read_bytes()


def ignore_files(git: Git) -> list[Path]:
    return sorted(git.common.glob("worktrees/*/forkmux.exclude"))


def remove(git: Git) -> None:
    query = "config", "--local", "-z", "--get-regexp", r"^includeif\.gitdir:\./worktrees/.*\.path$"
    for entry in (git.ask(*query) or "").split("\0"):
        key, _, value = entry.partition("\n")
        if value.endswith(_INCLUDED):
            section = key.removeprefix("includeif.").removesuffix(".path")
            git.change("config", "--local", "--remove-section", f"includeIf.{section}")
    for file in ignore_files(git):
        file.unlink()
