"""Which turn wrote a line."""

import shlex
from collections.abc import Iterator

from forkmux.model import NamedTuple, clipped, few, one_line
from forkmux.model.checkpoints.spans import Doubt
from forkmux.model.conversation import Conversation
from forkmux.model.forkmux_words import shown
from forkmux.present import shapes
from forkmux.present.cells import Cell
from forkmux.present.go_back.log import when
from forkmux.workflows.go_back.authors import Author
from forkmux.workflows.go_back.blame import Origin, Verdict

_LONGEST_TEXT = 1500  # characters of a prompt or an answer that are shown
_NOBODY = {
    Origin.HOST: "It was applied from a fork on a host. `forkmux log` lists that fork's turns.",
    Origin.BETWEEN_TURNS: "No agent's turn wrote it: it was written between turns.",
    Origin.COMMIT: "No agent's turn wrote it: it came with a commit. `git blame` knows more.",
    Origin.OLDER: "It is older than the checkpoints. `git blame` may know more.",
}
_DOUBTS = {
    Doubt.UNENDED: "that turn was cut short, and you may have written the line after it",
    Doubt.UNSTARTED: "the agent paused in that turn, and you may have written the line meanwhile",
    Doubt.MID_TURN: "that prompt was typed during the turn before, which may have written it",
}


class Suspect(NamedTuple):
    conversation: shapes.Conversation
    turn: int | None
    prompt: str | None


class Blame(NamedTuple):
    conversation: shapes.Conversation | None  # None if no agent's turn wrote it
    turn: int | None  # None too if the conversation no longer has that turn
    prompt: str | None
    answer: str | None
    certain: bool
    doubt: str | None  # a sentence, unless it is certain
    others: tuple[Suspect, ...]  # who else was at work in the folder then
    origin: str  # turn, between-turns, commit, host or older
    path: str
    line: int
    text: str


def record(verdict: Verdict) -> Blame:
    suspects = [
        Suspect(shapes.conversation(one.state), one.number, _prompt(one)) for one in verdict.authors
    ]
    first = suspects[0] if suspects else None
    unsure = doubt(verdict)
    return Blame(
        conversation=first.conversation if first else None,
        turn=first.turn if first else None,
        prompt=first.prompt if first else None,
        answer=verdict.authors[0].answer if first else None,
        certain=unsure is None,
        doubt=unsure,
        others=tuple(suspects[1:]),
        origin=verdict.origin.value,
        path=verdict.path,
        line=verdict.line,
        text=verdict.text,
    )


def doubt(verdict: Verdict) -> str | None:
    if not verdict.authors:
        return None
    first, *others = verdict.authors
    reason = _DOUBTS.get(first.doubt) if first.doubt else None
    if any(other.state.conversation.id != first.state.conversation.id for other in others):
        reason = f"the folder was shared at that time, with {few([_named(o) for o in others], 4)}"
    elif others:
        numbers = sorted(one.number for one in verdict.authors if one.number)
        reason = f"turns {few(list(map(str, numbers)))} have no checkpoint between them"
    elif not first.has_checkpoints:
        reason = "that turn lacks a checkpoint, and you may have written the line around it"
    elif verdict.by_likeness:
        reason = "the line was moved by git or by hand, and is known only by its text"
    return reason and f"forkmux cannot be sure: {reason}."


def summary(verdict: Verdict, here: Conversation) -> str:
    """A few words, for a screen that shows the work of `here`."""
    if not verdict.authors:
        words = {Origin.OLDER: "older than the checkpoints", Origin.HOST: "from a fork on a host"}
        return words.get(verdict.origin, "not by a turn")
    first = verdict.authors[0]
    is_own = first.number and first.state.conversation.id == here.id
    named = f"turn {first.number}" if is_own else _named(first)
    prompt = f": {one_line(shown(first.turn.prompt), 200)}" if first.turn else ""
    return f"{'perhaps ' if doubt(verdict) else ''}{named}{prompt}"


def lines(verdict: Verdict) -> Iterator[Cell | list[Cell]]:
    yield [(f"{verdict.path}:{verdict.line}", "cyan"), "  ", one_line(verdict.text, 200)]
    if not verdict.authors:
        yield _NOBODY[verdict.origin]
        return
    first = verdict.authors[0]
    conversation = first.state.conversation
    is_deleted = first.state.tracked and first.state.app.conversations.hidden(conversation.id)
    facts = [conversation.agent, when(first.turn.started if first.turn else verdict.time)]
    about = ", ".join(filter(None, [*facts, "since deleted" if is_deleted else ""]))
    unsure = doubt(verdict)
    heading = "Probably written in" if unsure else "Written in"
    yield [(f"{heading} {_named(first)}", "bold"), (f"  ({about})", "dim")]
    if unsure:
        yield unsure, "yellow"
    for label, text in (("Prompt", _prompt(first)), ("Answer", first.answer)):
        if text:
            yield from ("", (label, "cyan"))
            yield from (f"  {line}" for line in clipped(text.strip(), _LONGEST_TEXT).split("\n"))
    if first.number and first.has_checkpoints and not is_deleted:
        ref = shlex.quote(first.state.name)
        yield from (
            "",
            "To see that turn's change, run:",
            f"  forkmux diff {ref} --turn {first.number}",
        )


def _prompt(author: Author) -> str | None:
    return shown(author.turn.prompt) if author.turn else None


def _named(author: Author) -> str:
    if author.number is None:
        return f"a turn that {author.state.name} has since taken back"
    return f"turn {author.number} of {author.state.name}"
