"""Acting between an agent's turns: files never change under a busy one."""

import os
from collections.abc import Callable
from pathlib import Path

from forkmux.core import App
from forkmux.core.conversations import ConversationState, Snapshot, discovery, limits, refs
from forkmux.core.conversations.snapshot import look_again
from forkmux.core.delivery import deliver
from forkmux.model import NeedsUser, TimedOut
from forkmux.model.attention import Reason
from forkmux.model.conversation import Conversation, Status, command
from forkmux.system.waiting import until

TIMEOUT = 30  # seconds to wait for a turn to end, when the user has not said
Concerned = Callable[[Conversation], bool]


def wait_for(
    app: App, concerned: Concerned, timeout: float | None, *, but_limited: bool = False
) -> None:
    """Until none of them is in the middle of a turn, but the one that asked.

    With `but_limited`, one that waits at a usage limit does not count.
    """

    def busy_one() -> ConversationState | None:
        state = at_work(app, concerned)
        return None if state and but_limited and limits.of(app, state) else state

    _wait_while(app, busy_one, timeout)


def wait_for_turn(
    app: App, state: ConversationState, timeout: float | None, *, but_limited: bool = False
) -> None:
    """As `wait_for`, for one conversation, which may be on a host."""
    key = state.conversation.id

    def busy_there() -> ConversationState | None:
        now = look_again(app, state)
        news = now.reported_attention
        is_excused = but_limited and news and news.reason is Reason.LIMITED
        return now if mid_turn(app, now) and not is_excused else None

    if state.remote:
        _wait_while(app, busy_there, timeout)
    else:
        wait_for(app, lambda other: other.id == key, timeout, but_limited=but_limited)


def _wait_while(
    app: App, busy_one: Callable[[], ConversationState | None], timeout: float | None
) -> None:
    announced = set()

    def is_idle() -> bool:
        state = busy_one()
        if state and state.status is Status.WAITING:
            cause = f"{state.name} is waiting for you, so nothing was changed."
            raise NeedsUser(cause, f"Answer it first: `{command('jump', state.conversation)}`.")
        if state and state.name not in announced:
            announced.add(state.name)
            app.progress(f"{state.name} is busy. Waiting for the end of its turn…")
        return state is None

    if not until(is_idle, timeout, slowest=0.5):
        cause = f"{' and '.join(sorted(announced))} stayed busy, so nothing was changed."
        raise TimedOut(cause, "Try again when the turn has ended.")


def at_work(app: App, concerned: Concerned) -> ConversationState | None:
    """One of them that is in the middle of a turn, other than the one that asked."""
    states = (v for v in Snapshot(app).open() if concerned(v.conversation) and mid_turn(app, v))
    return next((state for state in states if state.conversation.id != asker(app)), None)


def working_in(*tops: Path) -> Concerned:
    def concerned(conversation: Conversation) -> bool:
        folder = Path(os.path.realpath(conversation.cwd))
        return next((p for p in (folder, *folder.parents) if (p / ".git").exists()), None) in tops

    return concerned


def mid_turn(app: App, state: ConversationState) -> bool:
    if remote := state.remote:
        return remote.is_current and remote.report is not None and remote.report.is_mid_turn
    if state.status.is_mid_turn or state.is_starting:
        return True
    # A message on its way is about to start one.
    pending = deliver.pending(app, state.conversation.id) if state.status is Status.IDLE else []
    return any(message.submit for message in pending) and deliver.advance(app, state) is not None


def asker(app: App) -> str | None:
    """The id of the conversation whose tool call this command is."""
    caller = discovery.caller(app, discovery.Panes())
    return refs.calling(app, caller, Snapshot(app)).conversation.id if caller else None
