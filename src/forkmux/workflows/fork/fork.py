"""The one fork operation."""

import os
import time
from typing import NamedTuple

from forkmux.agents import catalog
from forkmux.agents.base import Agent, Launch, LaunchRequest, NewTranscript
from forkmux.agents.spec import Ability
from forkmux.core import journal
from forkmux.core.app import App
from forkmux.core.conversations import tracking, transcripts
from forkmux.core.conversations.snapshot import open_runs
from forkmux.core.conversations.state import ConversationState
from forkmux.core.delivery import deliver
from forkmux.core.journal import Steps
from forkmux.core.runs import opening
from forkmux.core.runs.panes import PaneCommand, Placement
from forkmux.core.runs.steps import ConversationAdded, Tracked, TranscriptWritten
from forkmux.model import forkmux_words, names
from forkmux.model.conversation import Context, Conversation, Kind, Place, Status
from forkmux.model.errors import ForkmuxError, UsageError
from forkmux.store import database
from forkmux.system import files
from forkmux.workflows.fork import context, inheritance, sources, work_dir
from forkmux.workflows.fork.context import ForkContext
from forkmux.workflows.fork.inheritance import Inherited
from forkmux.workflows.fork.request import ForkRequest
from forkmux.workflows.fork.sources import ForkSource
from forkmux.workflows.fork.work_dir import WorkDir

_YOU_ARE_THE_FORK = (
    "You are a fork of this conversation, opened by its call of forkmux. That call worked, and you "
    "are its result: do not run it again, and do not fork again unless you are asked to. "
    "Do the task that follows yourself."
)


class Forked(NamedTuple):
    state: ConversationState
    parent: ConversationState | None
    context: Context
    beside_user: bool  # it is in the session that the user, or the calling agent, is in
    mode: str | None = None  # a sentence on what it may do, unless that has been reported


def fork(app: App, request: ForkRequest) -> Forked:
    _check(request)
    source = sources.find(app, request)
    opening.check_room(app, len(open_runs(app)))
    inherited = inheritance.decide(app, request, source)
    fork_context = context.gather(app, request, source.parent, inherited.agent, inherited.settings)
    summary = f"a fork of {source.parent.name}" if source.parent else "a fresh fork"
    with journal.begin(app, "fork", summary) as steps:
        conversation = _add(app, steps, request, source, inherited, fork_context)
        place = work_dir.prepare(app, steps, request, source.parent, conversation)
        conversation = conversation._replace(cwd=place.cwd, worktree=place.worktree)
        launch = _prepare(app, steps, request, source, inherited, fork_context, conversation, place)
        conversation = conversation._replace(agent_id=launch.id)
        pane_command = _pane_command(request, source, inherited.agent, conversation, launch)
        placement = _placement(request, source, conversation)
        state, pane = opening.open_agent(
            app,
            steps,
            conversation,
            inherited.agent,
            inherited.settings,
            pane_command,
            placement,
            source.owner,
        )
    for notice in filter(None, [*inherited.notices, inherited.agent.caveat]):
        app.report(notice)
    mode = _state_mode(app, request, inherited)
    if source.parent and source.parent.agent.spec != inherited.agent.spec and not request.command:
        from forkmux.workflows.fork import unshared_rules

        unshared_rules.warn(app, source.parent, inherited)
    _settle(app, request, source, place, state)
    inside_tmux = app.pane or (source.caller and source.caller.pane)
    beside = bool(inside_tmux and source.anchor and source.anchor.session == pane.session)
    return Forked(state, source.parent, fork_context.context, beside, mode)


def _state_mode(app: App, request: ForkRequest, inherited: Inherited) -> str | None:
    """One that may surprise is reported, which reaches the screens and `--json` too."""
    if inherited.mode and (inherited.mode.surprising or request.race):
        app.report(inherited.mode.statement)
        return None
    return inherited.mode.statement if inherited.mode else None


def _check(request: ForkRequest) -> None:
    if request.name is not None:
        names.checked(request.name)
    for text in filter(None, (request.prompt, request.excerpt)):
        deliver.check_text(text)
    for_agents = (request.prompt, request.excerpt, request.agent, request.model, request.bypass)
    if request.command is not None and (
        any(for_agents) or request.context not in (None, Context.NONE)
    ):
        raise UsageError(
            "--cmd runs a shell command, which takes no prompt, agent, model or history.",
            "Put the whole command in quotes after --cmd.",
        )
    if request.command is not None and not request.command.strip():
        raise UsageError("--cmd is empty.", "Give a shell command.")


def _add(
    app: App,
    steps: Steps,
    request: ForkRequest,
    source: ForkSource,
    inherited: Inherited,
    fork_context: ForkContext,
) -> Conversation:
    """Give the fork its row and its name, and its parent one too."""
    state, agent, fork_id = source.parent, inherited.agent, files.new_id()
    if state and not state.tracked:
        if not state.is_open:
            tracking.refuse_removed(app, state.conversation.agent_id or "")
        steps.record(Tracked(state.conversation.id))
    steps.record(ConversationAdded(fork_id))
    with database.transaction(app.database):
        parent = (
            tracking.track(app, state.conversation, inherited.parent_settings) if state else None
        )
        if state and parent:
            state.conversation, state.tracked = parent, True
            app.conversations.set_settings(parent.id, tracking.storable(inherited.parent_settings))
            if state.pane:
                app.conversations.update(parent.id, session=state.pane.session_name)
        conversation = Conversation(
            *(fork_id, _name(app, request, parent, agent), agent.name, None),
            cwd=parent.cwd if parent else os.getcwd(),
            created=time.time(),
            parent=parent.id if parent else None,
            kind=request.kind,
            settings=tracking.storable(inherited.settings),
            account=agent.account(),
            owned=True,
            depth=inherited.depth,
            excerpt=request.excerpt,
            question=request.prompt,
            at_turn=fork_context.keep,
            command=request.command,
            lane=request.lane,
            race=request.race,
        )
        app.conversations.add(conversation)
    return conversation


