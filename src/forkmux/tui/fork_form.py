"""The fields of the forms that start an agent, and starting it from what was typed in them."""

import os
import re
from collections.abc import Callable, Sequence
from enum import StrEnum

from forkmux.core import App
from forkmux.core.conversations import ConversationState
from forkmux.model import NamedTuple, NotFound, UsageError, lanes, races
from forkmux.model.conversation import Context, Conversation, Permission
from forkmux.present.listing import short_path
from forkmux.tui.forms import Field, Form, Values
from forkmux.workflows.fork import new
from forkmux.workflows.fork.fork import fork
from forkmux.workflows.fork.request import BRANCH, CHILD, FORK, ForkRequest
from forkmux.workflows.race import race

_AUTO, _OWN_FILES, _GO = "auto", "own worktree", "go there"
HERE = "this machine"  # no host has a space in its name
_THEN, _NOW = "as they were then", "as they are now"
MODES = {mode.word: mode for mode in Permission}


class Verb(StrEnum):
    FORK = "fork"
    CHILD = "child"
    BRANCH = "branch"
    RACE = "race"
    NEW = "new"


_LABELS = {
    Verb.FORK: "Prompt Agent Host Context Files Lane Name Model Mode Base Race Then",
    Verb.CHILD: "Prompt Agent Context Name Model Mode Then",
    Verb.BRANCH: "Prompt Excerpt Agent Context Name Model Mode Then",
    Verb.RACE: "Prompt Race Host Check Context Lane Name Mode",
    Verb.NEW: "Prompt Folder Agent Host Files Lane Name Model Mode Base Race Then",
}
_TITLES = {
    Verb.FORK: "Fork {}",
    Verb.CHILD: "A child of {}, in a pane that ends with it",
    Verb.BRANCH: "A side quest from {}, in a window of its own",
    Verb.RACE: "A race from {}",
    Verb.NEW: "A new agent",
}
_PRESETS = {Verb.CHILD: CHILD, Verb.BRANCH: BRANCH._replace(focus=False)}


class AtTurn(NamedTuple):
    """A fork is to keep only so many turns."""

    number: int
    has_files: bool


class Opened(NamedTuple):
    first: Conversation  # the fork, or the first entrant
    news: str
    remarks: list[str]  # its mode, and any hint
    follow: bool = False  # the user wants to go there


def form(
    verb: Verb,
    parent: Conversation | None,
    agents: Sequence[str],
    folder: str,
    turn: AtTurn | None,
    hosts: Sequence[str] = (),
) -> Form:
    is_race = verb is Verb.RACE
    entrants = ",".join([*agents, *agents][:2]) if is_race else ""
    fields = [
        Field("Prompt", "", "the task" if is_race else "optional; without one nothing is sent"),
        Field("Excerpt", "", "optional; what the prompt is about"),
        Field("Folder", short_path(folder)),
        Field("Agent", choices=agents),
        Field("Host", choices=[HERE, *hosts, *([_AUTO] if len(hosts) > 1 else [])]),
        Field("Context", choices=[_AUTO, *(context.value for context in Context)]),
        Field("Files", choices=[_OWN_FILES, "the parent's" if parent else "the folder's"]),
        Field("Lane", "", "optional; such as docs/,README.md"),
        Field("Name", "", "optional"),
        Field("Model", "", "default: the parent's" if parent else "default: the agent's own"),
        Field("Mode", choices=["inherit" if parent else "default", *MODES]),
        Field("Base", "", "optional; a branch, a commit or a pull request: #128"),
        Field("Race", entrants, "optional; entrants, such as claude,codex,claude:opus"),
        Field("Check", "", "optional; a command that judges each entrant"),
        Field("Then", choices=["stay here", _GO]),
    ]
    by_label, name = {field.label: field for field in fields}, parent.name if parent else ""
    doing = "Starting the race" if is_race else f"Forking {name}" if parent else "Starting it"
    shown = [by_label[label] for label in _LABELS[verb].split() if hosts or label != "Host"]
    title = _TITLES[verb].format(name)
    if turn:
        files = Field("Files", choices=[_THEN, _NOW] if turn.has_files else [_NOW])
        shown = [files if f.label == "Files" else f for f in shown if f.label != "Base"]
        title += f" from the end of turn {turn.number}" if turn.number else " from the start"
    return Form(title, "fork" if verb is Verb.FORK else "start", doing, shown)


