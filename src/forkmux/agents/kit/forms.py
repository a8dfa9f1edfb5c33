"""Telling a conversation that is empty from one in a form that we cannot read."""

import re

from forkmux.agents.kit import records
from forkmux.model.errors import ForkmuxError
from forkmux.model.text import one_line

# Agents keep adding kinds of record, and most are bookkeeping. These hold somebody's words.
_SPEECH = (
    rb'(?i)"(?:user|human|assistant)"'
    rb'|"(?:text|content|prompt|messages?|parts|body|items?|turns?)": ?(?:"[^"]|[\[{]\s*[^\s\]}])'
)


class UnknownForm(ForkmuxError):
    """Not a NotFound: the history is there, and must never pass for an empty one."""

    def __init__(self, name: str, found: str) -> None:
        super().__init__(
            f"{name} is in a form that forkmux does not know: {one_line(found, 200)}.",
            "Run `forkmux update`. `forkmux doctor --selftest` tries the agent that you have.",
        )
        self.found = found


def holds_speech(line: bytes) -> bool:
    """For a record of an unknown kind. One that is still being written holds none yet."""
    is_whole = line.endswith(b"\n") or bool(records.parse(line))
    return is_whole and re.search(_SPEECH, line) is not None


def unknown_record(title: str, kind: object) -> str:
    return f'{title} records of the kind "{kind}"' if kind else f"{title} records of no known kind"
