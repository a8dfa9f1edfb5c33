"""Changing a fork's or its parent's files while no agent and no other command works on them."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TypeVar

from forkmux.core import App, journal, subjects
from forkmux.core.delivery import idle
from forkmux.core.worktrees import mirrors
from forkmux.core.worktrees.checkouts import Checkouts, fork_lock
from forkmux.model import ForkmuxError, TimedOut
from forkmux.system.waiting import until

T = TypeVar("T")
RequireIdle = Callable[[], None]


class _TurnBegan(Exception):
    pass


def run(
    app: App,
    checkouts: Checkouts,
    tops: list[Path],
    timeout: float | None,
    work: Callable[[RequireIdle], T],
) -> T:
    """Do `work` under the pair's locks, between the turns of the agents in the checkouts `tops`.

    It calls its argument just before it writes. If a turn has begun by then, it is left, and done
    afresh after that turn: the agent may itself need the locks. `timeout` covers all the waiting.
    """
    started, concerned = time.monotonic(), idle.working_in(*tops)
    fork = checkouts.conversation

    def time_left() -> float | None:
        return None if timeout is None else max(timeout - (time.monotonic() - started), 0)

    def require_idle() -> None:
        if idle.at_work(app, concerned):
            raise _TurnBegan
        if fork.host and not mirrors.read(checkouts.fork).is_between_turns:  # a screen has pulled
            raise _TurnBegan

    while True:
        idle.wait_for(app, concerned, time_left())
        if fork.host:
            from forkmux.core.worktrees import pulling

            pulling.pull_between_turns(app, fork, checkouts.fork, checkouts.parent, time_left())
        try:
            with _locks(app, checkouts, time_left):
                return work(require_idle)
        except _TurnBegan:
            continue


@contextmanager
def _locks(app: App, checkouts: Checkouts, time_left: Callable[[], float | None]) -> Iterator[None]:
    fork = checkouts.conversation
    with ExitStack() as held:

        def take_all() -> bool:
            # The parent may be an entrant of a race, whose check is running.
            locks = [fork_lock(app, key, wait=False) for key in (fork.id, fork.parent) if key]
            locks.append(app.repository_lock(checkouts.fork.common, wait=False))
            if all(held.enter_context(lock) for lock in locks):
                return True
            held.close()
            return False

        with app.progress_if_slow("Waiting for another forkmux command"):
            if not until(take_all, time_left()):
                raise TimedOut(
                    f"Another forkmux command is still at work on {fork.name} or its repository, "
                    "so nothing was changed.",
                    "Try again when it has finished. A race's check may take minutes.",
                )
        journal.recover(app)  # whoever held the locks last may have died half way
        folders = [str(checkouts.fork.top), str(checkouts.parent.top)]
        subjects.require_unstuck(app, [fork.id], folders)
        if not checkouts.fork.top.exists():
            raise ForkmuxError(f"{fork.name} has just been deleted.", "See `forkmux ls`.")
        yield
