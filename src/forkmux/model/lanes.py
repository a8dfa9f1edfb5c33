"""A lane is a fork's territory, as git pathspecs."""

import re
from collections.abc import Sequence

from forkmux.model.errors import UsageError

# A comma inside `:(glob,icase)` is part of the pathspec.
_PATHSPEC = re.compile(r"\s*((?::\([^)]*\))?[^,]*)")
_EXAMPLE = "Give git pathspecs with commas between them, as in --lane 'docs/,README.md'."


def parse(text: str) -> tuple[str, ...]:
    lane = tuple(dict.fromkeys(filter(None, map(str.strip, _PATHSPEC.findall(text)))))
    if not lane:
        raise UsageError("The lane is empty.", _EXAMPLE)
    for pathspec in lane:
        if not pathspec.isprintable():
            raise UsageError(f"The lane {pathspec!r} holds a control character.", _EXAMPLE)
        if pathspec.startswith(("/", "~/")):
            cause = f"The lane {pathspec} is an absolute path, and the fork's folder is another."
            raise UsageError(cause, "Give it relative to the parent's folder.")
    return lane


def shown(lane: Sequence[str]) -> str:
    return ", ".join(lane)


def nested(one: Sequence[str], other: Sequence[str]) -> bool:
    """Whether a path of one lane is at or inside a path of the other, even one with no files."""
    if any(pathspec.startswith(":") for pathspec in (*one, *other)):
        return False  # an exclusion may set them apart, and only git can tell
    pairs = ((_folder(a), _folder(b)) for a in one for b in other)
    return any(a.startswith(b) or b.startswith(a) for a, b in pairs)


def _folder(pathspec: str) -> str:
    return "".join(f"{part}/" for part in pathspec.split("/") if part not in ("", "."))
