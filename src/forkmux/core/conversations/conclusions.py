"""What a fork has said and spent since it left its parent."""

import itertools

from forkmux.core.app import App
from forkmux.core.conversations import transcripts
from forkmux.core.conversations.state import ConversationState
from forkmux.model.turns import Turn

SYNC_NEWS = "Your parent's new work was merged into your files."


def own_turns(app: App, state: ConversationState) -> list[Turn]:
    """Without those that it inherited, which may be dated as late as the moment of the fork."""
    turns, run = transcripts.turns_so_far(app, state), app.runs.first(state.conversation.id)
    opened = run.started if run else state.conversation.created
    return list(itertools.dropwhile(lambda turn: not _began_after(opened, turn), turns))


def _began_after(moment: float, turn: Turn) -> bool:
    started = turn.started or 0
    slack = 1 if started % 1 == 0 else 0  # some agents keep time in whole seconds
    return started + slack > moment


def substantial(turns: list[Turn]) -> list[Turn]:
    """Those with an answer. A nod to a sync counts only if there is no other."""
    answered = [turn for turn in turns if turn.answer]
    return [turn for turn in answered if SYNC_NEWS not in turn.prompt] or answered


def last_answer(turns: list[Turn]) -> str:
    return "".join(turn.answer for turn in substantial(turns)[-1:]).strip()
