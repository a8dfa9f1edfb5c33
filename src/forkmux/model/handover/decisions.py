"""What the user decided in the course of a conversation, and how that is put into words."""

from collections.abc import Sequence

from forkmux.model import NamedTuple
from forkmux.model.text import clipped, counted, fenced, one_line
from forkmux.model.turns import Decided, Decision, Turn

_HEADING = "## Decided by the user\n\n"
_OPENINGS = {
    Decided.ANSWER: 'The user answered "{}" with',
    Decided.APPROVAL: "The user approved this plan",
    Decided.GOAL: "The user set this goal",
    Decided.PLAN_REFUSAL: "The user turned the plan down",
    Decided.REFUSAL: "The user refused `{}`",
    Decided.REMARK: "The user said, while the agent worked",
}
_REFUSALS = (Decided.REFUSAL, Decided.PLAN_REFUSAL)
_WIDTHS = {Decided.ANSWER: 1000, Decided.REFUSAL: 300}  # of what a decision is about
_SHORTEST = 300  # characters, below which a decision is left out rather than cut


class _Entry(NamedTuple):
    text: str
    is_plan: bool


def told(decision: Decision, *, afterwards: str = "") -> str:
    """`afterwards` is the prompt that followed a refusal."""
    about = one_line(decision.about, _WIDTHS.get(decision.kind, 0))
    opening, words = _OPENINGS[decision.kind].format(about), decision.words.strip()
    if decision.kind in _REFUSALS and words:
        opening += ", and said"
    elif decision.kind in _REFUSALS and afterwards:
        opening, words = f"{opening}, and next said", afterwards
    if not words:
        return f"{opening}."
    if "\n" not in words:
        return f"{opening}: {words}"
    # In a fence, a plan's own headings cannot pass for ours.
    return f"{opening}:\n\n{fenced(words)}"


def removed(turn: Turn) -> Turn:
    return turn._replace(steps=tuple(s for s in turn.steps if not isinstance(s, Decision)))


def sizes(turns: Sequence[Turn]) -> list[int]:
    """How many characters each turn adds to the whole section."""
    return [sum(len(entry.text) for entry in _entries(turns, place)) for place in range(len(turns))]


def section(turns: Sequence[Turn], room: int, *, with_whole_plan: bool = False) -> str:
    """Every decision, in at most `room` characters. Nothing, if there are none.

    The last plan stays whole if it fits, and `with_whole_plan` has it take none of the room. Of
    the rest the longest are cut first, and then the oldest are left out.
    """
    entries = [entry for place in range(len(turns)) for entry in _entries(turns, place)]
    texts = [entry.text for entry in entries]
    room -= len(_HEADING)
    if sum(map(len, texts)) > room:
        plan = max((n for n, entry in enumerate(entries) if entry.is_plan), default=None)
        if plan is not None and with_whole_plan:
            room += len(texts[plan])
        texts = _fitted(texts, plan, room)
    return _HEADING + "".join(texts) if texts else ""


def _entries(turns: Sequence[Turn], place: int) -> list[_Entry]:
    turn = turns[place]
    decided = [Decision(Decided.REMARK, words=turn.prompt)] if turn.mid_turn else []
    decided += [step for step in turn.steps if isinstance(step, Decision)]
    entries = []
    for decision in decided:
        # Most dialogs take no reason. They end the turn, and the user gives it in the next prompt.
        ends_turn = turn.steps and decision is turn.steps[-1] and place + 1 < len(turns)
        text = told(decision, afterwards=turns[place + 1].prompt.strip() if ends_turn else "")
        entries.append(_Entry(f"Turn {place + 1}: {text}\n\n", decision.kind is Decided.APPROVAL))
    return entries


def _fitted(texts: list[str], plan: int | None, room: int) -> list[str]:
    left_out = "({} left out)\n\n"
    room -= len(left_out.format(counted(len(texts), "earlier decision")))
    if room < _SHORTEST:
        return []
    kept: dict[int, str] = {}
    if plan is not None and len(texts[plan]) <= room:
        kept[plan] = texts[plan]
        room -= len(texts[plan])
    # The plan is taken first, so that it is the last to be left out.
    newest_first = sorted(set(range(len(texts))) - kept.keys(), key=lambda n: (n != plan, -n))
    chosen, needed = [], 0
    for number in newest_first:
        needed += min(len(texts[number]), _SHORTEST)
        if needed > room:
            break
        chosen.append(number)
    for done, number in enumerate(sorted(chosen, key=lambda n: len(texts[n]))):
        kept[number] = clipped(texts[number], room // (len(chosen) - done))
        room -= len(kept[number])
    missing = len(texts) - len(kept)
    notice = [left_out.format(counted(missing, "earlier decision"))] if missing else []
    return notice + [kept[number] for number in sorted(kept)]
