"""Giving one task to several agents, each a fork from the same turn and the same files."""

import shlex
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from forkmux.agents import Ability, Agent
from forkmux.core import App, journal
from forkmux.core.call import Event
from forkmux.core.conversations import ConversationState, Snapshot, transcripts
from forkmux.core.conversations.snapshot import open_runs
from forkmux.core.delivery import deliver, idle
from forkmux.core.delivery.await_turn import Progress, Watch
from forkmux.core.failures import translated
from forkmux.core.runs import opening, stopping
from forkmux.model import (
    ForkmuxError,
    NamedTuple,
    NeedsUser,
    NotFound,
    TimedOut,
    UsageError,
    counted,
    names,
    races,
)
from forkmux.model.conversation import Context, Conversation
from forkmux.model.races import Entry
from forkmux.model.turns import turns_to_keep
from forkmux.system import log, waiting
from forkmux.workflows.fork import inheritance, planning, sources, work_dir
from forkmux.workflows.fork.fork import fork
from forkmux.workflows.fork.request import ForkRequest
from forkmux.workflows.race.steps import Entered


class Started(NamedTuple):
    name: str
    entrants: list[ConversationState]  # in the order given
    failures: dict[str, ForkmuxError]  # by the name that the entrant would have had


def start(app: App, task: ForkRequest, entries: Sequence[Entry], check: str | None) -> Started:
    """`task` is the fork that each entrant is, less its agent and model. `task.race` names it.

    `task.host` is one for all, or has one for each, with commas.
    """
    deliver.check_text(task.prompt or "")
    planning.check(task)
    source = sources.find(app, task)
    hosts = _hosts(app, task.host, entries)
    if here := hosts.count(None):
        opening.check_room(app, len(open_runs(app)) + here - 1)
    name = _name(app, task)
    called = races.entrant_names(name, entries, app.conversations.names())
    requests = [
        task._replace(race=name, name=entrant, agent=entry.agent, model=entry.model, host=host)
        for entry, entrant, host in zip(entries, called, hosts, strict=True)
    ]
    agents = [inheritance.decide(app, request, source).agent for request in requests]
    _require_usable([agent for agent, host in zip(agents, hosts, strict=True) if host is None])
    shared = _starting_line(app, task, source, check)
    with (
        app.lock(f"race-{names.name_from(name, 'race')}"),
        journal.begin(app, "race", f"the start of the race {name}") as steps,
    ):
        _name(app, task._replace(race=name))  # another command may have taken it meanwhile
        parent, began = source.parent, time.time()
        enrolled = parent.conversation.id if parent and not parent.tracked else None
        steps.record(entered := Entered(name, began, enrolled, check))
        outcomes = _fork_all(app, name, [request._replace(**shared) for request in requests])
        failures = {n: e for n, e in outcomes.items() if isinstance(e, ForkmuxError)}
        started = [c for c in outcomes.values() if isinstance(c, Conversation)]
        if not started:
            raise _nobody_started(failures)
        # Lists go by age, and should not show who happened to start faster.
        first = min(conversation.created for conversation in started)
        for place, conversation in enumerate(started):
            app.conversations.update(conversation.id, created=first + place / 1e6)
        entered.complete(app)
    # One whose start hangs keeps its pane, and may join in later.
    return Started(name, [e for e in entrants(app, name) if e.name not in failures], failures)


def entrants(app: App, race: str, snapshot: Snapshot | None = None) -> list[ConversationState]:
    snapshot = snapshot or Snapshot(app)
    return [snapshot.of(member) for member in app.conversations.all() if member.race == race]


def named(app: App, text: str | None) -> str:
    """The race with this name or this entrant. With neither, the only race."""
    known = list(dict.fromkeys(c.race for c in app.conversations.all() if c.race))
    entrant = app.conversations.named(text or "")
    if text in known or (text is None and len(known) == 1):
        return text or known[0]
    if entrant and entrant.race:
        return entrant.race
    if not known:
        raise NotFound("There is no race.", "Start one with `forkmux race`.")
    cause = f"There is no race {text[:100]!r}." if text is not None else "There are several races."
    raise NotFound(cause, f"Name one of: {', '.join(known)}.")


def follow(
    app: App,
    states: Sequence[ConversationState],
    timeout: float | None,
    *,
    patient: bool,
    on_change: Callable[[Watch], None],
) -> list[Watch]:
    """Until nobody is at work, or the time is up. If `patient`, a dialog counts as work."""
    watches = [Watch(app, state) for state in states]
    under_way = (Progress.WORKING, Progress.AT_DIALOG)
    awaited = under_way if patient else (Progress.WORKING,)

    def finished() -> bool:
        for watch in watches:
            if (before := watch.progress) in under_way and watch.look() is not before:
                on_change(watch)
        return not any(watch.progress in awaited for watch in watches)

    waiting.until(finished, timeout, slowest=0.3)
    return watches


def require_ended(name: str, watches: Sequence[Watch], timeout: float | None) -> None:
    again = f"`forkmux compare {shlex.quote(name)}`"
    if working := [watch.state.name for watch in watches if watch.progress is Progress.WORKING]:
        cause = f"Still at work after {timeout:g} s: {', '.join(working)}."
        raise TimedOut(cause, f"They race on. Look again with {again}.")
    if stuck := [watch.state.name for watch in watches if watch.progress is Progress.AT_DIALOG]:
        cause = f"Waiting at a dialog: {', '.join(stuck)}."
        raise NeedsUser(cause, f"Answer with `forkmux jump NAME`, and then run {again}.")


