"""Deciding what a fork will be, and giving it its row and its name."""

import time

from forkmux.agents import Agent
from forkmux.core import App, journal
from forkmux.core.conversations import ConversationState, limits, tracking
from forkmux.core.conversations.snapshot import open_runs
from forkmux.core.delivery import deliver
from forkmux.core.runs import opening
from forkmux.core.runs.steps import ConversationAdded, Tracked
from forkmux.model import ForkmuxError, NamedTuple, UsageError, names
from forkmux.model.conversation import Account, Context, Conversation, Kind, Permission, Place
from forkmux.store import database
from forkmux.system import files
from forkmux.workflows.fork import context, inheritance, sources, work_dir
from forkmux.workflows.fork.context import ForkContext
from forkmux.workflows.fork.request import ForkRequest


class ForkPlan(NamedTuple):
    """All that is decided before anything is made."""

    request: ForkRequest
    source: sources.ForkSource
    inherited: inheritance.Inherited
    context: ForkContext
    is_limited: bool  # its account is known to be, and the user has been warned
    host: str | None = None  # the one that has been chosen


def make_plan(app: App, request: ForkRequest) -> ForkPlan:
    check(request)
    if request.host:
        from forkmux.core.hosts import choosing

        choosing.get_ready(app, request.host)
    source = sources.find(app, request)
    if not (request.takeover or request.host):
        opening.check_room(app, len(open_runs(app)))
    inherited = inheritance.decide(app, request, source)
    is_limited = not request.host and warn_if_limited(app, inherited.agent)
    known = context.gather(app, request, source, inherited.agent, inherited.settings)
    if request.worktree and request.start is None:
        request = request._replace(start=work_dir.starting_files(app, request, source.parent))
    host = None
    if request.host:
        agent = None if request.command else inherited.agent.name
        (host,) = choosing.resolve(app, [request.host], [agent])
    return ForkPlan(request, source, inherited, known, is_limited, host)


def warn_if_limited(app: App, agent: Agent) -> bool:
    if limit := limits.standing_for(app, agent):
        app.warn(limit.warning(agent.name))
    return limit is not None


def check(request: ForkRequest) -> None:
    if request.name is not None:
        names.checked(request.name)
    for text in filter(None, (request.prompt, request.excerpt)):
        deliver.check_text(text)
    for_agents = (request.prompt, request.excerpt, request.agent, request.model, request.bypass)
    if request.mode is not None:
        _check_mode(request, request.mode)
    wants_history = request.context not in (None, Context.NONE)
    if request.command is not None and (any(for_agents) or wants_history):
        cause = "--cmd runs a shell command, which takes no prompt, agent, model or history."
        raise UsageError(cause, "Put the whole command in quotes after --cmd.")
    if request.files_then and request.at is None:
        hint = "Add --at N. `forkmux log` lists the turns."
        raise UsageError("--files then needs a turn.", hint)
    if request.files_then and not request.worktree:
        hint = "Leave out --no-worktree. `forkmux rewind` puts this folder's own files back."
        raise UsageError("--files then needs a worktree.", hint)
    if request.command is not None and not request.command.strip():
        raise UsageError("--cmd is empty.", "Give a shell command.")
    if request.host:
        _check_host(request)


def _check_host(request: ForkRequest) -> None:
    if not request.worktree:
        raise UsageError("A fork on a host needs a worktree.", "Use `fork`, without --no-worktree.")
    if request.tied or request.place is not Place.SESSION or request.split or request.excerpt:
        cause = "A fork on a host has a tmux session of its own there, and outlives its parent."
        raise UsageError(cause, "Leave out --tied, --place and the like.")


def _check_mode(request: ForkRequest, mode: Permission) -> None:
    if request.command is not None:
        raise UsageError("--cmd runs a shell command, which has no mode.", "Leave out --mode.")
    if request.bypass not in (None, mode is Permission.BYPASS):
        flag = f"--{'' if request.bypass else 'no-'}dangerously-skip-permissions"
        raise UsageError(f"--mode {mode.word} contradicts {flag}.", "Keep one of them.")


def add_rows(
    app: App, steps: journal.Steps, plan: ForkPlan, key: str | None = None
) -> tuple[ConversationState | None, Conversation]:
    """The parent as it is with a row, and the fork. `key` is its id, if that is settled."""
    request, source, inherited, fork_context, _, host = plan
    state, agent = source.parent, inherited.agent
    fork_id = key or request.id or files.new_id()
    takes_over_here = request.takeover and not request.worktree
    if state and not state.tracked:
        if not state.is_open:
            tracking.refuse_removed(app, state.conversation.agent_id or "")
        steps.record(Tracked(state.conversation.id))
    steps.record(ConversationAdded(fork_id))
    with database.transaction(app.database):
        parent = None
        if state:
            parent = tracking.track(app, state.conversation, inherited.parent_settings)
            state = state._replace(conversation=parent, tracked=True)
            if not parent.host:  # whose mode here stays the most that it was given
                tracking.store_settings(app, parent.id, inherited.parent_settings)
            if state.pane and not parent.host:
                app.conversations.update(parent.id, session=state.pane.session_name)
        conversation = Conversation(
            id=fork_id,
            name=_name(app, request, parent, agent),
            agent=agent.name,
            agent_id=None,
            cwd=parent.cwd if parent else app.call.cwd,
            created=time.time(),
            parent=parent.id if parent else None,
            kind=request.kind,
            settings=tracking.storable(inherited.settings),
            account=Account() if host else agent.account(),
            owned=True,
            depth=inherited.depth,
            excerpt=request.excerpt,
            question=request.prompt,
            at_turn=fork_context.keep,
            command=request.command,
            lane=request.lane,
            race=request.race,
            remote_branch=request.remote_branch,
            continues=parent.id if parent and takes_over_here else None,
            host=host,
        )
        app.conversations.add(conversation)
    return state, conversation


def _name(app: App, request: ForkRequest, parent: Conversation | None, agent: Agent) -> str:
    taken = app.conversations.names()
    if request.name in taken:
        raise ForkmuxError(f"The name {request.name} is taken.", "Choose another.")
    stem = f"{parent.name[:60]}--" if parent else ""
    if request.parentless:
        name = request.stem or names.name_from(request.prompt or agent.name, "agent")
    elif request.kind is Kind.FORK:
        name = stem + names.name_from(agent.name, "agent")
    else:
        about = request.excerpt or request.prompt or request.command or ""
        name = names.name_from(about, stem + request.kind)
    return request.name or names.unique(name, taken)
