"""The one fork operation."""

import os
import time
from typing import NamedTuple

from forkmux.agents import catalog
from forkmux.agents.base import Agent, Launch, Opening, Seed
from forkmux.agents.family import Ability
from forkmux.model import forkmux_words, names
from forkmux.model.conversation import Context, Conversation, Kind, Place, Status
from forkmux.model.errors import ForkmuxError, UsageError
from forkmux.store import database
from forkmux.system import files
from forkmux.workflows import (
    context,
    deliver,
    enrol,
    inheritance,
    journal,
    origin,
    runs,
    transcripts,
    workplace,
)
from forkmux.workflows.app import App
from forkmux.workflows.context import Knowledge
from forkmux.workflows.fork_request import ForkRequest
from forkmux.workflows.inheritance import Heritage
from forkmux.workflows.journal import Steps
from forkmux.workflows.origin import Origin
from forkmux.workflows.panes import Job, Spot
from forkmux.workflows.steps.opening import ConversationAdded, Enrolled, TranscriptWritten
from forkmux.workflows.survey import open_runs
from forkmux.workflows.view import View
from forkmux.workflows.workplace import Workplace

_YOU_ARE_THE_FORK = (
    "You are a fork of this conversation, opened by its call of forkmux. That call worked, and you "
    "are its result: do not run it again, and do not fork again unless you are asked to. "
    "Do the task that follows yourself."
)


class Forked(NamedTuple):
    view: View
    parent: View | None
    context: Context
    beside_user: bool  # it is in the session that the user, or the calling agent, is in
    mode: str | None = None  # a sentence on what it may do, unless that has been reported


def fork(app: App, request: ForkRequest) -> Forked:
    _check(request)
    source = origin.find(app, request)
    runs.check_room(app, len(open_runs(app)))
    heritage = inheritance.decide(app, request, source)
    knowledge = context.gather(app, request, source.parent, heritage.agent, heritage.settings)
    summary = f"a fork of {source.parent.name}" if source.parent else "a fresh fork"
    with journal.begin(app, "fork", summary) as steps:
        conversation = _add(app, steps, request, source, heritage, knowledge)
        place = workplace.prepare(app, steps, request, source.parent, conversation)
        conversation = conversation._replace(cwd=place.cwd, worktree=place.worktree)
        launch = _prepare(app, steps, request, source, heritage, knowledge, conversation, place)
        conversation = conversation._replace(agent_id=launch.id)
        job = _job(request, source, heritage.agent, conversation, launch)
        spot = _spot(request, source, conversation)
        view, pane = runs.open_agent(
            app, steps, conversation, heritage.agent, heritage.settings, job, spot, source.owner
        )
    for notice in filter(None, [*heritage.notices, heritage.agent.caveat]):
        app.report(notice)
    mode = _state_mode(app, request, heritage)
    if (
        source.parent
        and source.parent.agent.family != heritage.agent.family
        and not request.command
    ):
        from forkmux.workflows import unshared_rules

        unshared_rules.warn(app, source.parent, heritage)
    _settle(app, request, source, place, view)
    inside_tmux = app.pane or (source.caller and source.caller.pane)
    beside = bool(inside_tmux and source.anchor and source.anchor.session == pane.session)
    return Forked(view, source.parent, knowledge.context, beside, mode)


