"""The watcher for `on_limit`. It lives while a turn is under way, or a reset is waited for."""

import os
import time
from contextlib import closing, suppress

from forkmux.core import App, Call, journal
from forkmux.core.attention import Tracker
from forkmux.core.conversations import ConversationState, Snapshot, limits
from forkmux.core.delivery import deliver
from forkmux.core.runs.panes import OUR_PLACES
from forkmux.model import ForkmuxError
from forkmux.model.attention import Reason
from forkmux.model.conversation import Status
from forkmux.model.go_on.limits import Handling, Limit
from forkmux.store.config import Config
from forkmux.store.go_on import limit_watch
from forkmux.store.go_on.limits import Limits
from forkmux.system import log, waiting
from forkmux.workflows.go_on import responding, telling
from forkmux.workflows.go_on.waits import Waits

_PAUSE = 2  # seconds between looks
_LONG_PAUSE = 30  # while there is only a distant reset to wait for
_LINGER = 15  # seconds; an agent's status and its transcript both lag behind its hook
_NOBODY = 1  # a pid with no agent above it, so that nothing is taken for an agent's tool call


def keep_watch(call: Call) -> None:
    woken = None
    # Asked again without the lock, as whoever found it taken meanwhile has started nothing.
    while limit_watch.last_woken() != woken:
        with App(call).lock(limit_watch.LOCK, wait=False) as is_ours:
            if not is_ours:
                return
            woken = _watch(call)


def _watch(call: Call) -> float:
    """Returns when it had last been woken, as of its last look."""
    config, waits, active = App(call).config, Waits(), time.monotonic()
    while True:
        woken = limit_watch.last_woken()
        with suppress(ForkmuxError):  # it is being edited, and the last good one holds
            config = App(call).config
        with closing(App(call, config)) as app:
            is_busy, resets = _look(app, config, waits)
        if is_busy:
            active = time.monotonic()
        is_lingering = time.monotonic() - active < _LINGER
        if not config.on_limit or not (is_lingering or resets):
            return woken
        if is_lingering:
            time.sleep(_PAUSE)
        else:
            _sleep_until_news(woken, min(resets))
        if limit_watch.last_woken() != woken:
            active = time.monotonic()


def _sleep_until_news(woken: float, reset: float) -> None:
    time.sleep(_PAUSE)
    waiting.until(
        lambda: limit_watch.last_woken() != woken or time.time() >= reset, _LONG_PAUSE, 1, 1
    )


def _look(app: App, config: Config, waits: Waits) -> tuple[bool, list[float]]:
    """Whether any turn is under way, and the resets that are waited for."""
    journal.recover(app)  # a watcher may have died in the middle of `continue`
    states = [state for state in Snapshot(app).open() if state.instance and config.on_limit]
    table, tracker, is_busy = Limits(app.database), Tracker(app), False
    for state in states:
        try:
            _attend(app, state, tracker, waits)
        except ForkmuxError as error:  # the others must not go unwatched for it
            log.failure(error)
        known = table.get(state.conversation.id)
        is_waited_for = known is not None and known.handling is not None and known.handling.is_wait
        is_at_work = state.status.is_mid_turn or deliver.pending(app, state.conversation.id)
        is_busy |= bool(is_at_work) and not is_waited_for
    still_open = {state.conversation.id for state in states}
    for limit in table.unfinished():
        if limit.id not in still_open:
            table.handle(limit, Handling.OVER)
            telling.take_back(app, limit.id)
    return is_busy, [limit.resets or 0 for limit in table.unfinished()]


def _attend(app: App, state: ConversationState, tracker: Tracker, waits: Waits) -> None:
    table = Limits(app.database)
    attention = tracker.of(state)  # which reads a transcript only when it has changed
    known = table.get(state.conversation.id)
    if known and known.handling and known.handling.is_wait:
        waits.attend(_as_its_user(app, state), state, known)
    elif known and known.handling is Handling.ACTING:  # by a watcher that has died
        table.handle(known, Handling.OVER)
        telling.stood_down(app, state, "It was interrupted.")
    elif (known and not known.handling) or (attention and attention.reason is Reason.LIMITED):
        _take_up(app, state, known, waits)


def _take_up(app: App, state: ConversationState, known: Limit | None, waits: Waits) -> None:
    limit = limits.of(app, state)
    if limit and limit.handling is None:
        responding.respond(_as_its_user(app, state), state, limit, may_wait=waits.may_begin(limit))
    elif limit is None and known and state.status is Status.IDLE:
        Limits(app.database).handle(known, Handling.OVER)


def _as_its_user(app: App, state: ConversationState) -> App:
    """This process has the environment of whichever agent started it, which is not for others."""
    theirs = {key: value for key, value in state.agent.environ.items() if key not in OUR_PLACES}
    ours = {key: value for key, value in app.call.environ.items() if key in OUR_PLACES}
    cwd = state.conversation.cwd if os.path.isdir(state.conversation.cwd) else "/"
    server = state.pane.server if state.pane else app.tmux
    call = app.call._replace(cwd=cwd, environ=theirs | ours, pid=_NOBODY, tmux=server, pane=None)
    return app.serving(call)
