"""Finding a checkout, and running git in it."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from forkmux.model import Environ, ForkmuxError, NamedTuple
from forkmux.system import programs, waiting
from forkmux.system.spawning import git as starting
from forkmux.system.spawning.git import OUR_EMAIL as OUR_EMAIL, users_own as users_own

_UNDER_WAY = {
    "rebase-merge": "rebase",
    "rebase-apply/applying": "am",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "BISECT_LOG": "bisect",
}


class Git(NamedTuple):
    """One checkout of a repository."""

    top: Path
    private: Path  # its own git folder, with its HEAD and index
    common: Path  # the repository's, with the objects and refs
    environ: Environ

    def attempt(
        self, *arguments: str, stdin: bytes = b"", shielded: bool = False
    ) -> programs.Result:
        argv, environ = starting.argv(arguments), {**self.environ, **starting.VARIABLES}
        return programs.run(argv, stdin=stdin, env=environ, cwd=self.top, shielded=shielded)

    def run(self, *arguments: str, stdin: bytes = b"", shielded: bool = False) -> str:
        result = self.attempt(*arguments, stdin=stdin, shielded=shielded)
        if result.code:
            raise failure(self.top, result)
        return os.fsdecode(result.output).removesuffix("\n")

    def change(self, *arguments: str, stdin: bytes = b"") -> None:
        """Run a short command that locks a ref, the index or the config.

        Were it killed along with us, its lock file would stop the user's own git.
        """
        self.run(*arguments, stdin=stdin, shielded=True)

    def fields(self, *arguments: str) -> list[str]:
        """The output of a command that was given `-z`."""
        return self.run(*arguments).split("\0")[:-1]

    def lines(self, *arguments: str) -> list[str]:
        return [line for line in self.run(*arguments).split("\n") if line]

    def ask(self, *arguments: str, stdin: bytes = b"") -> str | None:
        """The output of a command whose exit code 1 means no."""
        result = self.attempt(*arguments, stdin=stdin)
        if result.code not in (0, 1):
            raise failure(self.top, result)
        return None if result.code else os.fsdecode(result.output).removesuffix("\n")

    def with_variables(self, **variables: str | Path) -> "Git":
        return self._replace(environ={**self.environ, **{k: str(v) for k, v in variables.items()}})

    def with_config(self, config: Mapping[str, str]) -> "Git":
        """As variables, since `-c` cannot take a name with an equals sign."""
        variables = {"GIT_CONFIG_COUNT": str(len(config))}
        for number, (key, value) in enumerate(config.items()):
            variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        return self.with_variables(**variables)

    def with_files_in(self, folder: Path) -> "Git":
        return self.with_variables(GIT_DIR=self.private, GIT_WORK_TREE=folder)._replace(top=folder)

    def without_files(self) -> "Git":
        """The repository's refs and objects, whichever of its checkouts go on existing."""
        whole = self._replace(top=self.common, private=self.common)
        return whole.with_variables(GIT_DIR=self.common)

    def resolve(self, revision: str) -> str | None:
        return self.ask("rev-parse", "--quiet", "--verify", revision)

    def tree(self, commit: str) -> str:
        return self.run("rev-parse", f"{commit}^{{tree}}")

    def branch(self) -> str | None:
        ref = self.ask("symbolic-ref", "--quiet", "HEAD")
        return ref and ref.removeprefix("refs/heads/")

    def set_ref(self, ref: str, commit: str | None) -> None:
        if commit:
            self.change("update-ref", ref, commit)
        else:
            self.change("update-ref", "-d", ref)

    def commit(self, tree: str, parents: Iterable[str | None], message: str) -> str:
        flags = (word for parent in dict.fromkeys(parents) if parent for word in ("-p", parent))
        return self.run("commit-tree", "--no-gpg-sign", "-m", message, *flags, tree)

    def contains(self, descendant: str, ancestor: str) -> bool:
        return self.ask("merge-base", "--is-ancestor", ancestor, descendant) is not None

    def merge_bases(self, one: str, *others: str) -> list[str]:
        """What `one` has in common with a merge of the others."""
        return (self.ask("merge-base", "--all", one, *others) or "").split()

    def users_last(self, commit: str) -> str | None:
        """The commit that one of ours was made on, with any of ours between them left out."""
        log = self.run("log", "--first-parent", "-n50", "--format=%H %ae", commit, "--")
        made = (line.partition(" ") for line in log.split("\n"))
        return next((id_ for id_, _, author in made if author != OUR_EMAIL), None)

    def under_way(self) -> str | None:
        """The git command that has stopped half way here, if any."""
        return next((c for name, c in _UNDER_WAY.items() if (self.private / name).exists()), None)

    def unmerged(self) -> list[str]:
        entries = self.fields("ls-files", "-z", "--unmerged")
        return list(dict.fromkeys(entry.partition("\t")[2] for entry in entries))

    def checkouts(self) -> dict[Path, str | None]:
        """The repository's checkouts with their branches, the main one first."""
        found: dict[Path, str | None] = {}
        command = "worktree", "list", "--porcelain"
        # It fails, with no output, while another git is half-way through adding a worktree.
        listing = waiting.until(lambda: self.attempt(*command).output, timeout=2)
        for line in (os.fsdecode(listing) if listing else self.run(*command)).split("\n"):
            if line.startswith("worktree "):
                found[path := Path(line.removeprefix("worktree "))] = None
            elif line.startswith("branch "):
                found[path] = line.removeprefix("branch refs/heads/")
        return found


