"""A tool's work, on a thread of its own, so that it can outlast the call that began it."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future

from forkmux.api.serving import serving
from forkmux.core.call import Event, EventKind
from forkmux.mcp import results
from forkmux.mcp.arguments import Arguments
from forkmux.mcp.results import Result
from forkmux.mcp.tools import Use, Work
from forkmux.present import failures
from forkmux.workflows.tool_calls.caller import Caller, Identity


class Job:
    def __init__(self, run: Work, given: Arguments, who: Identity, latest_end: float) -> None:
        self.result: Future[Result] = Future()
        self.result.set_running_or_notify_cancel()  # so that a call which gives up leaves it be
        self.cancelled = threading.Event()
        self.doing: str | None = None
        self._ended: float | None = None
        self._notices: list[str] = []

        def work() -> Result:
            with serving(who.call._replace(emit=self._hear), recovers=False) as app:
                return run(Use(app, Caller(app, who.found), self.cancelled, latest_end), given)

        # If the client leaves, a check is stopped, and half a fork is rolled back by the next call.
        threading.Thread(target=self._run, args=[work], daemon=True).start()

    def ended_before(self, moment: float) -> bool:
        """By the monotonic clock."""
        return self._ended is not None and self._ended < moment

    def _hear(self, event: Event) -> None:
        if event.kind is EventKind.PROGRESS:
            self.doing = event.text
        elif str(event) not in self._notices:
            self._notices.append(str(event))

    def _run(self, work: Callable[[], Result]) -> None:
        try:
            result = work()
        except Exception as error:
            result = results.failure(failures.explained(error))
        self.result.set_result({**result, "notices": self._notices} if self._notices else result)
        self._ended = time.monotonic()
