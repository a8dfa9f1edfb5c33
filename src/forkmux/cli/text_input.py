"""A prompt or message, from words, a flag or a file."""

import os
import sys
from collections.abc import Sequence

from forkmux.core.delivery.deliver import LONGEST_MESSAGE
from forkmux.model.errors import UsageError
from forkmux.system import files


def one_of(texts: Sequence[str | None], file: str | None) -> str | None:
    """The text, from whichever one way it was given."""
    given = [text for text in texts if text]
    if len(given) + (file is not None) > 1:
        raise UsageError("The text was given in more than one way.", "Keep one of them.")
    return _read(file) if file is not None else next(iter(given), None)


def _read(file: str) -> str:
    source = "Standard input" if file == "-" else file
    if file == "-":
        data = sys.stdin.buffer.read(LONGEST_MESSAGE + 1)
    else:
        with open(os.path.expanduser(file), "rb") as stream:  # no shell reads a slash command
            data = stream.read(LONGEST_MESSAGE + 1)
    if len(data) > LONGEST_MESSAGE:
        raise UsageError(
            f"{source} is larger than {LONGEST_MESSAGE // 10**6} MB.",
            "Ask the agent to read the file instead.",
        )
    text = files.decode(data, source).replace("\r\n", "\n").replace("\r", "\n")
    if not (words := text.rstrip()):
        raise UsageError(f"{source} is empty.", "Put the text in it.")
    return words + text[len(words) :].partition("\n")[0]  # less only the blank lines at its end
