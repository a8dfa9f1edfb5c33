"""Clean and smudge filters, such as git-crypt's. They may need a key or a program of their own."""

import os
import re
import shlex
from collections.abc import Iterable
from pathlib import Path

from forkmux.system.git import Git
from forkmux.system.git.checkout import listed

# It finds its store from any worktree, and keeps all of a file's content.
_LFS = "lfs"
# What git itself, and forkmux, keep in a git folder.
_GITS_OWN = re.compile(
    r"""(?x) [A-Z_]+ | \..* | .*\.(lock|pid|log) | (forkmux|fsmonitor|sharedindex|rebase-|config).*
    | branches | commondir | description | gitdir | hooks | index | info | locked | logs | lfs
    | lost-found | modules | objects | packed-refs | refs | reftable | remotes | rr-cache
    | sequencer | shallow | svn | worktrees"""
)


def settings(git: Git, *scope: str) -> dict[str, str]:
    """Each `filter.NAME.KEY` of the config, with its value."""
    found = git.ask("config", *scope, "-z", "--get-regexp", r"^filter\..*\.") or ""
    entries = (entry.partition("\n") for entry in found.split("\0")[:-1])
    return {key: value for key, _, value in entries}


def drivers(git: Git, *, with_lfs: bool = False) -> set[str]:
    names = {key.removeprefix("filter.").rpartition(".")[0] for key in settings(git)}
    return names if with_lfs else names - {_LFS}


def without(git: Git, names: Iterable[str]) -> Git:
    """The same checkout, with these filters switched off."""
    off = {"clean": "", "smudge": "", "process": "", "required": "false"}
    changed = {f"filter.{name}.{key}": value for name in names for key, value in off.items()}
    return git.with_config(changed)


def with_files_in(git: Git, folder: Path) -> Git:
    """The checkout with its files elsewhere, and its filters still run where their scripts are."""
    back = f'cd {shlex.quote(str(git.top))} && export GIT_WORK_TREE="$PWD" && '
    # Only a smudge command is searched for placeholders such as %f.
    prefixes = {"smudge": back.replace("%", "%%"), "process": back}
    commands = {
        key: prefixes[kind] + command
        for key, command in settings(git).items()
        if command and (kind := key.rpartition(".")[2]) in prefixes
    }
    return git.with_files_in(folder).with_config(commands)


def filtered(git: Git, paths: Iterable[str]) -> list[str]:
    """Those that go through a filter."""
    fields = git.run("check-attr", "-z", "--stdin", "filter", stdin=listed(paths)).split("\0")
    names = zip(fields[::3], fields[2::3], strict=False)
    return [path for path, name in names if name not in ("unspecified", "unset", _LFS)]


def share_stores(source: Git, target: Git) -> None:
    """git-crypt and its like keep their key in the git folder, and each checkout has its own."""
    for folder in dict.fromkeys([source.private, source.common]):
        for entry in folder.iterdir():
            link = target.private / entry.name
            if not _GITS_OWN.fullmatch(entry.name) and not os.path.lexists(link):
                link.symlink_to(entry.resolve())


def named_files(git: Git) -> list[str]:
    """The files of the checkout that the filters' commands name, such as a key or a script."""
    words = (word for value in settings(git).values() for word in re.split(r"[\s\"'=<;|]+", value))
    names = (os.path.normpath(word) for word in words if word and not word.startswith(("/", "..")))
    return [name for name in dict.fromkeys(names) if os.path.isfile(Path(git.top, name))]
