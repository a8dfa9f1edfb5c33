"""Replying to a conversation from a screen: with keys at its dialog, and else with a message."""

import queue
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress

from forkmux.core import App
from forkmux.core.attention import note_visit
from forkmux.core.conversations import ConversationState, Snapshot, resolve, transcripts
from forkmux.core.delivery import deliver
from forkmux.core.runs import sending
from forkmux.model import ForkmuxError, NamedTuple
from forkmux.model.conversation import Conversation, Message, Status
from forkmux.model.turns import Turn
from forkmux.store import drafts
from forkmux.workflows.attend.dialogs import Dialogs, Effect, Key, Outcome, Transcript

# Seconds between looks. One that does not run can be found only among all the processes.
_AT_DIALOG, _RUNNING, _NOT_RUNNING = 0.15, 0.3, 2
_AT_DIALOG_ON_HOST, _ON_HOST = 0.4, 1
_REREAD = 1.5  # seconds between readings of the last answer

saved_draft = drafts.read
save_draft = drafts.keep


class Dialog(NamedTuple):
    number: int  # another number is another dialog, however alike they look
    screen: str  # with its colours


class Exchange(NamedTuple):
    """The end of a conversation."""

    prompt: str = ""
    answer: str = ""
    trouble: str = ""
    undelivered: tuple[Message, ...] = ()


class View(NamedTuple):
    conversation: Conversation
    status: Status
    dialog: Dialog | None
    exchange: Exchange


class Press(NamedTuple):
    dialog: int  # the number of the one that the user saw
    key: Key


def follow(
    app: App, conversation: Conversation, presses: "queue.SimpleQueue[Press | None]"
) -> Iterator[View | Outcome]:
    """Each new view, and how each press went, until None is put among the presses."""
    state, transcript = resolve(app, conversation.id), Transcript()
    note_visit(app, state)
    dialogs = _dialogs(app, state, transcript)
    dialogs.look()
    last: View | None = None
    last_open = state
    waiting: deque[Press | None] = deque()
    exchange, read, reported = Exchange(), 0.0, None
    while True:
        if not dialogs.state.is_open and (successor := _successor(app, last_open)):
            dialogs.state = successor
            dialogs.look()
        if dialogs.state.is_open:
            last_open = dialogs.state
        state, screen = dialogs.state, dialogs.screen
        is_due = not last or last.status is not state.status or time.monotonic() - read > _REREAD
        if state.remote and last and last.status is state.status and not exchange.undelivered:
            is_due = is_due and state.remote != reported
        if screen is None and is_due:
            reported = state.remote
            exchange, read = _exchange(app, state, transcript), time.monotonic()
        if state.conversation.id != conversation.id:
            conversation = state.conversation
        dialog = None if screen is None else Dialog(dialogs.number, screen)
        view = View(conversation, state.status, dialog, exchange)
        if view != last:
            if last and not state.status.is_mid_turn and _is_in_sight(app):
                note_visit(app, state)  # a turn has ended before the user's eyes
            yield (last := view)
        pause = _AT_DIALOG if view.dialog else _RUNNING if state.instance else _NOT_RUNNING
        if state.remote:
            pause = _AT_DIALOG_ON_HOST if view.dialog else _ON_HOST
        with suppress(queue.Empty):
            waiting.append(presses.get(block=not waiting, timeout=pause))
            while True:
                waiting.append(presses.get_nowait())
        if not waiting:
            dialogs.look()
        elif press := waiting.popleft():
            if dialogs.is_in_text_field:
                press = _with_rest_of_word(press, waiting)
            yield dialogs.press(press.dialog, press.key)
        else:
            return


def send(app: App, conversation: Conversation, text: str) -> Message:
    """It is queued while the agent is busy or at a dialog, and revives a closed one."""
    return sending.send(app, resolve(app, conversation.id), text)


def _dialogs(app: App, state: ConversationState, transcript: Transcript) -> Dialogs:
    if not state.remote:
        return Dialogs(app, state, transcript)
    from forkmux.workflows.attend.remote_dialogs import RemoteDialogs

    return RemoteDialogs(app, state)


def _successor(app: App, gone: ConversationState) -> ConversationState | None:
    """One that the user started goes by its process, and gets another id once its agent has one."""
    before = gone.conversation
    if gone.tracked or before.agent_id or not gone.pane:
        return None
    now = Snapshot(app).in_pane(gone.pane.server, gone.pane.id)
    return now if now and now.conversation.agent == before.agent else None


def _with_rest_of_word(press: Press, waiting: deque[Press | None]) -> Press:
    """Checking the screen after every letter would not keep up with a typist."""
    while press.key.effect is Effect.TYPES and not press.key.text.endswith(" "):
        following = waiting[0] if waiting else None
        if not following or (following.dialog, following.key.effect) != (
            press.dialog,
            Effect.TYPES,
        ):
            break
        waiting.popleft()
        press = Press(press.dialog, Key(press.key.text + following.key.text, Effect.TYPES))
    return press


def _exchange(app: App, state: ConversationState, transcript: Transcript) -> Exchange:
    if state.remote:
        return _exchange_on_host(app, state)
    undelivered = tuple(deliver.undelivered(app, state))
    run = app.runs.latest(state.conversation.id) if state.status is Status.FAILED else None
    trouble = (run.last_lines or "") if run else ""
    try:
        turns = transcript.turns(app, state)
    except ForkmuxError as error:
        return Exchange(trouble=error.cause, undelivered=undelivered)
    own = turns[transcripts.count_inherited(app, state.conversation, turns) :]
    return _end_of(own, trouble, undelivered)


def _exchange_on_host(app: App, state: ConversationState) -> Exchange:
    from forkmux.core.conversations import glances
    from forkmux.core.hosts import requests

    fork = state.conversation
    try:
        own = glances.last_own_turns(app, fork, 1)
        asked = requests.Undelivered(fork.id, "pending")
        undelivered = glances.ask(app, fork, asked, requests.Messages).messages
    except ForkmuxError as error:
        return Exchange(trouble=f"{error.cause} {error.hint}")
    news = state.reported_attention
    return _end_of(own, news.detail if news and state.status is Status.FAILED else "", undelivered)


def _end_of(own: list[Turn], trouble: str, undelivered: tuple[Message, ...]) -> Exchange:
    if not own:
        return Exchange(trouble=trouble, undelivered=undelivered)
    last = own[-1]
    trouble = last.error.text if last.error else trouble
    answer = "" if last.answer == trouble else last.answer  # Claude Code records an error as both
    return Exchange(last.prompt, answer, trouble, undelivered)


def _is_in_sight(app: App) -> bool:
    """A screen may be left open in a window that nobody looks at."""
    pane = app.tmux.pane(app.call.pane) if app.call.pane else None
    return pane is None or pane.in_sight
