"""Digests and briefs as JSON."""

from collections.abc import Sequence

from forkmux.model import forkmux_words, printable
from forkmux.model.handover import digest
from forkmux.model.turns import Action, ActionKind, Decision, Turn
from forkmux.present import shapes
from forkmux.workflows.handover.briefs import Brief


def digest_json(agent: str, text: str, turns: Sequence[Turn], secrets: int) -> dict[str, object]:
    # `jq -r` would turn JSON's escaping back into the real thing.
    turns = [turn.with_texts(printable) for turn in turns]
    return {
        "agent": agent,
        "text": text,
        "turns": [_turn_json(turn) for turn in turns],
        "edited": digest.files(turns, ActionKind.EDIT),
        "read": digest.files(turns, ActionKind.READ),
        "todos": digest.open_todos(turns),
        "secrets": secrets,
    }


def brief_json(agent: str, brief: Brief) -> dict[str, object]:
    return {"agent": agent, **shapes.fields(brief, "text secrets summarizer")}


def _turn_json(turn: Turn) -> dict[str, object]:
    actions = [
        {"deed": step.kind, "tool": step.tool, "target": step.target, "failure": step.failure}
        for step in turn.steps
        if isinstance(step, Action)
    ]
    decided = [step for step in turn.steps if isinstance(step, Decision)]
    said = {"prompt": forkmux_words.shown(turn.prompt), "answer": turn.answer}
    decisions = [shapes.fields(decision, "kind about words") for decision in decided]
    return {**said, "actions": actions, "decisions": decisions, "time": turn.started}
