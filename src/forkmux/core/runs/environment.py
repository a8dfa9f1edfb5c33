"""The environment for a program in a worktree, with nothing that leads to another checkout.

An active virtual environment would otherwise have a fork, or its check, run the parent's code.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from forkmux.agents.registry import adapted
from forkmux.agents.spec import matches
from forkmux.agents.wrapping import wrappers
from forkmux.core import App
from forkmux.core.runs import panes, ports, wrapped
from forkmux.model import Environ, NamedTuple, few
from forkmux.model.conversation import Conversation, Worktree
from forkmux.system import files, programs
from forkmux.system.git import Git, checkout, worktrees
from forkmux.system.processes import Process

# They belong to the account or the terminal, wherever their files happen to be.
_KEPT = ("HOME", "XDG_*", "TMUX*", "TMPDIR", "SSH_AUTH_SOCK", "FORKMUX_*")
_OF_THE_SHELL = ("PWD", "OLDPWD", "_")
_PYTHON_HOMES = ("VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONHOME")


class Redirected(NamedTuple):
    environ: dict[str, str]
    lacking: list[str]  # the variables that named something of which the worktree has no copy

    def notice(self) -> str | None:
        if not self.lacking:
            return None
        return (
            f"A path in {few(self.lacking)} leads into another checkout, and this worktree has no "
            "such file, so it runs without it. `setup` or `copy` in .forkmux.toml can supply one."
        )


def for_worktree(
    app: App, owner: Conversation, command: panes.PaneCommand, *, is_agent: bool
) -> tuple[panes.PaneCommand, list[str]]:
    """For a pane in the worktree of `owner`. With the variables that it lacks, for `report`."""
    assert owner.worktree is not None
    git = checkout.at(owner.worktree.path, app.environ)
    if git is None:
        return command._replace(env=checkout.users_own(command.env)), []
    own = for_fork(app, owner, git, command.env)
    if is_agent:  # nothing is to lead it back to the parent's files
        del own.environ["FORKMUX_ORIGIN"]
    program, *arguments = command.argv
    # The agent itself may be installed in the parent's checkout, and nowhere else.
    if not programs.which(program, own.environ):
        program = programs.which(program, command.env) or program
    return command._replace(argv=[program, *arguments], env=own.environ), own.lacking


def own_wrapper(
    app: App, worktree: Worktree, command: panes.PaneCommand, wrapper: wrapped.Wrapper
) -> tuple[panes.PaneCommand, wrapped.Wrapper | None]:
    """Use the worktree's copy of a wrapper, or none, if it would lead back to another checkout."""
    git = checkout.at(worktree.path, app.environ)
    if git is None:
        return command, wrapper
    checkouts, agent = _OtherCheckouts(git), wrapper.agent
    length = wrappers.program_length(command.argv)
    copy = checkouts.counterpart(wrapper.path)
    if copy and (own := wrapper.copy_at(str(copy))):
        return command, own
    named = [*wrapper.script.sourced, *filter(None, wrapper.script.variables.values())]
    if copy or any(checkouts.move(text, may_drop=False).text != text for text in named):
        reason = "belongs to another checkout"
    elif wrapper.may_choose_account:
        reason = "may choose another account in a worktree"
    else:
        return command, wrapper
    if not (behind := wrapper.agent_behind(app.environ)):
        return command, wrapper
    app.warn(wrapped.passed_over(wrapper, reason))
    program = behind.command[: wrappers.program_length(behind.command)]
    changed = {k: v for k, v in behind.environ.items() if v != agent.environ.get(k)}
    argv = [*program, *command.argv[length:]]
    return command._replace(argv=argv, env={**command.env, **changed}), None


def report(app: App, worktree: Worktree, lacking: list[str], started: Process | None) -> None:
    """`started` is the agent, if a wrapper may have set its variables again."""
    if started and (git := checkout.at(worktree.path, app.environ)):
        real = started.environ()
        own = redirected(git, real).environ
        paths = (name for name, value in checkout.users_own(real).items() if "/" in value)
        tied = sorted(n for n in paths if n not in _OF_THE_SHELL and own.get(n) != real[n])
        if tied:
            app.warn(
                f"The agent's wrapper points {few(tied)} into another checkout, so this "
                "fork may run the code that is there."
            )
        lacking = [name for name in lacking if name not in tied]
    if notice := Redirected({}, lacking).notice():
        app.notice(notice)