def _name(app: App, task: ForkRequest) -> str:
    taken = {conversation.race for conversation in app.conversations.all() if conversation.race}
    if task.race is None:
        return names.unique(names.name_from(task.prompt or "", "race"), taken)
    if task.race in taken:
        raise ForkmuxError(f"There is a race {task.race} already.", "Choose another --name.")
    return names.checked(task.race)


def _hosts(app: App, given: str | None, entries: Sequence[Entry]) -> list[str | None]:
    if given is None:
        return [None] * len(entries)
    from forkmux.core.hosts import choosing

    words = [word.strip() for word in given.split(",")]
    if len(words) not in (1, len(entries)):
        cause = f"--host names {len(words)} machines for {counted(len(entries), 'entrant')}."
        raise UsageError(cause, "Name one for all, or one for each, as in big,big,local.")
    words *= len(entries) // len(words)
    return choosing.resolve(app, words, [entry.agent for entry in entries])


def _require_usable(agents: list[Agent]) -> None:
    distinct = {agent.name: agent for agent in agents}.values()
    for agent in distinct:
        agent.require(Ability.STATUS, "A race needs to know when it has finished. Leave it out.")
    with ThreadPoolExecutor() as pool:  # each may start a program to find out
        logins = list(pool.map(lambda agent: agent.backend.login_state(), distinct))
    for agent, login in zip(distinct, logins, strict=True):
        if login.logged_in is False:
            cause = f"{agent.name} is not logged in, so the race was not started."
            hint = f"Run `forkmux provider login {agent.name}`, or leave it out."
            raise ForkmuxError(cause, hint, detail=login.detail)


def _starting_line(
    app: App, task: ForkRequest, source: sources.ForkSource, check: str | None
) -> dict[str, Any]:
    """What every entrant's request shares, fixed before the first one starts."""
    parent = source.parent
    files = work_dir.starting_files(app, task, parent)
    if files is None:
        cause = "A race needs a git repository, to give each entrant files of its own."
        raise ForkmuxError(cause, "Run `git init` in the parent's folder.")
    files = files._replace(config=files.config._replace(check=check or files.config.check))
    if parent is None:
        return {"start": files}
    # A name, because a state belongs to the thread that made it.
    ref = parent.conversation.id if parent.tracked or parent.is_open else task.source
    at = _last_turn(app, task, parent, source.caller) if files.turn is None else files.turn
    return {"start": files, "source": ref, "at": at}


def _last_turn(
    app: App, task: ForkRequest, parent: ConversationState, caller: ConversationState | None
) -> int | None:
    """A parent that can go on talking during the start is cut at the turn that it has now."""
    is_caller = caller and caller.conversation.id == parent.conversation.id
    stands_still = not parent.is_open or is_caller
    if task.context is Context.NONE or stands_still or not parent.agent.can(Ability.FORK_AT):
        return task.at
    turns = len(transcripts.turns_so_far(app, parent))
    if task.at is not None:
        return turns_to_keep(task.at, turns)
    if turns > 1 and idle.mid_turn(app, parent):
        app.notice(f"{parent.name} is in the middle of a turn, which the entrants will not know.")
        return turns - 1
    return turns or None


def _fork_all(
    app: App, race: str, requests: list[ForkRequest]
) -> dict[str, Conversation | ForkmuxError]:
    """All at once. The outcomes are in the order of the requests."""
    outcomes: dict[str, Conversation | ForkmuxError] = {}
    order = [request.name or "" for request in requests]

    def enter(name: str, request: ForkRequest) -> None:
        def emit(event: Event) -> None:
            text = event.text if name in event.text else f"{name}: {event.text}"
            app.call.emit(event._replace(text=text))

        own = App(app.call._replace(emit=emit))
        try:
            forked = fork(own, request)
            if forked.hint:
                app.notice(forked.hint)
            outcomes[name] = forked.state.conversation
        except ForkmuxError as error:
            unconfirmed = own.conversations.named(name) if request.host else None
            if unconfirmed:  # it races if its host has made it, and the next list tells
                app.warn(error.cause)
            outcomes[name] = unconfirmed or error
        except Exception as error:  # whatever it is, the others race on
            log.failure(error)
            outcomes[name] = translated(error)
        finally:
            own.close()

    entries = zip(order, requests, strict=True)
    threads = [threading.Thread(target=enter, args=entry, daemon=True) for entry in entries]

    def called_off() -> bool:
        # A thread cannot be interrupted, but its fork gives up once its agent has been stopped.
        stopping.stop(app, *(state for state in entrants(app, race) if state.run), wait=False)
        return not any(thread.is_alive() for thread in threads)

    try:
        for thread in threads:
            thread.start()
        # Not `join`: on Python 3.11, Ctrl-C there marks a running thread as ended.
        waiting.until(lambda: len(outcomes) == len(requests), None, slowest=0.02)
    except KeyboardInterrupt:
        app.progress("Calling off the race…")
        waiting.until(called_off, None)
        raise
    return {name: outcomes[name] for name in order}


def _nobody_started(failures: dict[str, ForkmuxError]) -> ForkmuxError:
    lines = [f"{name}: {error.cause}\n{error.detail}".strip() for name, error in failures.items()]
    first = next(iter(failures.values()))
    cause, detail = "No entrant could start.", "\n".join(lines)
    if isinstance(first, TimedOut):
        return TimedOut(cause, "Run each agent by hand to see what it waits for.", detail=detail)
    return ForkmuxError(cause, first.hint, detail=detail)
