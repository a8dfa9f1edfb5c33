"""The entries of a race, and what to notice in their work."""

import re
from collections.abc import Collection, Sequence

from forkmux.model import NamedTuple, names
from forkmux.model.errors import UsageError

_TEST = re.compile(
    r"""(?x) (^|/) ( ([Tt]ests?|__tests__|specs?|testdata|e2e)/
    | (test_[^/]*|tests?|conftest)\.\w+$
    | [^/]* ([._-](tests?|spec)|\w(Tests?|Spec))\.\w+$ )"""
)


class Entry(NamedTuple):
    agent: str
    model: str | None = None


def parse(text: str) -> list[Entry]:
    """`claude,codex,claude:opus`. A model's own name may hold a colon."""
    entries = []
    for word in map(str.strip, text.split(",")):
        agent, colon, model = word.partition(":")
        if not agent or (colon and not model):
            hint = "Give AGENT or AGENT:MODEL with commas between: --to claude,codex,claude:opus."
            raise UsageError(f"{word!r} is not an entry.", hint)
        entries.append(Entry(agent, model or None))
    return entries


def entrant_names(race: str, entries: Sequence[Entry], taken: Collection[str]) -> list[str]:
    chosen: list[str] = []
    for entry in entries:
        stem = f"{race[:50]}--{names.name_from(' '.join(filter(None, entry)), 'agent')}"
        chosen.append(names.unique(stem, {*taken, *chosen}))
    return chosen


def is_test(path: str) -> bool:
    """By the naming habits of the common test runners."""
    return _TEST.search(path) is not None
