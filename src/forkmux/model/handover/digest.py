"""A conversation without the bulk of its tool output, as Markdown."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from forkmux.model import forkmux_words
from forkmux.model.forkmux_words import FROM_FORKMUX
from forkmux.model.handover import decisions
from forkmux.model.text import clipped, counted, one_line, printable, quoted
from forkmux.model.turns import NOT_TYPED, REFUSED, Action, ActionKind, Decision, Step, Turn

_VERBS = {ActionKind.RUN: "Ran", ActionKind.READ: "Read", ActionKind.EDIT: "Edited"}
_TARGET_WIDTH = 300
_FAILURE_WIDTH = 240
_SHORT_TURN = 800  # characters of a turn that a budget has shortened once
_MOST_FILES = 40  # in a list, when there is a budget
DECISIONS_SHARE = 0.75  # the most of a budget that the user's decisions take


def files(turns: Sequence[Turn], kind: ActionKind) -> list[str]:
    """Those that were read or edited with success, in the order of their last use."""
    paths = [a.target for a in actions(turns) if a.kind is kind and a.failure is None and a.target]
    return list(dict.fromkeys(reversed(paths)))[::-1]


def actions(turns: Sequence[Turn]) -> Iterator[Action]:
    return (step for turn in turns for step in turn.steps if isinstance(step, Action))


def open_todos(turns: Sequence[Turn]) -> list[str]:
    latest = next((turn.todos for turn in reversed(turns) if turn.todos is not None), ())
    return [todo.text for todo in latest if not todo.done]


def described(action: Action) -> str:
    """A tool call on one line."""
    verb = _VERBS.get(action.kind) or f"Used {one_line(action.tool)}"
    target = one_line(action.target, _TARGET_WIDTH)
    line = f"{verb} `{target}`" if target else verb
    if action.failure is None:
        return line
    if action.failure == REFUSED:
        return f"Asked to use {one_line(action.tool)} `{target}`, which was refused"
    said = " ".join(action.failure.split())
    said = said if len(said) <= _FAILURE_WIDTH else "..." + said[-_FAILURE_WIDTH:]
    return f"{line}, which failed: {said}" if said else f"{line}, which failed"


def response(turn: Turn) -> str:
    """All that the agent said, with its tool calls and the user's decisions in their places."""
    blocks = []
    for is_action, steps in groupby(turn.steps, lambda step: isinstance(step, Action)):
        lines = [_shown(step) for step in steps]
        if is_action:
            runs = ((line, len(list(same))) for line, same in groupby(lines))
            blocks.append("\n".join(f"{line} ({n} times)" if n > 1 else line for line, n in runs))
        else:
            blocks += lines
    return "\n\n".join(filter(None, blocks))


def _shown(step: Step) -> str:
    if isinstance(step, str):
        return step.strip()
    return decisions.told(step) if isinstance(step, Decision) else f"- {described(step)}"


def section(title: str, items: Sequence[str], most: int | None = None) -> str:
    """A heading and a list, of the last `most` items. Nothing, if there are none."""
    shown = items[-most:] if most else items
    lines = [f"- {item}" for item in shown]
    if earlier := len(items) - len(shown):
        lines.insert(0, f"- ({earlier:,} earlier left out)")
    return f"## {title}\n\n" + "\n".join(lines) + "\n\n" if lines else ""


def pieces(turns: Sequence[Turn]) -> Iterator[str]:
    """The whole digest, a turn at a time."""
    yield f"# Digest of {counted(len(turns), 'turn')}\n\n"
    yield from (printable(_full(number, turn)) for number, turn in enumerate(turns, 1))
    yield printable(_summary(turns, None))


def within(turns: Sequence[Turn], budget: int) -> str:
    """The digest in at most `budget` characters. The oldest turns give way first.

    The user's decisions outlast them, in a section of their own.
    """
    parts = list(pieces(turns))
    if sum(map(len, parts)) <= budget:
        return "".join(parts)
    turns = [turn.with_texts(printable) for turn in turns]
    if decided := decisions.section(turns, int(budget * DECISIONS_SHARE)):
        turns = [decisions.removed(turn) for turn in turns]
        parts, budget = list(pieces(turns)), budget - len(decided)
    parts[-1] = clipped(_summary(turns, _MOST_FILES), budget // 4)
    parts[1:-1] = _fitted(turns, parts[1:-1], budget - len(parts[0]) - len(parts[-1]))
    return clipped("".join(parts), budget) + decided


def _fitted(turns: Sequence[Turn], parts: list[str], room: int) -> list[str]:
    excess = sum(map(len, parts)) - room
    last = len(turns) - 1

    def replace(index: int, text: str) -> None:
        nonlocal excess
        if len(text) < len(parts[index]):
            excess -= len(parts[index]) - len(text)
            parts[index] = text

    for index, turn in enumerate(turns):
        if excess > 0:
            least = room // 2 if index == last else _SHORT_TURN
            replace(index, _short(index + 1, turn, max(least, len(parts[index]) - excess)))
    for index, turn in enumerate(turns[:last]):
        if excess > 0:
            prompt = one_line(forkmux_words.shown(turn.prompt), 120)
            replace(index, f"## Turn {index + 1}: {prompt}\n\n")
    # The first prompt usually holds the goal, so it outlasts those after it.
    for index in range(1, last):
        if excess > 0:
            excess -= len(parts[index])
            parts[index] = ""
            excess -= len(parts[1])  # the count of the round before
            parts[1] = f"({counted(index, 'turn')} left out)\n\n"
            excess += len(parts[1])
    return parts


def _full(number: int, turn: Turn) -> str:
    brief = forkmux_words.split(turn.prompt).brief
    given = f"## The brief that it was given\n\n{quoted(brief)}\n\n" if brief else ""
    return given + _turn(number, forkmux_words.shown(turn.prompt).strip(), response(turn))


def _short(number: int, turn: Turn, size: int) -> str:
    """The prompt and the last answer, without the way there."""
    room = size - len(_turn(number, "", " "))
    edited = ", ".join(files([turn], ActionKind.EDIT))
    files_line = edited and f"- Edited {one_line(edited, 200)}"
    answer = "\n\n".join(filter(None, [files_line, turn.answer]))
    prompt = clipped(forkmux_words.shown(turn.prompt).strip(), max(room // 2, room - len(answer)))
    return _turn(number, prompt, clipped(answer, room - len(prompt)))


def _turn(number: int, prompt: str, answer: str) -> str:
    asked = prompt if prompt in (*NOT_TYPED, FROM_FORKMUX) else f"User:\n{prompt}"
    answered = f"Agent:\n{answer}\n\n" if answer else ""
    return f"## Turn {number}\n\n{asked}\n\n{answered}"


def _summary(turns: Sequence[Turn], most: int | None) -> str:
    edited = files(turns, ActionKind.EDIT)
    changed = set(edited)
    read = [path for path in files(turns, ActionKind.READ) if path not in changed]
    touched = section("Files edited", edited, most) + section("Files only read", read, most)
    return touched + section("Open to-dos", open_todos(turns))
