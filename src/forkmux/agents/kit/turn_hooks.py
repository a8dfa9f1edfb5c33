"""The hooks that take a checkpoint as a turn starts and as it ends."""

import shlex
from collections.abc import Sequence

from forkmux.agents.kit.records import Record


def purpose(title: str) -> str:
    return f"checkpoints of the files at each turn of {title}"


def handler(hook: Sequence[str], *arguments: str, expanded: str = "", **options: object) -> Record:
    """An entry of a hook's list, in the form that Claude Code, Codex and Gemini CLI share.

    `expanded` is a variable whose value is the last argument. Whatever the command prints would
    reach the model, and some exit codes stop the turn, even that of a forkmux which is gone.
    """
    words = [shlex.join([*hook, *arguments]), f'"${expanded}"' if expanded else ""]
    command = " ".join(filter(None, [*words, ">/dev/null 2>&1 || true"]))
    return {"hooks": [{**options, "type": "command", "command": command}]}
