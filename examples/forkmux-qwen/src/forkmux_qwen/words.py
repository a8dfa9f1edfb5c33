"""Keeping a prompt a prompt. Qwen Code has no way to take text that it does not interpret."""

import os
import re
from itertools import accumulate

_JOINER = "\u2060"  # invisible, and unlike a space it is not trimmed
_QUITS = ("exit", "quit", ":q", ":q!", ":wq", ":wq!")


def guarded(text: str, cwd: str) -> str:
    """Text that runs no command and attaches no file. A pasted "!" or "?" is text already."""
    text = re.sub(r"(?<!\S)@", f"{_JOINER}@", text)
    is_command = text.lstrip().startswith(("/", "?btw")) or text.strip() in _QUITS
    return _JOINER + text if is_command or starts_with_file(text, cwd) else text


def unguarded(prompt: str) -> str:
    return prompt.replace(f"{_JOINER}@", "@").removeprefix(_JOINER)


def starts_with_file(text: str, cwd: str) -> bool:
    """A paste of nothing but paths counts as dropped files, and attaches them."""
    starts = accumulate(text.replace("\\ ", " ").split()[:20], "{} {}".format)
    return any(os.path.isfile(os.path.join(cwd, start.strip("'\""))) for start in starts)
