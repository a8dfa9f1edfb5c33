"""Conversations' histories: their turns, a fork's own among those, and our lasting copies."""

import time
from pathlib import Path

from forkmux.agents import Ability, Agent, Handle
from forkmux.core import App
from forkmux.core.conversations.state import ConversationState
from forkmux.model import ForkmuxError, NotFound, UnknownForm
from forkmux.model.conversation import Conversation, Kind
from forkmux.model.turns import Turn
from forkmux.system import files, paths

# Stored transcripts hold this marker, so its words must not change.
SYNC_NEWS = "Your parent's new work was merged into your files."
_QUICKEST_START = 0.005  # seconds. No agent begins a turn this soon after its pane is asked for
_LONGEST_OPENING = 600  # seconds. A later first run is the revival of an imported conversation


def turns(app: App, state: ConversationState, last: int | None = None) -> list[Turn]:
    if state.conversation.host:
        from forkmux.core.conversations import remote

        return remote.turns(app, state.conversation, last)
    state.agent.require(Ability.READ)
    return state.agent.history.turns(stored(app, state))[-(last or 0) :]


def turns_so_far(app: App, state: ConversationState) -> list[Turn]:
    """As `turns`, but none for a conversation that has no history or cannot be read."""
    try:
        can_read = state.conversation.host or state.agent.can(Ability.READ)
        return turns(app, state) if can_read else []
    except NotFound:
        return []


def turns_if_readable(app: App, state: ConversationState) -> list[Turn]:
    """As `turns_so_far`, for a caller that can do without a history in an unknown form too."""
    try:
        return turns_so_far(app, state)
    except ForkmuxError as error:
        if isinstance(error, UnknownForm) or state.conversation.host:  # which may be down
            return []
        raise


def stored(app: App, state: ConversationState) -> Handle:
    """Its handle. A closed one that the agent has cleaned out is first put back from our copy."""
    handle = state.handle()
    if not state.is_open:
        put_back(app, state.conversation, state.agent, even_if_deleted=False)
    return handle


def copy_folder(conversation_id: str) -> Path:
    return paths.state_dir("copies") / conversation_id


def received_folder() -> Path:
    """On a host: a folder for each fork, with the history that it came with."""
    return paths.state_location() / "received"


def remove_copies(conversation_id: str) -> None:
    files.remove(copy_folder(conversation_id))
    files.remove(received_folder() / conversation_id)


def save(app: App, conversation: Conversation, agent: Agent) -> None:
    if not conversation.agent_id or not agent.can(Ability.DELETE):
        return
    handle = Handle(conversation.agent_id, conversation.cwd)
    with app.lock(f"copy-{conversation.id}"):
        if agent.history.has(handle):
            agent.archive.export(handle, paths.state_dir("copies", conversation.id))


def try_to_save(app: App, conversation: Conversation, agent: Agent) -> None:
    """For when the copy is a precaution, and its failure should stop nothing."""
    try:
        save(app, conversation, agent)
    except (OSError, ForkmuxError) as error:
        app.warn(f"Could not keep a copy of {conversation.name}'s history: {error}")


def put_back(app: App, row: Conversation, agent: Agent, *, even_if_deleted: bool = True) -> None:
    folder = copy_folder(row.id)
    if not row.agent_id or not folder.exists():
        return
    handle = Handle(row.agent_id, row.cwd)
    with app.lock(f"copy-{row.id}"):
        if any(folder.iterdir()) and not agent.history.has(handle):
            # Whatever still watches a deleted conversation must not bring it back by reading it.
            if not even_if_deleted and app.conversations.lost_its_transcript(row.id):
                return
            agent.archive.restore(handle, folder)
            if row.kind is Kind.ROOT:  # which may have gone on, out of our sight
                made = max(path.stat().st_mtime for path in folder.rglob("*"))
                app.notice(
                    f"{agent.spec.title} has cleaned out {row.name}, so its history is "
                    f"forkmux's copy of {time.strftime('%Y-%m-%d %H:%M', time.localtime(made))}."
                )


def own_turns(app: App, state: ConversationState) -> list[Turn]:
    turns = turns_so_far(app, state)
    return turns[count_inherited(app, state.conversation, turns) :]


def count_inherited(app: App, fork: Conversation, turns: list[Turn], *, note: bool = True) -> int:
    """The last of them is noted when it is first needed, so that forking reads no transcript."""
    if fork.kind is Kind.ROOT or not turns:
        return 0
    noted = (app.conversations.get(fork.id) or fork).last_inherited
    if noted in (ids := ["", *(turn.id for turn in turns)]):
        return ids.index(noted)
    run = app.runs.first(fork.id)
    opened = opened_at(fork, run.started if run else None)
    own = (n for n, turn in enumerate(turns) if turn.began_since(opened + _QUICKEST_START))
    count = next(own, len(turns))
    if note and run and noted is None:
        app.conversations.update(fork.id, last_inherited=ids[count])
    return count


def opened_at(fork: Conversation, first_run: float | None) -> float:
    """What it inherited may be dated as late as this."""
    return first_run if first_run and first_run < fork.created + _LONGEST_OPENING else fork.created


def substantial(turns: list[Turn]) -> list[Turn]:
    """Those with an answer. A nod to a sync counts only if there is no other."""
    answered = [turn for turn in turns if turn.answer]
    return [turn for turn in answered if SYNC_NEWS not in turn.prompt] or answered


def last_answer(turns: list[Turn]) -> str:
    return "".join(turn.answer for turn in substantial(turns)[-1:]).strip()