def start(
    verb: Verb,
    find_parent: Callable[[App], ConversationState] | None,
    turn: AtTurn | None,
    values: Values,
    app: App,
) -> Opened:
    def given(label: str) -> str | None:
        return values.get(label, "").strip() or None

    parent = find_parent(app) if find_parent else None
    folder = parent.conversation.cwd if parent else _existing(app, values["Folder"])
    request = _PRESETS.get(verb, FORK)._replace(
        source=parent,
        prompt=values["Prompt"] if given("Prompt") else None,
        excerpt=given("Excerpt"),
        agent=given("Agent"),
        model=given("Model"),
        mode=MODES.get(values["Mode"]),
        context=None if given("Context") in (None, _AUTO) else Context(values["Context"]),
        lane=lanes.parse(lane) if (lane := given("Lane")) else (),
        name=given("Name"),
        host=None if given("Host") == HERE else given("Host"),
    )
    if turn:
        request = request._replace(at=turn.number, files_then=values["Files"] == _THEN)
    elif "Files" in values:
        request = request._replace(worktree=values["Files"] == _OWN_FILES)
    if request.host and not request.worktree:
        hint = f"Choose {_OWN_FILES}, or {HERE}."
        raise UsageError("A fork on a host needs files of its own.", hint)
    there = app.serving(app.call._replace(cwd=folder))
    if verb is Verb.RACE or given("Race"):
        _check_race(request, given("Race"), given("Base"))
    request = _with_base(there, request, given("Base"))
    if entrants := given("Race"):
        opened = _race(app if parent else there, request, entrants, given("Check"))
    else:
        forked = fork(app if parent else there, request)
        remarks = [remark for remark in (forked.hint, forked.mode) if remark]
        made = forked.state.conversation
        where = f" on {made.host}" if made.host else ""
        opened = Opened(made, f"Opened {made.name}{where}.", remarks)
    return opened._replace(follow=given("Then") == _GO)


def _existing(app: App, typed: str) -> str:
    folder = os.path.normpath(os.path.join(app.call.cwd, os.path.expanduser(typed.strip())))
    if not os.path.isdir(folder):
        raise NotFound(f"{folder} is not a folder.", "Create it first, or correct the path.")
    return folder


def _with_base(app: App, request: ForkRequest, base: str | None) -> ForkRequest:
    if base and not request.worktree:
        raise UsageError("A base needs a worktree.", f"Choose {_OWN_FILES}, or leave Base empty.")
    number = int(found[1]) if (found := re.fullmatch(r"#(\d{1,9})", base or "")) else None
    ref = base if number is None else None
    if request.source is None:
        return new.with_start(app, request, ref, number)
    if base is None:
        return request
    based = new.with_start(app, FORK, ref, number)
    return request._replace(start=based.start, remote_branch=based.remote_branch)


def _check_race(request: ForkRequest, entrants: str | None, base: str | None) -> None:
    if entrants is None:
        raise UsageError("A race needs entrants.", "Name them in Race, such as claude,codex.")
    if request.prompt is None:
        raise UsageError("A race needs a task.", "Type it in Prompt.")
    if not request.worktree:
        raise UsageError("Each entrant needs files of its own.", f"Choose {_OWN_FILES}.")
    if base:
        raise UsageError("A race starts from the files as they are.", "Leave Base empty.")
    if request.model:
        hint = "Leave Model empty, and write an entrant as AGENT:MODEL."
        raise UsageError("Each entrant has a model of its own.", hint)


def _race(app: App, request: ForkRequest, entrants: str, check: str | None) -> Opened:
    task = request._replace(race=request.name, name=None, agent=None)
    started = race.start(app, task, races.parse(entrants), check)
    for name, error in started.failures.items():
        app.warn(f"{name} did not start, and the others race without it. {error.cause}")
    names = ", ".join(entrant.name for entrant in started.entrants)
    return Opened(started.entrants[0].conversation, f"The race {started.name} is on: {names}.", [])