def _name(app: App, request: ForkRequest, parent: Conversation | None, agent: Agent) -> str:
    taken = app.conversations.names()
    if request.name in taken:
        raise ForkmuxError(f"The name {request.name} is taken.", "Choose another.")
    stem = f"{parent.name[:60]}--" if parent else ""
    if request.kind is Kind.FORK:
        name = stem + names.name_from(agent.name, "agent")
    else:
        about = request.excerpt or request.prompt or request.command or ""
        name = names.name_from(about, stem + request.kind)
    return request.name or names.unique(name, taken)


def _prepare(
    app: App,
    steps: Steps,
    request: ForkRequest,
    source: ForkSource,
    inherited: Inherited,
    fork_context: ForkContext,
    conversation: Conversation,
    place: WorkDir,
) -> Launch:
    """Write its history, queue its first words, and say how to start it."""
    agent = inherited.agent
    if request.command is not None:
        return opening.shell_launch(agent, request.command)
    warned = inherited.depth and fork_context.context is not Context.NONE
    note = "\n\n".join(filter(None, [_YOU_ARE_THE_FORK if warned else None, place.note])) or None

    def claim(agent_id: str) -> None:
        steps.record(TranscriptWritten(conversation.id, agent_id))

    transcript = NewTranscript(place.cwd, inherited.settings, note, claim)
    agent_id = context.store(app, fork_context, source.parent, agent, transcript)
    prompt, prefill = _own_words(request, agent)
    if agent_id is None and (fork_context.brief or prompt):
        ours = work_dir.kickoff(app, place, note, fork_context.brief, has_task=bool(prompt))
        prompt = forkmux_words.marked(ours, prompt) if ours else prompt
    origin_checkout = place.worktree.origin if place.worktree else None
    wanted = LaunchRequest(
        agent_id, place.cwd, inherited.settings, prompt, None if prompt else prefill
    )
    if catalog.wrapper_path(agent):  # they wait until what it starts has been checked
        wanted = wanted._replace(prompt=None, prefill=None)
    launch = agent.launch(wanted._replace(tied=request.tied, trusted_like=origin_checkout))
    if launch.id and launch.id != agent_id:
        claim(launch.id)
    app.conversations.update(conversation.id, agent_id=launch.id)
    if prompt and agent.spec.adapter:
        deliver.queue(app, conversation.id, prompt, sent=time.time() if launch.took_text else None)
    if prefill and (prompt or not launch.took_text):
        deliver.queue(app, conversation.id, prefill, submit=False)
    return launch


def _own_words(request: ForkRequest, agent: Agent) -> tuple[str | None, str | None]:
    """What the user asked to be sent, and what to be left in the input box."""
    if request.excerpt is None:
        return request.prompt, None
    quoted = f'Re "{request.excerpt}": '
    if request.prompt:
        return quoted + request.prompt, None
    agent.require(Ability.PREFILL, "Ask a question with the excerpt.")
    return None, quoted


def _pane_command(
    request: ForkRequest,
    source: ForkSource,
    agent: Agent,
    conversation: Conversation,
    launch: Launch,
) -> PaneCommand:
    pane_command = opening.pane_command_for(conversation, agent, launch)
    if request.tied:
        return pane_command._replace(tie=source.owner.identity)
    return pane_command._replace(root=opening.root_to_follow(conversation, source.snapshot))


def _placement(request: ForkRequest, source: ForkSource, conversation: Conversation) -> Placement:
    shared = request.place is Place.PANE
    session = f"child-{source.owner.pid}" if shared else conversation.name
    return Placement(request.place, conversation.name, session, source.anchor, request.split)


def _settle(
    app: App, request: ForkRequest, source: ForkSource, place: WorkDir, state: ConversationState
) -> None:
    """The fork stands now, whatever becomes of these."""
    parent = source.parent
    for member in filter(None, [state, parent]):
        member.watch_mode()
    if request.focus and state.is_open:
        from forkmux.core.runs import focus

        focus.show(app, state)
    deliver.flush(app, state)
    prompted = any(message.submit for message in app.messages.to(state.conversation.id))
    if prompted and state.pane and not state.pane.in_sight:
        from forkmux.core.delivery import notifications

        notifications.expect_answer(app, state)
    if state.status is Status.WAITING:
        app.report(f"{state.name} waits for you to answer a dialog.")
    for message in deliver.failed(app, state.conversation.id):
        app.report(f"The prompt did not reach {state.name}. {message.problem}")
    for member in filter(None, [state, parent]):
        transcripts.try_to_save(app, member.conversation, member.agent)
    if parent and place.shared_folder:
        work_dir.warn_parent(app, parent, state, hears_us=source.caller is parent)
