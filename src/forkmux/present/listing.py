"""Conversations as lines and tables, and what the user is told of one that has opened."""

import re
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache

from forkmux.core.attention import Tracker
from forkmux.core.conversations import ConversationState
from forkmux.core.worktrees.conflicts import has_conflict
from forkmux.model import counted, one_line
from forkmux.model.attention import Attention, Reason
from forkmux.model.conversation import Conversation, Delivery, Kind, Message, Status
from forkmux.present.cells import Aside, Cell, Lines, Table
from forkmux.system import paths, tmux

_COUNTED = (Status.WAITING, Status.BUSY, Status.IDLE, Status.UNKNOWN)

STATUS_STYLES = {
    Status.BUSY: "cyan",
    Status.WAITING: "yellow",
    Status.IDLE: "green",
    Status.FAILED: "red",
    Status.CLOSED: "dim",
    Status.UNKNOWN: "dim",
}
REASON_STYLES = {
    Reason.WAITING: "yellow",
    Reason.FAILED: "red",
    Reason.LIMITED: "red",
    Reason.CONFLICT: "red",
    Reason.DONE: "green",
}
short_path = paths.short  # for the screens, which lay out their own text


def why(conversation: Conversation) -> str:
    """One line on why it diverged from its parent."""
    if conversation.kind is Kind.ROOT:
        return f"started in {one_line(paths.short(conversation.cwd), 200)}"
    parts = [
        conversation.excerpt and f"on “{one_line(conversation.excerpt, 40)}”",
        conversation.question and one_line(conversation.question, 80),
        conversation.command and f"$ {one_line(conversation.command, 80)}",
    ]
    if conversation.continues:
        there = f" on {conversation.host}" if conversation.host else ""
        parts.insert(0, f"goes on in {conversation.agent}{there}")
    reason = ": ".join(filter(None, parts)) or f"a {conversation.kind} with no prompt"
    at = conversation.at_turn
    return reason if at is None else f"{reason} (after turn {at})"


def table(rows: Sequence[tuple[str, ConversationState]]) -> Table:
    """Each row is a conversation with the tree's guide lines to draw before it."""
    folder = cache(lambda cwd: one_line(paths.short(cwd), 300))
    needing = Tracker(rows[0][1].app).needing(state for _, state in rows) if rows else {}
    cells: list[list[Cell]] = [
        [
            f"{guide}{'●' if state.is_open else '○'} {state.name}",
            state.conversation.agent,
            _status(state, needing.get(state.conversation.id)),
            state.pane.id if state.pane else "",
            place_on_host(state) if state.remote else folder(state.conversation.cwd),
        ]
        for guide, state in rows
    ]
    return Table(["NAME", "AGENT", "STATUS", "PANE", "FOLDER"], cells, ends_in_path=True)


def place_on_host(state: ConversationState) -> str:
    """As scp names it. forkmux's own folders there are of no interest."""
    report = state.report
    if report and not report.cwd:
        return f"{state.conversation.host}: deleted there"
    folder = re.sub(r".*/\.forkmux-forks/", "…/", report.cwd) if report else ""
    return f"{state.conversation.host}:{one_line(folder, 300)}"


def last_seen(state: ConversationState) -> str | None:
    """For one whose host does not answer."""
    if state.remote is None or state.remote.is_current:
        return None
    seen = state.remote.seen
    return f"seen {_age(time.time() - seen)} ago" if seen else "not confirmed"


def _status(state: ConversationState, attention: Attention | None) -> Cell:
    if seen := last_seen(state):
        return f"{state.status}, {seen}", STATUS_STYLES[state.status]
    if has_conflict(state.conversation):
        return f"{state.status}, conflict", "red"
    if attention and attention.reason.value != state.status.value:
        return f"{state.status}, {attention.reason}", REASON_STYLES[attention.reason]
    return state.status, STATUS_STYLES[state.status]


def inbox(items: Sequence[tuple[ConversationState, Attention]], misses_visits: bool) -> Lines:
    if not items:
        yield "Nothing needs you."
        return
    now = time.time()
    cells: list[list[Cell]] = [
        [
            f"{'●' if state.is_open else '○'} {state.name}",
            state.conversation.agent,
            (attention.reason, REASON_STYLES[attention.reason]),
            _age(now - attention.since),
            state.conversation.host or (state.pane.id if state.pane else ""),
            one_line(attention.detail, 100),
        ]
        for state, attention in items
    ]
    where = "WHERE" if any(state.remote for state, _ in items) else "PANE"
    yield Table(["NAME", "AGENT", "REASON", "FOR", where, "DETAIL"], cells)
    down = {state.conversation.host: last_seen(state) for state, _ in items if last_seen(state)}
    for host, seen in down.items():
        yield Aside(f"{host} does not answer, so its forks are shown as they were {seen}.")
    if misses_visits:
        yield Aside("Run `forkmux setup`, so that visiting a pane marks it as seen.")


def _age(seconds: float) -> str:
    for unit, length in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= length:
            return f"{seconds // length:.0f}{unit}"
    return f"{max(seconds, 0):.0f}s"


def undelivered(name: str, message: Message) -> str:
    words = {Delivery.QUEUED: "is queued for", Delivery.SENT: "has not yet appeared in"}
    state = words.get(message.state, "did not reach")
    text = one_line(message.text, 40)
    return f"A message {state} {name}: “{text}”. See `forkmux send {name} --pending`."


def undelivered_on_hosts(states: Iterable[ConversationState]) -> Lines:
    for state in states:
        if count := state.report and state.report.undelivered:
            see = f"See `forkmux send {state.name} --pending`."
            yield Aside(f"{state.name} has yet to get {counted(count, 'message')}. {see}")


def counts_json(counts: Counter[Status], waiting: list[str], in_inbox: int) -> dict[str, object]:
    by_status = {status.value: counts[status] for status in _COUNTED}
    return {**by_status, "waiting_names": waiting, "inbox": in_inbox}


def counts_line(counts: Counter[Status], waiting: list[str], in_inbox: int) -> Lines:
    parts = [f"{counts[status]} {status}" for status in _COUNTED if counts[status]]
    if len(waiting) == 1:
        parts[0] += f" ({tmux.label(waiting[0][:20])})"  # tmux reads #[...] in our output
    if in_inbox:
        parts.append(f"{in_inbox} in inbox")
    if parts:
        yield ", ".join(parts)
