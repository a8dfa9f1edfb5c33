"""How a conversation stands before its work is handed on."""

from forkmux.agents import Ability
from forkmux.core import App, subjects
from forkmux.core.conversations import ConversationState, limits, successors, tracking, transcripts
from forkmux.core.conversations.snapshot import look_again
from forkmux.core.delivery import idle
from forkmux.core.runs import succession
from forkmux.model import ForkmuxError, NamedTuple, NotFound, one_line
from forkmux.model.conversation import Kind, Status, command
from forkmux.model.go_on.limits import Limit
from forkmux.model.handover import takeover
from forkmux.model.turns import Turn
from forkmux.workflows.go_on.request import InUse


class Standing(NamedTuple):
    state: ConversationState
    limit: Limit | None
    turns: list[Turn]  # as its agent has them
    history: list[Turn]  # with those of its predecessors in full

    @property
    def unfinished(self) -> list[Turn]:
        """The turns that a limit or an error has cut short. The user's Esc is not one."""
        is_cut_short = self.limit is not None or self.history[-1].error is not None
        return takeover.cut_short(self.history) if is_cut_short else []


def of(app: App, state: ConversationState, timeout: float | None) -> Standing:
    """It waits for the end of a turn, unless a usage limit is what holds that up."""
    _require_its_own_work(app, state)
    if not limits.of(app, state):
        idle.wait_for_turn(app, state, timeout, but_limited=True)
        state = look_again(app, state) if state.is_open else state
    state = _past_its_dialog(app, state)
    _require_no_draft(state)
    turns = transcripts.turns_so_far(app, state)
    if not (history := successors.whole_history(app, state.conversation, turns)):
        cause = f"{state.name} has had no turn yet, so there is nothing to go on with."
        raise NotFound(cause, "Start the other agent with `forkmux new`, or by hand.")
    return Standing(state, limits.of(app, state), turns, history)


def require_unchanged(app: App, before: Standing) -> ConversationState:
    """The user, or the agent's own timer, may have gone on while its successor was starting."""
    state = look_again(app, before.state)
    is_held = limits.held_by(state) or (state.remote and before.state.status.is_mid_turn)
    has_gone_on = state.status.is_mid_turn and not is_held
    if has_gone_on or _extent(transcripts.turns_so_far(app, state)) != _extent(before.turns):
        raise InUse(f"{state.name} has gone on meanwhile, so nothing was changed.", "Try again.")
    _require_no_draft(state)
    return state


def draft_in(state: ConversationState) -> str | None:
    if (host := state.conversation.host) and state.is_open:
        from forkmux.core.hosts import connection, requests

        asked = requests.Inspect(state.conversation.id)
        return connection.ask(state.app, host, asked, requests.Inspected).draft
    return state.agent.input.draft(state.instance) if state.instance else None


def _past_its_dialog(app: App, state: ConversationState) -> ConversationState:
    """A dialog that asks what to do at a limit hides the mode, and any draft."""
    if not (state.instance and state.status is Status.WAITING and limits.held_by(state)):
        return state
    state.agent.limits.call_off(state.instance)
    return look_again(app, state)


def _extent(turns: list[Turn]) -> list[tuple[str, int]]:
    return [(turn.id, len(turn.steps)) for turn in turns[-1:]]


def _require_its_own_work(app: App, state: ConversationState) -> None:
    conversation = state.conversation
    if conversation.command is not None:
        raise ForkmuxError(f"{state.name} runs a command, and no agent.", "Name a conversation.")
    if not conversation.host:
        instead = "Fork it with --no-fork, and tell the other agent the task."
        state.agent.require(Ability.READ, instead)
    tracking.require_made(app, conversation)
    subjects.require_unstuck(app, [conversation.id], [])
    succession.require_outside(app, state, "continue")
    heir = successors.in_place_of(app, app.conversations.get(conversation.id) or conversation)
    is_resumed_root = state.is_open and conversation.kind is Kind.ROOT
    if heir.id != conversation.id and not is_resumed_root:
        cause = f"{heir.name} has taken the place of {state.name}."
        raise InUse(cause, f"Run `{command('continue', heir)}`.")


def _require_no_draft(state: ConversationState) -> None:
    """It cannot be carried over, as an agent shows a long paste only by a placeholder."""
    if draft := draft_in(state):
        cause = f"{state.name} has text in its input box, which closing it would lose."
        hint = "Clear it there. You can give it here, with --prompt."
        raise InUse(cause, hint, detail=one_line(draft, 200))
