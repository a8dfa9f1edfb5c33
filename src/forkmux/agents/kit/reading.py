"""Building turns while a transcript is read: their calls, to-do lists, answers and errors."""

import json
import re
from collections import Counter
from collections.abc import Container, Iterable

from forkmux.agents.kit.records import Record, objects, string
from forkmux.model import NamedTuple, one_line, turns
from forkmux.model.turns import Action, ActionKind, Decided, Decision, Step, Todo, Turn, Usage
from forkmux.system import files

FAILURE_LIMIT = 400  # characters of a failed tool's output that a reader keeps
_PATCHED = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)"
# Vendors' words for a quota or credit that is spent. They send it as status 429 or 400.
_SPENT = r"(?i)usage limit reached|insufficient_quota|exhausted your|credit balance is too low"
_TOO_LONG = (
    r"(?i)prompt is too long|context_length_exceeded|exceeds the context window"
    r"|input token count.* exceeds"
)
_KINDS = {401: turns.ErrorKind.AUTH, 403: turns.ErrorKind.AUTH, 429: turns.ErrorKind.RATE_LIMIT}


class Tools(NamedTuple):
    """The names of one agent's tools, by what they do."""

    run: tuple[str, ...]
    read: tuple[str, ...]
    edit: tuple[str, ...]
    targets: tuple[str, ...]  # the arguments that say what a call is about, best first

    def action(self, tool: object, given: Record, failure: str | None = None) -> Action:
        kinds = {ActionKind.RUN: self.run, ActionKind.READ: self.read, ActionKind.EDIT: self.edit}
        kind = next((kind for kind, names in kinds.items() if tool in names), ActionKind.OTHER)
        target = next((given[key] for key in self.targets if isinstance(given.get(key), str)), None)
        if target is None or kind is ActionKind.OTHER:
            target = summary(target or given)
        return action(kind, tool, target, failure)


def action(kind: ActionKind, tool: object, target: object, failure: str | None = None) -> Action:
    return Action(kind, string(tool), string(target), failure)


def patches(tool: object, patch: str, failure: str | None = None) -> list[Action]:
    """An edit for each file of a patch in the form of `apply_patch`."""
    return [action(ActionKind.EDIT, tool, p.strip(), failure) for p in re.findall(_PATCHED, patch)]


def summary(given: object) -> str:
    text = given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)
    return one_line(text, 200) if given else ""


def end_of(output: str) -> str:
    """What is kept of a failed call's output."""
    return string(output.strip()[-FAILURE_LIMIT:])


def todos(items: object, key: str, done: Container[str] = ("completed",)) -> tuple[Todo, ...]:
    """`key` names an item's text, and `done` has the statuses of one that needs no more work."""
    return tuple(Todo(string(item.get(key)), item.get("status") in done) for item in objects(items))


def answers(pairs: Iterable[tuple[object, object]]) -> list[Decision]:
    """From questions, each with what the user answered, if anything."""
    return [Decision(Decided.ANSWER, string(asked), string(said)) for asked, said in pairs if said]


class OpenTurn:
    def __init__(self, prompt: str, own_id: object, started: float | None) -> None:
        """`own_id` is the agent's id for the prompt, if it has one."""
        self.prompt, self.own_id = prompt, own_id
        self.started = self.ended = started
        self.steps: list[Step] = []
        self.todos: tuple[Todo, ...] | None = None
        self.error: turns.TurnError | None = None
        self.mid_turn = False
        self.event_id: str | None = None
        self.taken_up: float | None = None
        self.usage: dict[str | None, Usage] = {}  # by model
        self.calls: dict[str, tuple[int, Action]] = {}  # by id, each with its place in `steps`

    def call(self, call_id: str, action: Action) -> None:
        self.calls[call_id] = len(self.steps), action
        self.steps.append(action)

    def fail(self, call_id: str, failure: str) -> None:
        place, action = self.calls[call_id]
        self.steps[place] = action._replace(failure=failure)

    def spend(self, usage: Usage) -> None:
        earlier = self.usage.get(usage.model)
        if usage.total:
            self.usage[usage.model] = usage.plus(earlier) if earlier else usage


def finished(opened: Iterable[OpenTurn]) -> list[Turn]:
    found = []
    uses: Counter[str] = Counter()  # with no times, a prompt that is repeated has the same hash
    for turn in opened:
        name = string(turn.own_id or _hash(turn))
        uses[name] += 1
        found.append(
            Turn(
                turn.prompt,
                tuple(turn.steps),
                turn.started,
                turn.ended or turn.started,
                id=name if uses[name] == 1 else f"{name}-{uses[name]}",
                usage=tuple(turn.usage.values()),
                tokens=sum(used.total for used in turn.usage.values()) or None,
                todos=turn.todos,
                error=turn.error,
                mid_turn=turn.mid_turn,
                event_id=turn.event_id,
                taken_up=turn.taken_up,
            )
        )
    return found


def _hash(turn: OpenTurn) -> str:
    """The database holds these, so the formula must not change."""
    return files.sha256(f"{turn.started} {turn.prompt}".encode(errors="replace"))[:16]


def api_error(
    text: object, status: object, *, is_spent: bool = False, resets: float | None = None
) -> turns.TurnError:
    """`status` is HTTP's. `is_spent` is for an agent that knows a usage limit when it meets one."""
    words, code = string(text or "failed"), status if isinstance(status, int) else 0
    if is_spent or re.search(_SPENT, words):
        return turns.TurnError(turns.ErrorKind.USAGE_LIMIT, words, resets)
    if re.search(_TOO_LONG, words):
        return turns.TurnError(turns.ErrorKind.CONTEXT_FULL, words)
    kind = turns.ErrorKind.SERVER if code >= 500 else _KINDS.get(code, turns.ErrorKind.OTHER)
    return turns.TurnError(kind, words)
