"""History in a form that is the same for every agent."""

from collections.abc import Callable
from enum import StrEnum
from operator import add

from forkmux.model import NamedTuple
from forkmux.model.errors import UsageError
from forkmux.model.text import counted

REFUSED = "refused by the user"  # the failure of a call that never ran
# These stand where a turn has no words of the user's.
SUMMARY_PROMPT = "[earlier turns, of which only the agent's summary is left]"
NO_PROMPT = "[no prompt]"
NOT_TYPED = (NO_PROMPT, SUMMARY_PROMPT)


class ActionKind(StrEnum):
    RUN = "run"
    READ = "read"
    EDIT = "edit"
    OTHER = "other"


class Decided(StrEnum):
    ANSWER = "answer"  # to a question of the agent's
    APPROVAL = "approval"  # of a plan
    GOAL = "goal"
    PLAN_REFUSAL = "plan-refusal"
    REFUSAL = "refusal"  # of a call
    REMARK = "remark"  # made while the agent worked


class Decision(NamedTuple):
    """Something that the user settled inside a turn."""

    kind: Decided
    about: str = ""  # the question, or the call that was refused
    words: str = ""  # the answer, the plan, or the reason


class Action(NamedTuple):
    """A tool call, without the bulk of its output."""

    kind: ActionKind
    tool: str
    target: str  # the command, the path, or a short form of the arguments
    failure: str | None = None  # the end of the output, if it failed

    def refusal(self, reason: str = "") -> Decision:
        about = self.target if self.kind is ActionKind.RUN else f"{self.tool} {self.target}"
        return Decision(Decided.REFUSAL, about, reason)


Step = str | Action | Decision


class Todo(NamedTuple):
    text: str
    done: bool


class Usage(NamedTuple):
    """The tokens that one model took. No token is in two counts, whatever its vendor's habit."""

    model: str | None = None
    input: int = 0  # without those that were read from the cache or written to it
    output: int = 0  # with reasoning
    cache_read: int = 0
    cache_write: int = 0

    @property
    def total(self) -> int:
        return self.input + self.output + self.cache_read + self.cache_write

    def plus(self, other: "Usage") -> "Usage":
        return Usage(self.model, *map(add, self[1:], other[1:]))


class ErrorKind(StrEnum):
    USAGE_LIMIT = "usage_limit"  # a plan's quota or the credit is spent
    RATE_LIMIT = "rate_limit"  # too many requests for the moment
    AUTH = "auth"
    SERVER = "server"
    CONTEXT_FULL = "context_full"  # the history is too long for the model
    OTHER = "other"


class Progress(StrEnum):
    """Of a turn that is waited for."""

    WORKING = "working"
    DONE = "done"
    AT_DIALOG = "at a dialog"
    FAILED = "failed"


class TurnError(NamedTuple):
    kind: ErrorKind
    text: str
    resets: float | None = None  # when a usage limit ends, in epoch seconds


class Turn(NamedTuple):
    """One prompt, with all that the agent said (str) and did, and the user decided, after it."""

    prompt: str
    steps: tuple[Step, ...] = ()
    started: float | None = None  # epoch seconds
    ended: float | None = None  # the time of its last record
    id: str = ""  # unique in its conversation, and the same each time that it is read
    usage: tuple[Usage, ...] = ()  # for each model
    tokens: int | None = None  # their sum, which is all that some adapters give
    todos: tuple[Todo, ...] | None = None  # the whole list, if this turn changed it
    error: TurnError | None = None  # why it broke off
    mid_turn: bool = False  # its prompt was typed while the agent worked on the one before
    event_id: str | None = None  # what the agent's hooks call it, which a mid-turn prompt shares
    # When the model first answered a mid-turn prompt, if the hook for that ran as it was typed.
    taken_up: float | None = None

    @property
    def answer(self) -> str:
        """What the agent said after its last action, or else the last thing it said."""
        closing: list[str] = []
        for step in reversed(self.steps):
            if isinstance(step, str):
                closing.append(step)
            elif closing:
                break
        return "\n\n".join(reversed(closing))

    @property
    def has_ending(self) -> bool:
        """Whether it closes with the agent's words or with an error."""
        return self.error is not None or (bool(self.steps) and isinstance(self.steps[-1], str))

    def began_since(self, moment: float) -> bool:
        """The one rule for placing a turn by the clock. Prefer its id, where that is known."""
        started = self.started or 0
        # Agents keep time in whole seconds or in milliseconds.
        return started + (1 if started % 1 == 0 else 0.001) > moment

    def with_texts(self, change: Callable[[str], str]) -> "Turn":
        """With a change made to every text that a digest can show."""

        def changed(step: Step) -> Step:
            if isinstance(step, str):
                return change(step)
            if isinstance(step, Decision):
                return step._replace(about=change(step.about), words=change(step.words))
            failure = step.failure and change(step.failure)
            return step._replace(target=change(step.target), failure=failure)

        todos = self.todos and tuple(todo._replace(text=change(todo.text)) for todo in self.todos)
        steps = tuple(map(changed, self.steps))
        return self._replace(prompt=change(self.prompt), steps=steps, todos=todos)


def turns_to_keep(at: int, total: int) -> int:
    """Read `--at`: N keeps the first N turns, and -N drops the last N."""
    keep = total + at if at < 0 else at
    if not 0 <= keep <= total:
        cause = f"--at {at} is out of range: the conversation has {counted(total, 'turn')}."
        raise UsageError(cause, f"Give a number from {-total} to {total}.")
    return keep
