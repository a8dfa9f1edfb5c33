"""What an agent at a dialog asks, and since when."""

import time

from forkmux.agents import base
from forkmux.core import App
from forkmux.core.attention import summaries
from forkmux.core.attention.learning import Learner
from forkmux.core.conversations import ConversationState
from forkmux.model import ForkmuxError, one_line
from forkmux.model.attention import Attention, Reason
from forkmux.store.inbox import Inbox
from forkmux.system import files


class Dialogs:
    def __init__(self, app: App, inbox: Inbox, learner: Learner) -> None:
        self._app = app
        self._inbox = inbox
        self._learner = learner
        self._captured: dict[str, tuple[float, Attention]] = {}  # with when, by conversation

    def of(self, state: ConversationState) -> Attention:
        key, now = state.conversation.id, time.time()
        captured, attention = self._captured.get(key, (0, None))
        # tmux counts whole seconds.
        if attention and (not state.pane or captured > state.pane.last_active + 1):
            return attention
        dialog = self._shown(state)
        asks = summaries.without_secrets(dialog.text, [self._app.call.environ, state.agent.environ])
        reason = Reason.LIMITED if dialog.is_limit else Reason.WAITING
        detail = one_line(asks, summaries.DETAIL_WIDTH)
        attention = Attention(reason, self._since(state, detail, now), detail)
        self._captured[key] = now, attention
        return attention

    def forget(self, conversation: str) -> None:
        self._captured.pop(conversation, None)

    def _shown(self, state: ConversationState) -> base.Dialog:
        try:
            dialog = state.agent.observer.dialog(state.instance) if state.instance else None
        except ForkmuxError:
            dialog = None
        return dialog or base.Dialog("")

    def _since(self, state: ConversationState, detail: str, now: float) -> float:
        """Stored, so that it is the same in every command for as long as the dialog is."""
        # Without spaces, since a pane of another width breaks its lines elsewhere.
        dialog = files.sha256("".join(detail.split())[:100].encode())[:16]
        known = self._inbox.of(state.conversation.id)
        process_started = state.instance.process.started if state.instance else 0
        if known.dialog == dialog and known.asked >= process_started - 1:
            return known.asked
        # No agent records when it began to ask, but it has been silent since then.
        stored = self._learner.listing(state)
        if stored and stored.modified > process_started:
            asked = min(stored.modified, now)
        else:
            asked = max(state.pane.last_active, process_started) if state.pane else now
        self._inbox.save(known.id, dialog=dialog, asked=asked)
        return asked
