"""Ending a race: apply the winner, remove the others, tell the parent. One `undo` reverses it."""

from functools import partial
from typing import NamedTuple

from forkmux.model.errors import ForkmuxError
from forkmux.model.text import counted, listing
from forkmux.workflows import apply, changes, conclusions, journal, pairs, quiet, race, remove
from forkmux.workflows.app import App
from forkmux.workflows.apply import Applied
from forkmux.workflows.hand_back import excerpt
from forkmux.workflows.remove import Removal
from forkmux.workflows.survey import Survey
from forkmux.workflows.view import View


class Choice(NamedTuple):
    winner: View
    removals: list[Removal]  # one for each other entrant

    @property
    def question(self) -> str:
        return f"Remove the {counted(len(self.removals), 'other entrant')}?"

    @property
    def lines(self) -> list[str]:
        """What would go."""
        return [line for removal in self.removals for line in removal.lines]


class Picked(NamedTuple):
    applied: Applied
    removed: list[View]
    delivered: bool


def plan(app: App, winner: View, *, timeout: float | None = None, keep: bool = False) -> Choice:
    """Changes nothing. It raises on a conflict, so that the user is not asked in vain."""
    conversation = winner.conversation
    if conversation.race is None:
        raise ForkmuxError(
            f"{winner.name} is not in a race.",
            f"`{pairs.command('apply', conversation)}` brings in the work of any fork.",
        )
    pair = pairs.pair_of(app, conversation)
    apply.between_turns(app, pair, timeout, lambda _: apply.rehearse(app, pair))
    if keep:
        return Choice(winner, [])
    survey = Survey(app)
    others = [v for v in race.entrants(app, conversation.race, survey) if v.name != winner.name]
    return Choice(winner, [remove.plan(app, view, survey) for view in others])


def pick(
    app: App, choice: Choice, *, remove_others: bool = True, timeout: float | None = None
) -> Picked:
    winner, removals = choice.winner, choice.removals if remove_others else []
    conclusion = conclusions.last_answer(conclusions.own_turns(app, winner))
    pair = pairs.pair_of(app, winner.conversation)
    with journal.begin(app, "pick", f"the pick of {winner.name}", undoable=True) as steps:
        applied = apply.between_turns(app, pair, timeout, partial(apply.bring_in, app, steps, pair))
        for removal in removals:
            remove.carry_out(app, steps, removal)
    parent = app.conversations.get(winner.conversation.parent or "")
    news = _news(winner, applied, conclusion)
    delivered = bool(parent and quiet.tell(app, Survey(app).of(parent), news))
    return Picked(applied, [removal.top for removal in removals], delivered)


def _news(winner: View, applied: Applied, conclusion: str) -> str:
    conversation = winner.conversation
    files = listing(changes.stat(applied.files))
    parts = [
        f"The race {conversation.race} is over, and {winner.name} ({conversation.agent}) was "
        f"picked. The task was:\n{excerpt(conversation.question or '')}",
        f"Its work is now in your files, uncommitted:\n{files}"
        if files
        else "It had no changes left to apply.",
        conclusion and f"It concluded:\n{excerpt(conclusion)}",
        "There is nothing to do now. Read those files again before you edit them.",
    ]
    return "\n\n".join(filter(None, parts))