def containing(folder: str | Path, environ: Environ) -> Git | None:
    """The checkout that a folder is in. None if it is in no repository, or in a bare one."""
    environ = users_own(environ)
    argv = "git rev-parse --path-format=absolute --show-toplevel --git-dir --git-common-dir"
    result = programs.run(argv.split(), env={**environ, "LC_ALL": "C"}, cwd=folder)
    if b"not a git repository (or any" in result.errors or b"in a work tree" in result.errors:
        return None
    if result.code:
        raise failure(folder, result)
    lines = os.fsdecode(result.output).removesuffix("\n").split("\n")
    if lines[0].startswith("--"):  # an old rev-parse echoes a flag that it does not know
        raise ForkmuxError("Worktree forks need git 2.34 or later.", "Upgrade git.")
    if len(lines) != 3:
        raise ForkmuxError(f"The path {str(folder)!r} holds a newline.", "Rename the folder.")
    top, private, common = map(Path, lines)
    return Git(top, private, common, environ)


def repository_of(folder: str | Path, environ: Environ) -> Path | None:
    """The git folder that all checkouts of the repository around a folder share."""
    if not os.path.isdir(folder) or not programs.which("git", environ):
        return None
    argv = ["git", "rev-parse", "--path-format=absolute", "--git-common-dir"]
    result = programs.run(argv, env=users_own(environ), cwd=folder)
    return None if result.code else Path(os.fsdecode(result.output).removesuffix("\n"))


def at(top: str | Path, environ: Environ) -> Git | None:
    """The working checkout whose top is exactly this folder, never one further out."""
    return containing(top, environ) if (git_folder(top) / "HEAD").exists() else None


def git_folder(top: str | Path) -> Path:
    """What a checkout's `.git` is, or names."""
    link = Path(top, ".git")
    if not link.is_file():
        return link
    return Path(top, os.fsdecode(link.read_bytes()).removeprefix("gitdir: ").rstrip("\r\n"))


def bare(common: str | Path, environ: Environ) -> Git | None:
    """The repository with this git folder, if it is still there."""
    folder = Path(common)
    git = Git(folder, folder, folder, users_own(environ)).without_files()
    return git if (folder / "HEAD").exists() else None


def listed(paths: Iterable[str]) -> bytes:
    """Input for a command that was given `-z --stdin`."""
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


def failure(folder: str | Path, result: programs.Result) -> ForkmuxError:
    if re.search("No space left on device|Out of diskspace|quota exceeded", result.complaint):
        cause = f"The disk is full, so git failed in {folder}."
        return ForkmuxError(cause, "Free some space and try again.")
    cause = f"git failed in {folder}."
    return ForkmuxError(cause, "Fix what it names, and try again.", detail=result.complaint)
