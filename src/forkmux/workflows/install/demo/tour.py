"""What the tour says and does. It follows a day's work, as `forkmux --help` does."""

import shlex
from collections.abc import Callable, Iterator

from forkmux.model import NamedTuple
from forkmux.workflows.install.demo.stage import Stage


class Screen(NamedTuple):
    command: str
    to_try: str
    in_print: str  # the command that takes its place where there is no terminal


class Step(NamedTuple):
    title: str
    about: str
    play: Callable[[Stage], Iterator[str]]
    screen: Screen | None = None  # that it ends on


def _child(stage: Stage) -> Iterator[str]:
    yield from stage.ask("why do uploads fail?")
    yield from stage.type("/child fix the flaky tests", until_shown="Opened")
    yield from stage.run("wait fix-the-flaky-tests", "read fix-the-flaky-tests")


def _side_quest(stage: Stage) -> Iterator[str]:
    yield from stage.run("branch --name why --text 'the proxy' --ask 'which one?' --wait")
    yield from stage.run("tree why")


def _worktrees(stage: Stage) -> Iterator[str]:
    yield from stage.run(
        "fork --name retry --prompt 'retry a chunk that fails'",
        "new tests --mode ask --prompt 'run the tests'",
    )
    stage.forkmux("wait", "retry")
    stage.forkmux("wait", "tests", code=None)  # until it is at its dialog


def _attend(stage: Stage) -> Iterator[str]:
    for name in ("webapp", "fix-the-flaky-tests", "why"):  # in case nobody looked at their panes
        stage.forkmux("inbox", "--seen", name, code=None)
    yield from stage.run("status")


def _review(stage: Stage) -> Iterator[str]:
    yield from stage.run("review retry --comment retry.py:2 'give up after three tries' --send")
    stage.forkmux("wait", "retry")


def _race(stage: Stage) -> Iterator[str]:
    race = (
        "race --to practice:novice,practice:expert --name resume --wait "
        "--prompt 'make the upload resumable' --check 'grep -q seek upload.py'"
    )
    yield f"$ forkmux {race}"
    stage.forkmux(*shlex.split(race))


def _find_the_turn(stage: Stage) -> Iterator[str]:
    for task in ("write the upload guide", "make the chunks smaller", "write a changelog"):
        yield from stage.ask(task)
    yield from stage.run("bisect webapp")


def _rewind(stage: Stage) -> Iterator[str]:
    yield from stage.run("rewind webapp --at -2 --yes")
    stage.follow("webapp--at-")


def _go_on(stage: Stage) -> Iterator[str]:
    yield from stage.run("send retry 'test the retries'")
    yield "$ forkmux wait retry"
    yield stage.forkmux("wait", "retry", code=1)
    yield from stage.run("continue retry --to spare --model expert", "wait retry", "read retry")


def _ship(stage: Stage) -> Iterator[str]:
    yield from stage.run("check retry", "land retry --branch retry -m 'Retry a chunk that fails'")
    yield from stage.run("stop tests", "clean --yes")


STEPS = [
    Step(
        "Start: a child",
        "The practice agent stands in for Claude Code or any other, and calls no model. Ask it "
        "something, and type /child. A second agent opens beside it, and knows all that it knows.",
        _child,
    ),
    Step(
        "Start: a side quest",
        "Select a sentence and press prefix+B (Ctrl-B, then Shift-B) to follow it in a window "
        "of its own. The parent's conversation stays as it is. prefix+T shows the tree.",
        _side_quest,
    ),
    Step(
        "Start: in a worktree",
        "`fork` gets the conversation and a copy of your files, so it cannot disturb them. "
        "`new` starts an agent with no history. Both work out of sight.",
        _worktrees,
    ),
    Step(
        "Attend: who needs you",
        "One fork has finished, and the other asks for permission. `status` is a line for your "
        "status bar, and `forkmux` alone opens the dashboard, where you can answer.",
        _attend,
        Screen("", "Above, Space shows the dialog of `tests`, and Enter approves it.", "inbox"),
    ),
    Step(
        "Review: comment on a line",
        "The fork's retry loop never ends. Send it a comment on that line, and the review "
        "screen then shows only its fix.",
        _review,
        Screen(
            "review retry",
            "Above, `r` shows the whole change, `c` comments and `?` lists the keys.",
            "diff retry --since-review",
        ),
    ),
    Step(
        "Review: the best of a race",
        "A race gives one task to several agents and runs a check on each result. You compare "
        "them, and pick one.",
        _race,
        Screen(
            "compare resume --view",
            "Above, `p` picks the entrant that is selected, and `k` and `j` move.",
            "compare resume",
        ),
    ),
    Step(
        "Go back: find the turn",
        "forkmux saves your files at each turn. One of the next three turns breaks the tests, "
        "and `bisect` finds which.",
        _find_the_turn,
    ),
    Step(
        "Go back: rewind",
        "`rewind` puts the files and the conversation back to before that turn. "
        "`forkmux undo` would reverse it.",
        _rewind,
    ),
    Step(
        "Go on: past a usage limit",
        "The fork is about to hit a usage limit. `continue` hands its history and its folder "
        "to another agent, which finishes the turn.",
        _go_on,
    ),
    Step(
        "Ship: a clean branch",
        "`apply` would bring the fork's work into your files. `land` makes it a commit on a "
        "branch, and with --pr a pull request. `clean` removes the closed forks that are done.",
        _ship,
    ),
]
