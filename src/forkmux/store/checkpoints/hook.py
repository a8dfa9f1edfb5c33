"""Taking a checkpoint for an agent's hook. Whatever goes wrong, the turn goes on in time."""

import json
import os
import signal
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from forkmux.model import ForkmuxError, one_line
from forkmux.model.checkpoints import Checkpoint
from forkmux.store.checkpoints import schedule, settings, store, taking
from forkmux.store.checkpoints.store import Store
from forkmux.store.config import Config
from forkmux.system.git import Git, checkout, status
from forkmux.system.spawning.git import EarlyStatus, may_be_in_checkout


def run(
    early: EarlyStatus, given: bytes, agent: str, moment: str, turn_key: str = "", project: str = ""
) -> None:
    """`turn_key` is where the hook's JSON has the turn's id. `project` is where the agent began.

    This process must lead its own process group.
    """
    _set_time_limit(Config().checkpoint_timeout, _leave)
    try:
        call = json.loads(given)
    except ValueError:  # it was too long to be read whole
        return
    try:
        around = _containing(".")
        git = _checkout(around, project)
    except (OSError, ForkmuxError):  # the folder is gone, or git will not work in it
        return
    if git is None or call.get("agent_id"):  # a subagent's turn is a tool call
        return
    about = Checkpoint(
        store.now(),
        moment,
        str(git.top),
        agent=agent,
        conversation=call["session_id"],
        turn=call.get(turn_key),
        transcript=call.get("transcript_path"),
    )
    try:
        _take(store.of(git), git, early if git is around else None, about)
    except ForkmuxError as error:
        _note_gap(git, about, one_line(f"{error.cause} {error.detail or error.hint}", 300))
    except OSError as error:
        _note_gap(git, about, f"{error.strerror}.")


def _leave() -> NoReturn:
    """With the programs that this process has started."""
    signal.signal(signal.SIGTERM, lambda number, frame: None)
    if os.getpgrp() == os.getpid():
        os.killpg(0, signal.SIGTERM)
    os._exit(0)


def _checkout(around: Git | None, project: str) -> Git | None:
    """An agent that has changed into a submodule, or into another project, still has its own."""
    if not project or os.path.realpath(project) == os.getcwd():
        return around
    own = _containing(project)
    return around if own is None or (around and around.common == own.common) else own


def _containing(folder: str) -> Git | None:
    return checkout.containing(folder, os.environ) if may_be_in_checkout(folder) else None


def _take(kept: Store, git: Git, early: EarlyStatus | None, about: Checkpoint) -> None:
    config = settings.load()
    if settings.why_off(config, git):
        return

    def give_up() -> NoReturn:
        _note_gap(git, about, f"It took longer than {config.checkpoint_timeout:g} s.")
        with suppress(OSError, ForkmuxError):
            schedule.start_catching_up(git)
        _leave()

    _set_time_limit(config.checkpoint_timeout, give_up)
    if schedule.is_at_work(kept, "catch-up"):
        _note_gap(git, about, "An earlier one, which had taken too long, was still being finished.")
        return
    printed = early.output() if early else None
    found = status.parse(printed) if printed else status.of(git)
    taking.take(kept, git, found, config, about, when_read=_let_the_turn_go_on)
    with suppress(OSError):  # the checkpoint stands, so this is no gap
        schedule.start_if_due(config, kept)


def _let_the_turn_go_on() -> None:
    """This process ends, and a copy of it does the rest. That has its locks, and no time limit."""
    if os.fork():
        os._exit(0)
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):  # an agent may wait until they close
        os.dup2(nowhere, stream)


def _set_time_limit(seconds: float, then: Callable[[], NoReturn]) -> None:
    signal.signal(signal.SIGALRM, lambda number, frame: then())
    signal.setitimer(signal.ITIMER_REAL, seconds)


def _note_gap(git: Git, about: Checkpoint, problem: str) -> None:
    """Without the lock, which may be what it was waiting for."""
    kept = store.of(git)
    with suppress(OSError):  # `log` shows a gap all the same
        kept.create(git)
        kept.append(about._replace(time=store.now(), problem=problem))
