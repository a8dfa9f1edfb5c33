"""Reading the screen of a Pi that runs without our extension."""

import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from forkmux.agents.kit import dialogs, records
from forkmux.agents.pi import transcript
from forkmux.model import NamedTuple
from forkmux.model.conversation import Status

# The input box or a dialog stands between the last two rules, and the footer follows.
_BOX = r"(?m)^(──.*)\n((?:(?!──).*\n)+)──.*((?:\n(?!──).*){0,4})\Z"
_KEYS = r"(?i)↑↓|\besc(ape)?\S* (to )?(cancel|close)"
_UNITS = {"": 1, "k": 1000, "M": 1_000_000}


class Screen(NamedTuple):
    status: Status
    draft: str | None = None
    question: str = ""
    footer: str = ""


def read(shown: str) -> Screen:
    if not (box := re.search(_BOX, re.sub(r"(?m) +$", "", shown).rstrip())):
        return Screen(Status.UNKNOWN)
    rule, inside, footer = box.groups()
    if re.search(_KEYS, inside):
        return Screen(Status.WAITING, None, dialogs.question(inside.splitlines()), footer)
    status = Status.BUSY if re.search("[\u2801-\u28ff]", rule) else Status.IDLE  # its spinner
    return Screen(status, inside.strip(), footer=footer)


def session_shown(shown: str, sessions: Iterable[Path], since: float) -> Path | None:
    """The one session, of those written since Pi started, whose tokens the footer counts."""
    footer, fitting = read(shown).footer, []
    for path in sessions:
        try:
            status = path.stat()
            facts = status.st_mtime > since and _facts(path, status.st_mtime_ns, status.st_size)
        except OSError:
            continue  # deleted meanwhile
        if not facts or facts.used < since:
            continue
        # Before the first reply, only the prompt sets it apart from an empty session.
        is_told_apart = any(facts.totals.values()) or facts.prompt in "".join(shown.split())
        if is_told_apart and all(_counts(footer, *total) for total in facts.totals.items()):
            fitting.append(path)
    return fitting[0] if len(fitting) == 1 else None


class _Facts(NamedTuple):
    used: float  # when a Pi last wrote a prompt to it, or made it as a copy
    totals: dict[str, int]  # by their signs in the footer
    prompt: str  # the end of the last, without spaces


@lru_cache(maxsize=64)
def _facts(path: Path, *stamp: int) -> _Facts | None:
    header, entries = transcript.header(path), transcript.entries(path)
    if not (asked := [entry for entry in entries if transcript.role_of(entry) == "user"]):
        return None
    made, last = (records.seconds(entry.get("timestamp")) or 0 for entry in (header, asked[-1]))
    # A fork of ours has its parent's totals until it has a turn of its own.
    used = last if last > made else made if "parentSession" in header else 0
    spent = [transcript.usage_of(entry)[1:] for entry in entries]
    totals = dict(zip("↑↓RW", map(sum, zip(*spent, strict=True)), strict=True))
    return _Facts(used, totals, "".join(transcript.text_of(asked[-1]["message"]).split())[-30:])


def _counts(footer: str, sign: str, total: int) -> bool:
    """It rounds each total, and leaves out one that is zero."""
    last_rows = footer.lstrip("\n").partition("\n")[2]  # the first names the folder
    if not (found := re.search(rf"(?<!\S){sign}(\d+(\.\d)?)([kM]?)\s", last_rows)):
        return total == 0
    unit = _UNITS[found[3]]
    return abs(float(found[1]) * unit - total) <= unit / (20 if found[2] else 2) + 0.001
