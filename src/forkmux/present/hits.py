"""What a search has found."""

import time

from forkmux.agents.kit.records import timestamp
from forkmux.core.conversations import ConversationState
from forkmux.model import NamedTuple, counted, one_line
from forkmux.model.attention import Attention
from forkmux.present import shapes
from forkmux.present.cells import Aside, Cell, Lines
from forkmux.system import paths
from forkmux.workflows.browse.search import Hit


class Found(NamedTuple):
    """The fields of a Conversation, and where the words are."""

    id: str
    name: str
    agent: str
    agent_id: str | None
    parent: str | None
    status: str
    cwd: str
    pane: str | None
    worktree: shapes.Worktree | None
    lane: tuple[str, ...]
    task: str | None
    attention: Attention | None
    host: str | None
    last_seen: float | None
    ref: str
    title: str  # the start of its first prompt
    match: str | None
    turn: int | None
    date: str


def found(hit: Hit, state: ConversationState) -> Found:
    return Found(
        **shapes.conversation(state)._asdict(),
        ref=hit.ref,
        title=hit.title,
        match=hit.match.text if hit.match else None,
        turn=hit.match.turn if hit.match else None,
        date=timestamp(hit.modified),
    )


def lines(hits: list[Hit], limit: int) -> Lines:
    for hit in hits:
        date = time.strftime("%Y-%m-%d %H:%M", time.localtime(hit.modified))
        facts = f"  {hit.conversation.agent}  {paths.short(hit.handle.cwd)}  {date}"
        yield [(hit.ref, "cyan"), (facts, "dim")]
        yield ["  ", one_line(hit.title, 60), (f"  ({counted(hit.turns, 'turn')})", "dim")]
        if match := hit.match:  # every second part is one of the words
            parts: list[Cell] = [(p, "bold" if n % 2 else "") for n, p in enumerate(match.parts)]
            yield [(f"  turn {match.turn}: ", "dim"), *parts]
        yield ""
    if hits:
        yield Aside("Resume one with `forkmux jump REF`, or fork it with `forkmux fork REF`.")
    else:
        yield Aside("No conversation has all of those words.")
    if len(hits) == limit:
        yield Aside("There may be more: raise --limit.")
