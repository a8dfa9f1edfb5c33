"""The text of a plan whose approval names only its file."""

import os
from collections.abc import Mapping
from pathlib import Path

_LONGEST = 1_000_000  # bytes


def approved(path: str, moment: float | None, drafts: Mapping[str, str]) -> str:
    """`drafts` has what the transcript says of each file. The user can edit one out of its sight.

    So the file itself counts, unless it has changed since `moment`.
    """
    text, changed = _read(path)
    if path in drafts and (not text or changed > (moment or 0)):
        return drafts[path]
    return text or f"(The plan was in {path}, which can no longer be read.)"


def _read(path: str) -> tuple[str, float]:
    """A transcript may come from anyone, so it cannot name just any file."""
    try:
        file = Path(os.path.realpath(path))
        is_plan = file.suffix == ".md" and (
            "plans" in file.parts or file.name == "approved-plan.md"
        )
        if is_plan and file.is_file() and (status := file.stat()).st_size <= _LONGEST:
            return file.read_text(encoding="utf-8-sig", errors="replace"), status.st_mtime
    except (OSError, ValueError):
        pass
    return "", 0
