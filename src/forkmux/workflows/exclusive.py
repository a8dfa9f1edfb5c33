"""Changing a fork's or its parent's files while no agent and no other command works on them."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TypeVar

from forkmux.model.errors import ForkmuxError, TimedOut
from forkmux.system.waiting import until
from forkmux.workflows import journal, quiet, subjects
from forkmux.workflows.app import App
from forkmux.workflows.pairs import Pair, fork_lock
from forkmux.workflows.progress import progress
from forkmux.workflows.repository_lock import repository_lock

T = TypeVar("T")
RequireIdle = Callable[[], None]


class _TurnBegan(Exception):
    pass


def run(
    app: App, pair: Pair, tops: list[Path], timeout: float | None, work: Callable[[RequireIdle], T]
) -> T:
    """Do `work` under the pair's locks, between the turns of the agents in the checkouts `tops`.

    It calls its argument just before it writes. If a turn has begun by then, it is left, and done
    afresh after that turn: the agent may itself need the locks. `timeout` covers all the waiting.
    """
    started, concerned = time.monotonic(), quiet.working_in(*tops)

    def time_left() -> float | None:
        return None if timeout is None else max(timeout - (time.monotonic() - started), 0)

    def require_idle() -> None:
        if quiet.at_work(app, concerned):
            raise _TurnBegan

    while True:
        quiet.wait_for(app, concerned, time_left())
        try:
            with _locks(app, pair, time_left):
                return work(require_idle)
        except _TurnBegan:
            continue


@contextmanager
def _locks(app: App, pair: Pair, time_left: Callable[[], float | None]) -> Iterator[None]:
    fork = pair.conversation
    with ExitStack() as held:

        def take_all() -> bool:
            # The parent may be an entrant of a race, whose check is running.
            locks = [fork_lock(app, key, wait=False) for key in (fork.id, fork.parent) if key]
            locks.append(repository_lock(app, pair.fork.common, wait=False))
            if all(held.enter_context(lock) for lock in locks):
                return True
            held.close()
            return False

        with progress(app, "Waiting for another forkmux command"):
            if not until(take_all, time_left()):
                raise TimedOut(
                    f"Another forkmux command is still at work on {fork.name} or its repository, "
                    "so nothing was changed.",
                    "Try again when it has finished. A race's check may take minutes.",
                )
        journal.recover(app)  # whoever held the locks last may have died half way
        subjects.require_unstuck(app, [fork.id], [str(pair.fork.top), str(pair.parent.top)])
        if not pair.fork.top.exists():
            raise ForkmuxError(f"{fork.name} has just been deleted.", "See `forkmux ls`.")
        yield
