"""git as the user would run it: with their name, signing, hooks, editor and credentials."""

from collections.abc import Callable
from pathlib import Path

from forkmux.model import ForkmuxError
from forkmux.model.text import listing
from forkmux.system import editor, programs
from forkmux.system.git import Git

Show = Callable[[str], None]


def attempt(git: Git, *arguments: str) -> programs.Result:
    return programs.run(["git", *arguments], env=git.environ, cwd=git.top)


def shown(git: Git, show: Show, *arguments: str) -> tuple[int, list[str]]:
    """For a command that runs hooks or reaches a remote. Returns its exit code and its lines."""
    lines: list[str] = []

    def keep(line: str) -> None:
        lines.append(line)
        show(line)

    return programs.stream(["git", *arguments], keep, env=git.environ, cwd=git.top), lines


def require_identity(git: Git) -> None:
    result = attempt(git, "var", "GIT_COMMITTER_IDENT")
    if result.code:
        cause = "git does not know your name and email, so it cannot commit as you."
        hint = "Set `user.name` and `user.email` with `git config --global`."
        raise ForkmuxError(cause, hint, detail=listing(result.complaint.splitlines()[-1:]))


def hooks_folder(git: Git) -> Path:
    found = attempt(git, "rev-parse", "--path-format=absolute", "--git-path", "hooks")
    return Path(found.text.removesuffix("\n"))


def edit(git: Git, file: Path) -> None:
    command = attempt(git, "var", "GIT_EDITOR").text.strip() or "vi"
    if code := editor.run(command, [str(file)], git.environ):
        cause = f"The editor, {command}, exited with {code}, so nothing was landed."
        raise ForkmuxError(cause, "Try again, or give the message with -m.")
