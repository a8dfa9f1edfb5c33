"""The facts about each entrant of a race. There is no score."""

import time
from collections.abc import Sequence
from itertools import chain

from forkmux.core import App, journal, remote_forks
from forkmux.core.conversations import ConversationState, successors, transcripts
from forkmux.core.conversations.snapshot import look_again
from forkmux.core.delivery import idle
from forkmux.core.hosts import outages
from forkmux.core.project import trust
from forkmux.core.usage import ledger
from forkmux.core.worktrees import changes, checking as fork_checks, checkouts
from forkmux.model import ForkmuxError, NamedTuple, races
from forkmux.model.go_on.spending import Spender, Spent, Standing, spent
from forkmux.model.turns import Turn
from forkmux.store import checks
from forkmux.store.checks import Check
from forkmux.system import files
from forkmux.system.git import checkout, diffs
from forkmux.workflows.race import race

_END_OF_LOG = 200_000  # bytes


class EntrantResult(NamedTuple):
    state: ConversationState
    busy: bool  # its turn has not ended, so the rest is provisional
    seconds: float | None = None  # spent in its own turns
    spenders: Sequence[Spender] = ()  # it, and then those whose place it has taken
    conclusion: str = ""
    work: changes.Work | None = None  # None if there is a `problem`
    conflicts: Sequence[str] = ()
    tests_changed: Sequence[str] = ()
    has_check: bool = False
    check: Check | None = None  # None until it has run on these very files
    has_stale_check: bool = False
    problem: str | None = None

    @property
    def is_out_of_reach(self) -> bool:
        """Its host gives no answer, so `work` is what was last fetched."""
        return self.state.remote is not None and not self.state.remote.is_current

    @property
    def spent(self) -> Spent:
        return spent(self.spenders)

    @property
    def standing(self) -> Standing:
        return self.spenders[0].standing if self.spenders else Standing()


class Checking(NamedTuple):
    """How to treat the race's check."""

    run: bool = True  # False only reads the results that are known
    again: bool = False  # even on files that have not changed
    command: str | None = None  # a new check, from now on
    timeout: float | None = None  # default: `check_timeout` in the config


@outages.remembered()
def compare(app: App, name: str, checking: Checking) -> list[EntrantResult]:
    """Checks run one at a time, so that they do not compete for ports or cores."""
    entrants = race.entrants(app, name)
    if checking.run and checking.command is None:
        _require_trust(app, entrants)
    if len({one.conversation.host for one in entrants} - {None}) > 1:
        remote_forks.look_at(app, [one.conversation for one in entrants])  # side by side
    return _with_spending(app, [result(app, look_again(app, one), checking) for one in entrants])


def _with_spending(app: App, results: list[EntrantResult]) -> list[EntrantResult]:
    known = [*app.conversations.all(), *app.conversations.removed()]
    entries = [ledger.with_earlier(one.state.conversation, known) for one in results]
    spenders = {s.conversation.id: s for s in ledger.of(app, chain.from_iterable(entries))}
    return [
        one._replace(spenders=[spenders[member.id] for member in entry])
        for one, entry in zip(results, entries, strict=True)
    ]


def _require_trust(app: App, entrants: list[ConversationState]) -> None:
    """For a race with the project's check. Later it would pass for one entrant's problem."""
    for state in entrants:
        worktree = state.conversation.worktree
        git = worktree and checkout.at(worktree.path, app.environ)
        if git and checks.command_of(git) is None:
            trust.config(app, git, only_for="check")


def result(app: App, state: ConversationState, checking: Checking) -> EntrantResult:
    known = EntrantResult(state, idle.mid_turn(app, state))
    try:
        if known.is_out_of_reach:
            checking = checking._replace(run=False, again=False)
        else:
            history = transcripts.turns_so_far(app, state)
            turns = successors.turns_of_work(app, state.conversation, history)
            known = known._replace(
                seconds=_seconds(turns, known.busy),
                conclusion=transcripts.last_answer(turns),
            )
        work, last = _work_and_check(app, state, checking, known.busy)
        return known._replace(
            work=work,
            conflicts=changes.conflicts(app, work),
            tests_changed=_tests_changed(work),
            has_check=fork_checks.command_for(app, work.checkouts, to_run=False) is not None,
            check=last.check if last and not last.is_stale else None,
            has_stale_check=bool(last and last.is_stale),
        )
    except ForkmuxError as error:  # one entrant's trouble does not hide the others
        return known._replace(problem=f"{error.cause} {error.hint}")
    except FileNotFoundError as error:  # it is being removed
        return known._replace(problem=f"{error.filename} is gone.")


def statuses(app: App, name: str) -> object:
    """Cheap to read. While it stays equal, no entrant has done more."""
    remote_forks.catch_up(app, only_open=True)
    states = race.entrants(app, name)
    # A host keeps its forks' messages, so there a short turn shows only by how it has ended.
    ends = [state.report.attention for state in states if state.report]
    return [(s.conversation.id, s.status, app.messages.to(s.conversation.id)) for s in states], ends


def check_log(result: EntrantResult) -> tuple[str, str]:
    """The check's command, and the end of what it printed."""
    if result.check is None:
        cause = f"No check has run on the files that {result.state.name} has now."
        raise ForkmuxError(cause, "`forkmux compare --check CMD` gives the race a check.")
    return result.check.command, files.tail(result.check.log, _END_OF_LOG).decode(errors="replace")


def between(one: changes.Work, other: changes.Work) -> str:
    """The patch from one entrant's files to another's."""
    return diffs.patch(one.checkouts.fork, one.commit, other.commit)


def _work_and_check(
    app: App, state: ConversationState, checking: Checking, busy: bool
) -> tuple[changes.Work, fork_checks.Known | None]:
    # A check that is under way has its own files lying in the worktree.
    with checkouts.fork_lock(app, state.conversation.id):
        journal.recover(app)
        work = changes.work_of(app, state.conversation)
        if checking.command is not None:
            checks.assign(work.checkouts.fork, checking.command)
        last = None if checking.again else fork_checks.known(app, work.checkouts, work.commit)
        is_due = (last is None or last.is_stale) and checking.run and not busy
        if is_due and (command := fork_checks.command_for(app, work.checkouts, to_run=True)):
            timeout = app.config.check_timeout if checking.timeout is None else checking.timeout
            check = fork_checks.run_check(app, work, command, timeout)
            last = fork_checks.Known(check, is_stale=False) if check else None
        return work, last


def _seconds(turns: list[Turn], busy: bool) -> float | None:
    ends = [turn.ended for turn in turns]
    if busy:
        ends[-1:] = [time.time()]
    spans = [end - t.started for t, end in zip(turns, ends, strict=False) if t.started and end]
    return round(sum(spans), 1) if spans else None


def _tests_changed(work: changes.Work) -> list[str]:
    existing = (file.renamed_from or file.path for file in work.files if file.status != "added")
    return [path for path in existing if races.is_test(path)]
