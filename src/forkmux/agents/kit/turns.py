"""Building turns while a transcript is read."""

import re
from collections import Counter
from collections.abc import Iterable

from forkmux.agents.kit.records import string
from forkmux.model.turns import Action, ErrorKind, Step, Todo, Turn, TurnError, Usage

# Vendors' words for a quota or credit that is spent. They send it as status 429 or 400.
_SPENT = r"(?i)usage limit reached|insufficient_quota|exhausted your|credit balance is too low"
_KINDS = {401: ErrorKind.AUTH, 403: ErrorKind.AUTH, 429: ErrorKind.RATE_LIMIT}


class OpenTurn:
    def __init__(self, prompt: str, own_id: object, started: float | None) -> None:
        """`own_id` is the agent's id for the prompt, if it has one."""
        self.prompt, self.own_id = prompt, own_id
        self.started = self.ended = started
        self.steps: list[Step] = []
        self.todos: tuple[Todo, ...] | None = None
        self.error: TurnError | None = None
        self.mid_turn = False
        self.usage: dict[str | None, Usage] = {}  # by model
        self.tokens = 0
        self.calls: dict[str, tuple[int, Action]] = {}  # by id, each with its place in `steps`

    def call(self, call_id: str, action: Action) -> None:
        self.calls[call_id] = len(self.steps), action
        self.steps.append(action)

    def fail(self, call_id: str, failure: str) -> None:
        place, action = self.calls[call_id]
        self.steps[place] = action._replace(failure=failure)

    def spend(self, usage: Usage, tokens: int | None = None) -> None:
        """`tokens` is what it adds to `Turn.tokens`, if that is not its total."""
        self.tokens += usage.total if tokens is None else tokens
        if usage.total:
            self.usage[usage.model] = usage.plus(self.usage.get(usage.model, Usage()))


def finished(turns: Iterable[OpenTurn]) -> list[Turn]:
    found = []
    uses: Counter[str] = Counter()  # with no times, a prompt that is repeated has the same hash
    for turn in turns:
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
                tokens=turn.tokens or None,
                todos=turn.todos,
                error=turn.error,
                mid_turn=turn.mid_turn,
            )
        )
    return found


def _hash(turn: OpenTurn) -> str:
    """The database holds these, so the formula must not change."""
    import hashlib

    return hashlib.sha256(f"{turn.started} {turn.prompt}".encode(errors="replace")).hexdigest()[:16]


def api_error(text: object, status: object, *, is_spent: bool = False) -> TurnError:
    """`status` is HTTP's. `is_spent` is for an agent that knows a usage limit when it meets one."""
    words, code = string(text or "failed"), status if isinstance(status, int) else 0
    if is_spent or re.search(_SPENT, words):
        return TurnError(ErrorKind.USAGE_LIMIT, words)
    return TurnError(ErrorKind.SERVER if code >= 500 else _KINDS.get(code, ErrorKind.OTHER), words)
