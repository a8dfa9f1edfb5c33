"""A prompt or message, from words, a flag or a file."""

import os
import sys
from collections.abc import Sequence
from typing import cast

from forkmux.core import App
from forkmux.model import UsageError


def one_of(texts: Sequence[str | None], file: str | None) -> str | None:
    """The text, from whichever one way it was given."""
    given = [text for text in texts if text]
    if len(given) + (file is not None) > 1:
        raise UsageError("The text was given in more than one way.", "Keep one of them.")
    return _read(file) if file is not None else next(iter(given), None)


def piped(app: App) -> str | None:
    """What is on standard input, if that is a file or a pipe and holds anything."""
    import io
    import stat

    from forkmux.workflows.attend.messages import read_text

    mode = os.fstat(0).st_mode if sys.stdin else 0
    if not (stat.S_ISFIFO(mode) or stat.S_ISREG(mode)):
        return None
    stream = cast(io.BufferedReader, sys.stdin.buffer)
    with app.progress_if_slow("Waiting for the task on standard input"):
        return read_text(stream, "Standard input") if stream.peek(1) else None


def _read(file: str) -> str:
    from forkmux.workflows.attend.messages import read_text

    if file == "-":
        return read_text(sys.stdin.buffer, "Standard input")
    with open(os.path.expanduser(file), "rb") as stream:  # no shell has read a slash command
        return read_text(stream, file)
