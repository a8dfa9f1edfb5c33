"""What a fork has said and spent since it left its parent."""

from forkmux.core import App
from forkmux.core.conversations import transcripts
from forkmux.core.conversations.state import ConversationState
from forkmux.model.conversation import Conversation, Kind
from forkmux.model.turns import Turn

# Stored transcripts hold this marker, so its words must not change.
SYNC_NEWS = "Your parent's new work was merged into your files."
_LONGEST_OPENING = 600  # seconds. A later first run is the revival of an imported conversation


def own_turns(app: App, state: ConversationState) -> list[Turn]:
    turns = transcripts.turns_so_far(app, state)
    return turns[count_inherited(app, state.conversation, turns) :]


def count_inherited(app: App, fork: Conversation, turns: list[Turn]) -> int:
    """The last of them is noted when it is first needed, so that forking reads no transcript."""
    if fork.kind is Kind.ROOT or not turns:
        return 0
    noted = (app.conversations.get(fork.id) or fork).last_inherited
    if noted in (ids := ["", *(turn.id for turn in turns)]):
        return ids.index(noted)
    # What it inherited may be dated as late as the moment at which it was opened.
    run = app.runs.first(fork.id)
    opened = run.started if run and run.started < fork.created + _LONGEST_OPENING else fork.created
    count = next((n for n, turn in enumerate(turns) if turn.began_since(opened)), len(turns))
    if run and noted is None:
        app.conversations.update(fork.id, last_inherited=ids[count])
    return count


def substantial(turns: list[Turn]) -> list[Turn]:
    """Those with an answer. A nod to a sync counts only if there is no other."""
    answered = [turn for turn in turns if turn.answer]
    return [turn for turn in answered if SYNC_NEWS not in turn.prompt] or answered


def last_answer(turns: list[Turn]) -> str:
    return "".join(turn.answer for turn in substantial(turns)[-1:]).strip()