def for_fork(app: App, fork: Conversation, git: Git, environ: Environ) -> Redirected:
    """For whatever runs in its worktree: also with its own variables, and its own Python."""
    assert fork.worktree is not None
    own, lacking = redirected(git, environ)
    own |= {
        "FORKMUX_PORT": str(ports.of(app, fork)),
        # From its folder, so that a teardown finds what a set-up named, even after a rename.
        "FORKMUX_NAME": git.top.name.removesuffix(f"-{fork.worktree.first_owner[:6]}"),
        "FORKMUX_ID": fork.worktree.first_owner,
        "FORKMUX_ORIGIN": fork.worktree.origin,
    }
    venv = git.top / (fork.worktree.venv or "")
    if not fork.worktree.venv or not (venv / "pyvenv.cfg").exists():
        return Redirected(own, lacking)
    search = dict.fromkeys([str(venv / "bin"), *os.get_exec_path(own)])
    own |= {"VIRTUAL_ENV": str(venv), "PATH": os.pathsep.join(search)}
    own.pop("PYTHONHOME", None)
    return Redirected(own, [name for name in lacking if name not in ("PATH", "VIRTUAL_ENV")])


def redirected(git: Git, environ: Environ) -> Redirected:
    checkouts = _OtherCheckouts(git)
    kept = (*_KEPT, *(p for f in adapted() for p in (*f.account_variables, *f.key_variables)))
    result, lacking = {}, []
    for name, value in checkout.users_own(environ).items():
        if name in _OF_THE_SHELL:
            continue
        if matches(name, kept) or "/" not in value:
            result[name] = value
            continue
        entries = [value] if "://" in value else value.split(os.pathsep)
        may_drop = len(entries) > 1 or name.endswith("PATH") or name in _PYTHON_HOMES
        moved = [checkouts.move(entry, may_drop=may_drop) for entry in entries]
        if any(entry.is_lacking for entry in moved):
            lacking.append(name)
        if left := [entry.text for entry in moved if entry.text is not None]:
            result[name] = os.pathsep.join(left)
    if "VIRTUAL_ENV" not in result:
        result.pop("VIRTUAL_ENV_PROMPT", None)
    _put_own_code_first(checkouts, environ, result)
    return Redirected(result, sorted(lacking))


class _Moved(NamedTuple):
    text: str | None  # None if it is dropped
    is_lacking: bool = False


class _OtherCheckouts:
    def __init__(self, git: Git) -> None:
        self._own = git.top
        # In a repository of dotfiles, every path is inside the checkout, and none is the project's.
        home = Path.home().resolve()
        self._tops = [top for top in worktrees.all_tops(git) if not home.is_relative_to(top)]
        self._tops.sort(key=lambda top: -len(top.parts))  # one may be inside another
        spelled = "|".join(re.escape(str(top)) for top in self._tops)
        self._mention = re.compile(rf"(?<!:/)(?:(?<![\w.~-])|(?<=-[IL]))(?:{spelled})(?![\w.-])")

    def move(self, entry: str, *, may_drop: bool) -> _Moved:
        """A place to search that has no copy is dropped. Any other variable is kept, since without
        it a program would fall back on its default, such as the user's own cluster or account."""
        own = self.counterpart(entry) if entry.startswith("/") else None
        if own is None:
            return _Moved(self._mention.sub(lambda _: str(self._own), entry))
        if own.exists() or not os.path.exists(entry):
            return _Moved(str(own))
        return _Moved(None if may_drop else str(own), is_lacking=True)

    def counterpart(self, path: str) -> Path | None:
        """The same place in the worktree, for a path in another checkout, also by a symlink."""
        given = Path(os.path.normpath(path))
        for start in (given, *given.parents):
            real = Path(os.path.realpath(start))
            if top := next((top for top in self._tops if real.is_relative_to(top)), None):
                inside = real.relative_to(top) / given.relative_to(start)
                return None if top == self._own else self._own / inside
        return None


def _put_own_code_first(other: _OtherCheckouts, given: Environ, environ: dict[str, str]) -> None:
    """An editable install names the parent's source, also from an environment kept elsewhere."""
    homes = [environ.get(name) or given.get(name) for name in _PYTHON_HOMES]
    on_path = map(os.path.dirname, given.get("PATH", "").split(os.pathsep))
    homes += [top for top in on_path if top not in homes and os.path.exists(f"{top}/pyvenv.cfg")]
    sources = (source for home in homes if home for source in _editable_sources(Path(home)))
    own = [str(place) for source in sources if (place := other.counterpart(source))]
    if own:
        others = environ["PYTHONPATH"].split(os.pathsep) if environ.get("PYTHONPATH") else []
        environ["PYTHONPATH"] = os.pathsep.join(dict.fromkeys([*others, *own]))


def _editable_sources(home: Path) -> Iterator[str]:
    """The folders that a Python environment imports from, besides its own."""
    for file in home.glob("lib/python*/site-packages/*.pth"):
        lines = os.fsdecode(files.start(file, files.LARGEST_READ)).splitlines()
        yield from (line for line in lines if line.startswith("/"))
    for file in home.glob("lib/python*/site-packages/__editable__*finder.py"):  # from setuptools
        code = os.fsdecode(files.start(file, files.LARGEST_READ))
        mapping = re.search(r"(?m)^MAPPING\b.*", code)
        for name, place in re.findall(r"'([\w.]+)': '(/[^']+)'", mapping[0] if mapping else ""):
            yield place.removesuffix("/" + name.replace(".", "/"))
