"""Tool calls as actions, and the to-do lists and answers that calls carry."""

import json
import re
from collections.abc import Container, Iterable
from typing import NamedTuple

from forkmux.agents.kit.records import Record, objects, string
from forkmux.model import one_line
from forkmux.model.turns import Action, ActionKind, Decided, Decision, Todo

FAILURE_LIMIT = 400  # characters of a failed tool's output that a reader keeps
_PATCHED = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)"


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
