"""Reading a transcript only when it has changed, and storing what the inbox needs of it."""

import time

from forkmux.agents import Ability, base
from forkmux.core import App
from forkmux.core.attention import seen, summaries
from forkmux.core.conversations import ConversationState, limits, transcripts
from forkmux.model import ForkmuxError, NotFound, UnknownForm
from forkmux.model.conversation import Run
from forkmux.store.inbox import Inbox, Known

_SAVE_DELAY = 3  # seconds by which an agent's transcript may lag behind its screen
# While a turn is under way, reading it takes at most one part in this many of the time.
_READING_SHARE = 300
_KEPT = 30 * 24 * 3600  # seconds for which a closed pane or an untracked root is remembered


class Learner:
    def __init__(self, app: App, inbox: Inbox, inbox_started: float) -> None:
        self._app = app
        self._inbox = inbox
        self._inbox_started = inbox_started
        self._listings: dict[str, tuple[object, float, base.Stored | None]] = {}
        self._has_pruned = False

    def about_open(self, state: ConversationState, known: Known, *, even_if_old: bool) -> Known:
        """A history from before the inbox holds no news, so it is read only if `even_if_old`."""
        stored = self.listing(state)
        if stored is None or stored.stamp == known.stamp:
            return known
        if stored.modified < self._inbox_started and not even_if_old:
            return known
        if state.status.is_mid_turn and time.time() < known.read_after:
            return known
        return self._read(state, known, stored.stamp)

    def about_closed(self, state: ConversationState, known: Known, last_run: Run | None) -> Known:
        """It is read once after each run, and its agent's store is not looked at again."""
        stamp = f"closed {last_run.id if last_run else ''}"
        return known if known.stamp == stamp else self._read(state, known, stamp)

    def listing(self, state: ConversationState) -> base.Stored | None:
        """Its entry in the agent's store. An agent whose window is quiet has added nothing."""
        key, now = state.conversation.id, time.time()
        signs = state.status, state.conversation.agent_id, state.pane and state.pane.pid
        earlier_signs, looked, stored = self._listings.get(key, (None, 0, None))
        if state.pane and signs == earlier_signs and looked > state.pane.last_active + _SAVE_DELAY:
            return stored
        try:
            stored = state.agent.history.listing(state.handle())
        except (ForkmuxError, OSError):
            stored = None
        self._listings[key] = signs, now, stored
        return stored

    def _read(self, state: ConversationState, known: Known, stamp: str) -> Known:
        began, environs = time.time(), [self._app.call.environ]
        try:
            environs.append(state.agent.environ)
            # Not through `transcripts`, since a list must not put a cleaned-out history back.
            can_read = state.agent.can(Ability.READ)
            turns = state.agent.history.turns(state.handle()) if can_read else []
        except (NotFound, UnknownForm):
            turns = []
        except (ForkmuxError, OSError):  # it may pass, and `read` says what is wrong
            return known
        inherited = transcripts.count_inherited(self._app, state.conversation, turns, note=False)
        turns = turns[inherited:]
        if turns:
            limits.learn(self._app, state, turns)
        task, outcome = summaries.task_in(turns), summaries.outcome_of(turns)
        now = time.time()
        learnt = {
            "stamp": stamp,
            "read_after": now + (now - began) * _READING_SHARE if task else 0,
            "task": summaries.storable_task(task, environs) if task else known.task,
            "outcome": outcome.reason if outcome else None,
            "ended": outcome.since if outcome else 0,
            "detail": summaries.storable_detail(outcome, environs) if outcome else "",
        }
        if not state.tracked or self._app.conversations.get(known.id):  # not if just deleted
            self._prune(now)
            self._inbox.save(known.id, **learnt)
        return known._replace(**learnt)  # type: ignore[arg-type]

    def _prune(self, now: float) -> None:
        if not self._has_pruned:
            self._has_pruned = True
            self._inbox.forget_untracked(before=now - _KEPT)
            seen.forget_closed_panes(before=now - _KEPT)
