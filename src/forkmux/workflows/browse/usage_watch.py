"""Keeping the rows' tokens and costs current. It does next to nothing while agents are idle."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field

from forkmux.core import App
from forkmux.core.conversations import ConversationState
from forkmux.model.conversation import Conversation
from forkmux.system import log
from forkmux.workflows.browse.entry import Spending
from forkmux.workflows.browse.monitor import Sample, last_output

_FIRST_WAIT, _SHORTEST_WAIT, _LONGEST_WAIT = 0.5, 2, 20  # seconds
_WAIT_FOR_HOST = 5  # seconds
_SHARE = 50  # while agents work, reading gets about one part in this many of the time


@dataclass
class _Machine:
    """This one, or a host."""

    not_before: float
    thread: threading.Thread | None = None
    signs: object = None  # they change when its agents may have spent something
    is_due: bool = False
    spending: dict[str, Spending] = field(default_factory=dict)


class UsageWatch:
    """It reads in a thread for each machine, as a long transcript or a host may take a while."""

    def __init__(self, new_app: Callable[[], App], on_news: Callable[[], None]) -> None:
        self.spending: dict[str, Spending] = {}  # by the conversation's id
        self._new_app, self._on_news = new_app, on_news
        first = time.monotonic() + _FIRST_WAIT
        self._machines: dict[str | None, _Machine] = defaultdict(lambda: _Machine(first))
        self._adding = threading.Lock()

    def notice(self, sample: Sample) -> None:
        by_host: dict[str | None, list[ConversationState]] = defaultdict(list)
        for state in sample.states.values():
            by_host[state.conversation.host].append(state)
        for host, states in by_host.items():
            machine = self._machines[host]
            signs = [(state.status, host and last_output(state)) for state in states]
            machine.is_due |= signs != machine.signs
            machine.signs = signs
            if host is None:
                has_output = any(s.pane and s.pane.last_active >= sample.recently for s in states)
                machine.is_due |= sample.is_full or has_output

    def read_if_due(self, sample: Sample) -> None:
        for host, machine in self._machines.items():
            is_reading = machine.thread is not None and machine.thread.is_alive()
            if not machine.is_due or is_reading or time.monotonic() < machine.not_before:
                continue
            machine.is_due = False
            everyone = (state.conversation for state in sample.states.values())
            if there := [one for one in everyone if one.host == host]:
                arguments = [machine, there]
                machine.thread = threading.Thread(target=self._read, args=arguments, daemon=True)
                machine.thread.start()

    def _read(self, machine: _Machine, conversations: list[Conversation]) -> None:
        from forkmux.core.usage import ledger

        started = time.thread_time()
        try:
            with closing(self._new_app()) as app:
                spenders = ledger.of(app, conversations)
            telling = (one for one in spenders if one.tallies or one.standing.context)
            found = {one.conversation.id: Spending.of(one) for one in telling}
            if found != machine.spending:
                with self._adding:
                    others = {k: v for k, v in self.spending.items() if k not in machine.spending}
                    machine.spending, self.spending = found, others | found
                self._on_news()
        except Exception as error:  # a traceback would be printed over the screen
            log.failure(error)
        wait = _WAIT_FOR_HOST if conversations[0].host else (time.thread_time() - started) * _SHARE
        machine.not_before = time.monotonic() + min(max(wait, _SHORTEST_WAIT), _LONGEST_WAIT)
