"""Giving a conversation's work to another agent, which takes its place.

The successor starts with no prompt, and is set to work only once the other has ended.
"""

import re
from contextlib import suppress

from forkmux.agents import Ability, Agent
from forkmux.core import App, journal
from forkmux.core.attention import summaries
from forkmux.core.conversations import ConversationState, Snapshot, successors
from forkmux.core.conversations.snapshot import look_again
from forkmux.core.delivery import deliver, notifications
from forkmux.core.runs import opening, stopping, succession
from forkmux.core.worktrees import checking, checkouts
from forkmux.model import ForkmuxError, NeedsUser, few, forkmux_words, names, prompts
from forkmux.model.conversation import Context, Conversation, Delivery, Kind, Place, Status
from forkmux.model.handover import takeover
from forkmux.store import database
from forkmux.store.inbox import Inbox
from forkmux.system import files, processes
from forkmux.workflows.fork import fork, planning
from forkmux.workflows.fork.planning import ForkPlan
from forkmux.workflows.fork.request import ForkRequest, Takeover
from forkmux.workflows.go_on import standing
from forkmux.workflows.go_on.request import Continued, ContinueRequest
from forkmux.workflows.go_on.standing import Standing
from forkmux.workflows.go_on.steps import HandedOn


def plan(app: App, before: Standing, request: ContinueRequest) -> ForkPlan:
    """Raises if that agent could not take the work."""
    target = app.agents.get(request.agent or "", app.environ)
    target.require_installed()
    instead = f"`forkmux fork --to {target.name} --no-worktree` opens it beside this one."
    target.require(Ability.SEND, instead)
    planned = planning.make_plan(app, _fork_request(app, before, request, target))
    login = planned.inherited.agent.backend.login_state()
    if login.logged_in is False:
        hint = f"Run `forkmux provider login {target.name}`."
        raise NeedsUser(f"{target.name} is not logged in.", hint, detail=login.detail)
    return planned


def carry_out(app: App, before: Standing, request: ContinueRequest, planned: ForkPlan) -> Continued:
    old, new_id = before.state, files.new_id()
    planned = planned._replace(request=planned.request._replace(id=new_id))
    key, window = old.conversation.id, old.pane.window if old.pane else None
    step = HandedOn(new_id, key, window, old.is_open, message=files.new_id())
    with journal.begin(app, "continue", f"the continuation of {old.name}") as steps:
        steps.record(step)
        forked = fork.carry_out(app, planned)
        if request.unattended and forked.state.status is Status.WAITING:
            raise NeedsUser(f"{request.agent} asks something as it starts here.", "Start it once.")
        # With these locks, no message reaches either while both are open.
        with app.lock(f"send-{key}"), app.lock(f"send-{new_id}"):
            old = standing.require_unchanged(app, before._replace(state=forked.parent or old))
            _hand_over(app, before._replace(state=old), forked.state, request, step.message)
            succession.swap_panes(app, old, forked.state)
            close(app, old)
    new = Snapshot(app).of(app.conversations.get(new_id) or forked.state.conversation)
    message = app.messages.get(step.message)
    if deliver.pending(app, new_id):
        deliver.flush(app, new)
        notifications.expect_answer(app, new)
    return Continued(look_again(app, new), old, message, forked.mode)


def _fork_request(
    app: App, before: Standing, request: ContinueRequest, target: Agent
) -> ForkRequest:
    state, old, run = before.state, before.state.conversation, before.state.run
    owner = processes.identified(run.owner) if run and run.tied else None
    has_session = old.kind is Kind.FORK and not state.pane
    is_same = target.name == old.agent
    # What sets it to work says this too.
    opening_words = None if _first_message(before, request) else _words(before)
    note = prompts.paragraphs(opening_words, _about_its_place(app, old))
    taking_over = Takeover(
        before.history,
        note or None,
        _earlier_in(app, old, target),
        request.unattended,
    )
    return ForkRequest(
        Kind.FORK if old.kind is Kind.ROOT else old.kind,
        Place.SESSION if has_session else Place.WINDOW,
        tied=owner is not None,
        main_pid=owner.pid if owner else None,
        source=state,
        agent=target.name,
        context=Context.HISTORY if is_same or target.can(Ability.IMPORT) else Context.BRIEF,
        name=request.name or _name(app, old, target),
        model=request.model,
        mode=request.mode,
        takeover=taking_over,
    )


