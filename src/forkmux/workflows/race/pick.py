"""Ending a race: apply the winner, remove the others, tell the parent. One `undo` reverses it."""

from functools import partial

from forkmux.core import App, journal
from forkmux.core.conversations import ConversationState, Snapshot, successors, transcripts
from forkmux.core.runs import sending
from forkmux.core.worktrees.checkouts import checkouts_of
from forkmux.model import ForkmuxError, NamedTuple, prompts
from forkmux.model.changes import stat
from forkmux.model.conversation import command
from forkmux.model.hosts import Unreachable
from forkmux.model.text import listing
from forkmux.workflows.manage import remove
from forkmux.workflows.race import race
from forkmux.workflows.review import apply
from forkmux.workflows.review.hand_back import excerpt


class Choice(NamedTuple):
    winner: ConversationState
    removals: list[remove.Removal]  # one for each other entrant


class Picked(NamedTuple):
    applied: apply.Applied
    removed: list[ConversationState]
    delivered: bool


def plan(
    app: App, winner: ConversationState, *, timeout: float | None = None, keep: bool = False
) -> Choice:
    """Changes nothing. It raises on a conflict, so that the user is not asked in vain."""
    conversation = winner.conversation
    if conversation.race is None:
        hint = f"`{command('apply', conversation)}` brings in the work of any fork."
        raise ForkmuxError(f"{winner.name} is not in a race.", hint)
    checkouts = checkouts_of(app, conversation, pull=False)
    apply.between_turns(app, checkouts, timeout, lambda _: apply.try_out(app, checkouts))
    if keep:
        return Choice(winner, [])
    snapshot = Snapshot(app)
    others = [v for v in race.entrants(app, conversation.race, snapshot) if v.name != winner.name]
    try:
        return Choice(winner, [remove.plan(app, state, snapshot) for state in others])
    except Unreachable as error:
        keeping = f"{command('pick', conversation)} --keep"
        error.hint = f"`{keeping}` applies it, and leaves the other entrants for later."
        raise


def pick(
    app: App, choice: Choice, *, remove_others: bool = True, timeout: float | None = None
) -> Picked:
    winner, removals = choice.winner, choice.removals if remove_others else []
    turns = transcripts.turns_so_far(app, winner)
    conclusion = transcripts.last_answer(successors.turns_of_work(app, winner.conversation, turns))
    checkouts = checkouts_of(app, winner.conversation, pull=False)
    with journal.begin(app, "pick", f"the pick of {winner.name}", undoable=True) as steps:
        bring_in = partial(apply.bring_in, app, steps, checkouts)
        applied = apply.between_turns(app, checkouts, timeout, bring_in)
        for removal in removals:
            remove.carry_out(app, steps, removal)
    parent = app.conversations.get(winner.conversation.parent or "")
    if parent and successors.in_place_of(app, parent).host:  # whose files these no longer are
        parent = None
    task, files = winner.conversation.question or "", listing(stat(applied.files))
    news = prompts.picked(winner.conversation, excerpt(task), files, excerpt(conclusion))
    delivered = bool(parent and sending.tell(app, Snapshot(app).of(parent), news))
    return Picked(applied, [removal.top for removal in removals], delivered)
