"""`init` and `trust`: writing a repository's .forkmux.toml, and agreeing to it."""

import glob
import json
import os
from pathlib import Path

from forkmux.core import App
from forkmux.core.project import trust
from forkmux.model import ForkmuxError, NamedTuple
from forkmux.store import project_file, repositories
from forkmux.store.project_file import ProjectFile, WorktreeConfig
from forkmux.system import files, paths
from forkmux.system.git import Git, checkout, worktrees
from forkmux.workflows.project import detection

# What each key is for, and an example for one that nothing was found for.
_KEYS = {
    "copy": ("Ignored files to copy into each worktree, as globs.", '[".env"]'),
    "link": ("Ignored files to share by a symlink.", '["data"]'),
    "setup": ("Runs in a new worktree, before its agent starts.", '"make setup"'),
    "teardown": ("Runs before a worktree is removed.", '"docker compose down"'),
    "check": ("For `forkmux check`, and for races.", '"make test"'),
    "dev": ("For `forkmux dev`.", '"make serve PORT=$FORKMUX_PORT"'),
}


class Proposal(NamedTuple):
    git: Git
    tools: list[str]
    text: str

    @property
    def path(self) -> Path:
        return self.git.top / project_file.NAME


class Standing(NamedTuple):
    git: Git
    file: ProjectFile
    is_trusted: bool


def propose(app: App) -> Proposal:
    git = _checkout(app)
    _require_absent(git)
    tools, config = detection.propose(git)
    return Proposal(git, tools, _as_toml(config))


def write(app: App, proposal: Proposal) -> Standing:
    """The user has read it and agreed, which is trust. An agent's agreeing is not."""
    _require_absent(proposal.git)
    files.remove_drafts(proposal.path.parent)
    files.write(proposal.path, proposal.text, 0o666)
    written = standing(app)
    if written.file.text != proposal.text or trust.is_agents_call(app):
        return written
    return grant(app, written)


def standing(app: App) -> Standing:
    git = _checkout(app)
    if (file := trust.read(git)) is None:
        cause = f"There is no {project_file.NAME} in {paths.short(git.top)}."
        raise ForkmuxError(cause, "`forkmux init` proposes one.")
    return Standing(git, file, trust.is_trusted(app, git, file))


def grant(app: App, shown: Standing) -> Standing:
    trust.grant(app, shown.git, shown.file)
    return shown._replace(is_trusted=True)


def revoke(app: App) -> Path:
    """Every version of it, even one that is now broken or gone. Returns its path."""
    git = _checkout(app)
    repositories.distrust(app.database, git.common)
    return git.top / project_file.NAME


def _checkout(app: App) -> Git:
    git = checkout.containing(app.call.cwd, app.environ)
    if git is None:
        cause = f"{paths.short(app.call.cwd)} is not in a git repository."
        raise ForkmuxError(cause, "Run this in your project.")
    return worktrees.users_checkout(git)


def _require_absent(git: Git) -> None:
    if os.path.lexists(path := git.top / project_file.NAME):
        hint = "Edit it and run `forkmux trust`, or delete it to get a new proposal."
        raise ForkmuxError(f"{paths.short(path)} exists already.", hint)


def _as_toml(config: WorktreeConfig) -> str:
    globs = tuple(name if "**" in name else glob.escape(name) for name in config.copy)
    lines = ["[worktree]"]
    for key, value in config._replace(copy=globs)._asdict().items():
        about, example = _KEYS[key]
        # JSON's strings and lists are TOML's too.
        setting = f"{key} = {json.dumps(value, ensure_ascii=False)}"
        lines += [f"# {about}", setting if value else f"# {key} = {example}"]
    return "\n".join(lines) + "\n"