def _name(app: App, old: Conversation, target: Agent) -> str:
    own_ending = rf"--{re.escape(names.name_from(old.agent, 'agent'))}(-\d+)?\Z"
    stem = re.sub(own_ending, "", old.name)[:60]
    return names.unique(
        f"{stem}--{names.name_from(target.name, 'agent')}", app.conversations.names()
    )


def _earlier_in(app: App, old: Conversation, target: Agent) -> Conversation | None:
    """The last that had the work in this very agent, or else in one of its kind."""
    if target.name == old.agent:
        return None
    earlier = successors.predecessors(app, old)
    alike = [one for one in earlier if app.agents.spec(one.agent) == target.spec]
    if same := next((one for one in alike if one.agent == target.name), None):
        return same
    return alike[0] if alike and app.agents.spec(old.agent) != target.spec else None


def _about_its_place(app: App, old: Conversation) -> str:
    """What it was told as it was forked. That was no turn, so no other agent gets it otherwise."""
    place, owner = prompts.keep_within(old.lane), opening.worktree_owner(app, old)
    if owner:
        check = checking.command_for(app, checkouts.checkouts_of(app, owner), to_run=False)
        parent = app.conversations.get(owner.parent or "")
        there = owner._replace(cwd=old.cwd, lane=old.lane or owner.lane)
        place = prompts.in_worktree(parent and parent.name, there, check and check.text)
    return prompts.paragraphs(prompts.YOU_ARE_THE_FORK if old.depth else None, place)


def _words(before: Standing) -> str:
    previous = before.state.agent.spec.title
    return takeover.for_successor(previous, before.unfinished, at_limit=before.limit is not None)


def _first_message(before: Standing, request: ContinueRequest) -> str | None:
    """None if there is nothing to do, so that switching agents spends nothing."""
    if before.unfinished or request.prompt:
        return forkmux_words.marked(_words(before), request.prompt)
    return None


def _hand_over(
    app: App, before: Standing, new: ConversationState, request: ContinueRequest, message_id: str
) -> None:
    old, key = before.state.conversation, new.conversation.id
    with database.transaction(app.database):
        succession.hand_over(app, old, new.conversation)
        if task := summaries.task_in(before.history):  # until the user gives it another
            environs = [app.call.environ, before.state.agent.environ]
            Inbox(app.database).save(key, task=summaries.storable_task(task, environs))
        for message in deliver.undelivered(app, before.state):
            is_sent = message.state is Delivery.SENT
            if is_sent and (turn := deliver.turn_for(message, before.turns)):
                deliver.arrive(app, message, turn.id)
                continue
            state = Delivery.QUEUED if is_sent else message.state
            app.messages.move(message, state, conversation=key, sent=None)
        if text := _first_message(before, request):
            deliver.queue(app, key, text, message_id=message_id)
            # The others keep their times, by which a rollback still holds them at the limit.
            first = app.messages.to(key)[0]
            app.messages.update(message_id, created=first.created - 1e-6)


def close(app: App, old: ConversationState) -> None:
    children = succession.tied_to(app, old)
    if freed := [child.name for child in children if stopping.untie(app, child.run)]:
        app.notice(f"Its children stay open, and no longer end with it: {few(freed)}.")
    if old.instance:
        with suppress(ForkmuxError):  # its retry may run in a server, which outlives the pane
            old.agent.limits.call_off(old.instance)
    stopping.stop(app, old)
