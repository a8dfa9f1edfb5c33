"""Finding the first turn after which a check fails."""

import math
from collections.abc import Iterable, Sequence

from forkmux.core import App
from forkmux.core.checkpoints import hints, history, then
from forkmux.core.checkpoints.history import Files, TurnFiles
from forkmux.core.conversations import ConversationState
from forkmux.model import ForkmuxError, NamedTuple, NotFound, counted
from forkmux.model.changes import Change
from forkmux.store.checkpoints import store as stores
from forkmux.system import paths
from forkmux.system.git import diffs
from forkmux.workflows.go_back.trials import Outcome, Trial, Trials


class Version(NamedTuple):
    """The files at a turn's start or end."""

    files: Files
    turn: TurnFiles
    is_start: bool

    @property
    def name(self) -> str:
        return f"{'before' if self.is_start else 'after'} turn {self.turn.number}"

    @property
    def turns_done(self) -> int:
        return self.turn.number - 1 if self.is_start else self.turn.number


class Found(NamedTuple):
    state: ConversationState
    turn: TurnFiles  # the first after which it is known to fail
    suspects: list[int]  # the turns that may have broken it: none, if it broke between two
    last_good: int  # how many turns had been done when it last passed
    changes: list[Change]  # since then
    failure: Trial
    runs: int


def bisect(app: App, state: ConversationState, check: str | None) -> Found:
    git = then.checkout_of(app, state)
    turns = history.of(app, state, up_to_now=True)
    stretches = _stretches(turns, stores.of(git))
    if not stretches:
        raise NotFound(
            f"{state.name} has no checkpoints.", hints.for_conversation(app, state, turns[-1:])
        )
    search = _Search(app, Trials(app, state, git, check), stretches)
    good, bad = search.narrow(*search.ends())
    last, first = stretches[good][-1], stretches[bad][0]
    own = first.files.store.git(app.environ)
    (changes,) = diffs.changes_of_each(own, [(last.files.tree, first.files.tree)])
    between = turns[last.turns_done : first.turns_done]
    suspects = [turn for turn in between if not turn.pair or turn.pair[0].tree != turn.pair[1].tree]
    return Found(
        state,
        turn=suspects[-1] if suspects else first.turn,
        suspects=[turn.number for turn in suspects],
        last_good=last.turns_done,
        changes=changes,
        failure=search.results[first.files.tree],
        runs=len(search.results),
    )


def _stretches(turns: Sequence[TurnFiles], store: stores.Store) -> list[list[Version]]:
    """The versions in order, with those together that have the same files.

    A turn's start is one too, so that no turn gets the blame for what changed before it.
    """
    found: list[list[Version]] = []
    for turn in turns:
        for files, is_start in ((turn.before, True), (turn.after, False)):
            if files is None or files.store != store:
                continue
            if not found or found[-1][0].files.tree != files.tree:
                found.append([])
            found[-1].append(Version(files, turn, is_start))
    return found


class _Search:
    def __init__(self, app: App, trials: Trials, stretches: list[list[Version]]) -> None:
        self._app, self._trials = app, trials
        self._versions = [stretch[0] for stretch in stretches]
        self._last = stretches[-1][-1]
        self.results: dict[str, Trial] = {}  # by tree

    def ends(self) -> tuple[int, int]:
        """The first that can be tested must pass, and the last must fail."""
        count = len(self._versions)
        first = self._first_testable(range(count))
        if (trial := self._test(first)).outcome is Outcome.BAD:
            raise ForkmuxError(
                f"The check already fails {self._versions[first].name}, so no turn can be found.",
                f"Make sure that it works in a new worktree. See {paths.short(trial.log)}.",
                detail=trial.last_lines(),
            )
        last = self._first_testable(range(count - 1, first - 1, -1))
        if self._test(last).outcome is Outcome.GOOD:
            name = self._last.name if last == count - 1 else self._versions[last].name
            raise ForkmuxError(
                f"The check passes {name}, which is the last that could be tested.",
                "If it fails in your folder, the cause is a later edit or a file that git ignores.",
            )
        return first, last

    def narrow(self, good: int, bad: int) -> tuple[int, int]:
        left = list(range(good + 1, bad))
        while left:
            steps = counted(math.ceil(math.log2(len(left) + 1)), "run")
            middle = left[len(left) // 2]
            outcome = self._test(middle, f" (about {steps} to go)").outcome
            if outcome is Outcome.GOOD:
                good = middle
            elif outcome is Outcome.BAD:
                bad = middle
            left = [place for place in left if good < place < bad and place != middle]
        return good, bad

    def _first_testable(self, places: Iterable[int]) -> int:
        for place in places:
            if self._test(place).outcome is not Outcome.SKIP:
                return place
        cause = "The check could not test any checkpoint: it exited with 125 each time."
        raise ForkmuxError(cause, "Have it exit with 0 for good and 1 for bad.")

    def _test(self, place: int, aside: str = "") -> Trial:
        version = self._versions[place]
        if version.files.tree not in self.results:
            self._app.progress(f"Testing the files {version.name}{aside}…")
            trial = self._trials.run(version.files, version.name, is_first=not self.results)
            self._app.progress(f"  {trial.words}")
            self.results[version.files.tree] = trial
        return self.results[version.files.tree]
