"""Upgrading forkmux the way it was installed."""

import shlex
import sys
from pathlib import Path

from forkmux.core import App
from forkmux.model import ForkmuxError, NamedTuple
from forkmux.store import setup_record
from forkmux.system import installation, paths, programs
from forkmux.system.git import checkout


class Updated(NamedTuple):
    version: str
    setup_code: int | None  # None if forkmux has never been set up


def commands(app: App) -> list[list[str]]:
    origin = installation.origin()
    if origin is None:
        hint = "Upgrade it with whatever installed it, and then run `forkmux setup`."
        raise ForkmuxError("This forkmux does not say where it was installed from.", hint)
    pull = _pull(app, origin.folder) if origin.folder else []
    return [*pull, _reinstall(origin)]


def update(app: App) -> Updated:
    """Our own files are replaced on the way, so whatever follows runs in a new process."""
    was_set_up = setup_record.path().exists()
    for command in commands(app):
        app.notice(f"$ {shlex.join(command)}")
        if code := programs.interact(command, env=checkout.users_own(app.environ), cwd="/"):
            cause = f"That command exited with code {code}, so forkmux was not updated."
            raise ForkmuxError(cause, "Correct what it reports, and run `forkmux update` again.")
    new = str(installation.program("forkmux"))
    version = programs.run([new, "--version"]).text.split()[-1:]
    setup = programs.interact([new, "setup", "--yes"]) if was_set_up else None
    return Updated("".join(version), setup)


def _pull(app: App, folder: Path) -> list[list[str]]:
    if not folder.is_dir():
        cause = f"forkmux was installed from {paths.short(folder)}, which is gone."
        raise ForkmuxError(cause, "Clone it again, and run ./install.sh there.")
    git = checkout.at(folder, app.environ)
    if git and git.resolve("@{upstream}"):
        return [["git", "-C", str(folder), "pull", "--ff-only", "--no-rebase"]]
    app.notice(f"{paths.short(folder)} follows no remote branch, so it is installed as it is.")
    return []


def _reinstall(origin: installation.Origin) -> list[str]:
    # The version number need not have changed, so a plain upgrade could do nothing.
    source = ["--editable", origin.requirement] if origin.editable else [origin.requirement]
    match installation.manager():
        case "uv tool":
            return ["uv", "tool", "upgrade", "--reinstall", "forkmux"]
        case "pipx":
            return ["pipx", "install", "--force", *source]
        case "uv":
            again = "--reinstall-package=forkmux"
            return ["uv", "pip", "install", f"--python={sys.executable}", again, *source]
        case _:
            # pip builds a folder anew each time, and would reinstall every dependency if forced.
            force = [] if origin.folder else ["--force-reinstall"]
            return [sys.executable, "-m", "pip", "install", "--quiet", *force, *source]
