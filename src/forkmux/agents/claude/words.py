"""Getting text past Claude Code's own syntax, and finding it again in what Claude Code recorded."""

import re

from forkmux.agents.base import LONGEST_ARGUMENT
from forkmux.agents.kit.records import Record, inside, objects
from forkmux.model import printable

_LEAD_IN = "Message: "
_QUITS = ("exit", "quit", ":q", ":q!", ":wq", ":wq!")
_MOST_PASTES = 100  # each tag that is never closed costs a search to the end
# Claude Code puts tags around a paste of more than a few lines.
_PASTED = r'(?s)(\A\n\n)?<pasted_content id="(\w+)">\n(.*?)\n</pasted_content id="\2">(\n\Z)?'


def for_input_box(text: str) -> str:
    words = f" {text}" if text.startswith("!") else with_lead_in(text)  # ! starts shell mode
    # Enter after a backslash makes a new line. Claude Code trims the space.
    return f"{words} " if words.endswith("\\") else words


def for_command_line(prompt: str) -> str | None:
    """None if it has to be pasted. A single word may run as a subcommand, even after `--`."""
    words = with_lead_in(printable(prompt))
    return words if " " in words.strip() and fits(words) else None


def with_lead_in(prompt: str) -> str:
    return _LEAD_IN + prompt if _is_command(prompt) else prompt


def fits(argument: str) -> bool:
    return len(argument.encode()) <= LONGEST_ARGUMENT


def as_written(recorded: str) -> str:
    """A prompt without the tags and the lead-in that it gained on its way."""
    text = without_paste_tags(recorded)
    bare = text.removeprefix(_LEAD_IN)
    return bare if _is_command(bare) else text[1:] if text.startswith(" !") else text


def without_paste_tags(text: str) -> str:
    has_pastes = 0 < text.count("<pasted_content") <= _MOST_PASTES
    return re.sub(_PASTED, r"\3", text) if has_pastes else text


def _is_command(text: str) -> bool:
    return text.lstrip().startswith("/") or text.strip() in _QUITS


def blocks(record: Record) -> list[Record]:
    content = inside(record, "message").get("content")
    return [{"type": "text", "text": content}] if isinstance(content, str) else objects(content)
