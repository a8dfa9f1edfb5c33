"""What an agent is told when it goes on with work that was begun before."""

from collections.abc import Sequence
from itertools import takewhile

from forkmux.model import forkmux_words
from forkmux.model.handover import digest
from forkmux.model.prompts import paragraphs
from forkmux.model.text import clipped, one_line, printable, quoted
from forkmux.model.turns import NOT_TYPED, Turn

_MOST_ACTIONS = 30
_LONGEST_QUOTE = 4000
_FINISH = "Look at the state of the files first, and then finish what is left of that request."


def cut_short(turns: Sequence[Turn]) -> list[Turn]:
    """The last turn, with the attempts just before it that broke off too."""
    failed = takewhile(lambda turn: turn.error is not None, reversed(turns[:-1]))
    return [*reversed(list(failed)), *turns[-1:]]


def for_successor(
    previous: str, unfinished: Sequence[Turn], *, at_limit: bool, moved: bool = False
) -> str:
    """`previous` is the name of an agent. With no `unfinished` turns, it asks for nothing."""
    why = ", which has reached its usage limit" if at_limit else ""
    place = (
        "You have a copy of its files," if moved else "You work in the same folder, whose files are"
    )
    opening = (
        f"You are taking over this conversation from {previous}{why}. The earlier turns are its "
        f"work, and their tool calls have really run. {place} "
        "as it left them. Your own tools may differ from those that it used."
    )
    if not unfinished:
        return opening
    stopped = "Its work on the user's last request was cut short."
    return printable(paragraphs(opening, stopped, _progress(unfinished)))


def after_reset(unfinished: Sequence[Turn]) -> str:
    """It quotes the request, since some agents take back a prompt that has failed."""
    prompts = (forkmux_words.split(turn.prompt).users.strip() for turn in unfinished)
    asked = "\n\n".join(dict.fromkeys(text for text in prompts if text and text not in NOT_TYPED))
    opening = "A usage limit cut your work short, and you can go on now."
    request = asked and f"You were working on this:\n{quoted(clipped(asked, _LONGEST_QUOTE))}"
    return printable(paragraphs(opening, request, _progress(unfinished)))


def _progress(unfinished: Sequence[Turn]) -> str:
    done = [f"- {digest.described(action)}" for action in digest.actions(unfinished)]
    if not done:
        return f"No tool has been called for it yet. {_FINISH}"
    if earlier := max(len(done) - _MOST_ACTIONS, 0):
        done[:earlier] = [f"- ({earlier:,} earlier calls)"]
    todos = [f"- {one_line(todo, 300)}" for todo in digest.open_todos(unfinished)]
    return paragraphs(
        "\n".join(["These calls were made for it already, so do not repeat them:", *done]),
        "\n".join(["These to-dos are still open:", *todos]) if todos else None,
        _FINISH,
    )
