"""Keeping a caller from writing another agent's hooks, and then starting that agent.

An agent runs what its config in a project names, outside any sandbox and without asking.
"""

import os
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from forkmux.agents import Agent, catalog
from forkmux.model import NeedsUser, few
from forkmux.system import files, processes
from forkmux.system.git import Git, checkout, diffs, worktrees
from forkmux.workflows.tool_calls.caller import Caller


def require_users_own(caller: Caller, agent: Agent, folder: str) -> None:
    """Each such file must be committed, or be older than every agent that runs in the project."""
    here = Path(folder).resolve()
    git = checkout.containing(here, caller.app.environ) if here.is_dir() else None
    top = git.top if git else here
    users = worktrees.users_checkout(git) if git else None
    guarded = caller.state.agent.spec.project_files.guarded if caller.state else ()
    since = _first_start(caller)
    changed = []
    for path in _config_files(agent, here, top):
        name = str(path.relative_to(top))
        if any(fnmatchcase(f"/{name}", f"*/{glob}") for glob in guarded):
            continue
        if not (_is_older(path, since) or (users and _is_in(users, name, path, since))):
            changed.append(name)
    if changed:
        raise NeedsUser(
            f"{agent.spec.title} would load {few(changed)}, which an agent may have written.",
            "Have the user read and commit that, or start this agent themselves.",
        )


def _config_files(agent: Agent, folder: Path, top: Path) -> Iterator[Path]:
    own = agent.spec.project_files
    # Instructions such as AGENTS.md are only words for the model.
    globs = [g for g in (*own.settings, *own.others) if "/" in g or not g.endswith(".md")]
    if (script := catalog.wrapper_path(agent)) and Path(script).is_relative_to(top):
        yield Path(script)
    places = [above for above in (folder, *folder.parents) if above.is_relative_to(top)]
    for found in (path for place in places for glob in globs for path in place.glob(glob)):
        for path in (found, *found.rglob("*")):
            is_content = path.is_symlink() or not path.is_dir()
            if is_content and "__pycache__" not in path.parts:
                yield path


def _first_start(caller: Caller) -> float:
    states = (s for s in caller.snapshot.open() if caller.project.has(s.conversation))
    agents = [state.instance.process for state in states if state.instance]
    return min(process.started for process in (*agents, processes.myself()))


def _is_older(path: Path, moment: float) -> bool:
    """By the time of the last change, which unlike that of the last write cannot be set."""
    times = [path.lstat().st_ctime, *([path.stat().st_ctime] if path.exists() else [])]
    return max(times) < moment


def _is_in(users: Git, name: str, path: Path, since: float) -> bool:
    """Whether the user's checkout has the same, committed or from before. A worktree has copies."""
    content, original = _content(path), users.top / name
    if content is None:
        return False
    if content == diffs.content(users, f"HEAD:{name}"):
        return True
    return content == _content(original) and _is_older(original, since)


def _content(path: Path) -> str | None:
    """As git stores it, which for a link is where it leads."""
    if path.is_symlink():
        return os.readlink(path)
    return os.fsdecode(files.read(path)) if path.is_file() else None