def _state_mode(app: App, request: ForkRequest, heritage: Heritage) -> str | None:
    """One that may surprise is reported, which reaches the screens and `--json` too."""
    if heritage.mode and (heritage.mode.surprising or request.race):
        app.report(heritage.mode.statement)
        return None
    return heritage.mode.statement if heritage.mode else None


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
    source: Origin,
    heritage: Heritage,
    knowledge: Knowledge,
) -> Conversation:
    """Give the fork its row and its name, and its parent one too."""
    view, agent, fork_id = source.parent, heritage.agent, files.new_id()
    if view and not view.tracked:
        if not view.is_open:
            enrol.refuse_removed(app, view.conversation.agent_id or "")
        steps.record(Enrolled(view.conversation.id))
    steps.record(ConversationAdded(fork_id))
    with database.transaction(app.database):
        parent = enrol.track(app, view.conversation, heritage.parent_settings) if view else None
        if view and parent:
            view.conversation, view.tracked = parent, True
            app.conversations.set_settings(parent.id, enrol.storable(heritage.parent_settings))
            if view.pane:
                app.conversations.update(parent.id, session=view.pane.session_name)
        conversation = Conversation(
            *(fork_id, _name(app, request, parent, agent), agent.name, None),
            cwd=parent.cwd if parent else os.getcwd(),
            created=time.time(),
            parent=parent.id if parent else None,
            kind=request.kind,
            settings=enrol.storable(heritage.settings),
            account=agent.account(),
            owned=True,
            depth=heritage.depth,
            excerpt=request.excerpt,
            question=request.prompt,
            at_turn=knowledge.keep,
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
    source: Origin,
    heritage: Heritage,
    knowledge: Knowledge,
    conversation: Conversation,
    place: Workplace,
) -> Launch:
    """Write its history, queue its first words, and say how to start it."""
    agent = heritage.agent
    if request.command is not None:
        return runs.shell_launch(agent, request.command)
    warned = heritage.depth and knowledge.context is not Context.NONE
    note = "\n\n".join(filter(None, [_YOU_ARE_THE_FORK if warned else None, place.note])) or None

    def claim(agent_id: str) -> None:
        steps.record(TranscriptWritten(conversation.id, agent_id))

    seed = Seed(place.cwd, heritage.settings, note, claim)
    agent_id = context.store(app, knowledge, source.parent, agent, seed)
    prompt, prefill = _own_words(request, agent)
    if agent_id is None and (knowledge.brief or prompt):
        ours = workplace.kickoff(app, place, note, knowledge.brief, has_task=bool(prompt))
        prompt = forkmux_words.marked(ours, prompt) if ours else prompt
    origin_checkout = place.worktree.origin if place.worktree else None
    opening = Opening(agent_id, place.cwd, heritage.settings, prompt, None if prompt else prefill)
    if catalog.wrapper_path(agent):  # they wait until what it starts has been checked
        opening = opening._replace(prompt=None, prefill=None)
    launch = agent.launch(opening._replace(tied=request.tied, trusted_like=origin_checkout))
    if launch.id and launch.id != agent_id:
        claim(launch.id)
    app.conversations.update(conversation.id, agent_id=launch.id)
    if prompt and agent.family.adapter:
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


def _job(
    request: ForkRequest, source: Origin, agent: Agent, conversation: Conversation, launch: Launch
) -> Job:
    job = runs.job_for(conversation, agent, launch)
    if request.tied:
        return job._replace(tie=source.owner.identity)
    return job._replace(root=runs.root_to_follow(conversation, source.survey))


def _spot(request: ForkRequest, source: Origin, conversation: Conversation) -> Spot:
    shared = request.place is Place.PANE
    session = f"child-{source.owner.pid}" if shared else conversation.name
    return Spot(request.place, conversation.name, session, source.anchor, request.split)


def _settle(app: App, request: ForkRequest, source: Origin, place: Workplace, view: View) -> None:
    """The fork stands now, whatever becomes of these."""
    parent = source.parent
    for member in filter(None, [view, parent]):
        member.watch_mode()
    if request.focus and view.is_open:
        from forkmux.workflows import navigate

        navigate.show(app, view)
    deliver.flush(app, view)
    prompted = any(message.submit for message in app.messages.to(view.conversation.id))
    if prompted and view.pane and not view.pane.in_sight:
        from forkmux.workflows import attention

        attention.expect_answer(app, view)
    if view.status is Status.WAITING:
        app.report(f"{view.name} waits for you to answer a dialog.")
    for message in deliver.failed(app, view.conversation.id):
        app.report(f"The prompt did not reach {view.name}. {message.problem}")
    for member in filter(None, [view, parent]):
        transcripts.try_to_save(app, member.conversation, member.agent)
    if parent and place.shared_folder:
        workplace.warn_parent(app, parent, view, hears_us=source.caller is parent)
