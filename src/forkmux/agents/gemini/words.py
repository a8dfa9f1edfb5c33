"""Keeping a prompt a prompt. Gemini CLI has no way to take text that it does not interpret."""

import os
import re
from collections.abc import Iterator
from itertools import islice

from forkmux.model.forkmux_words import JOINER

NOTE = "<forkmux-note>"  # starts words of ours that are for the model and are no turn
# What Gemini CLI has the model say when a turn ends on the result of a call.
INTERRUPTED = "[The previous response was interrupted before it completed.]"

_MENTION = r"""(?<!\\)@((?:"[^"\n]*"|\\.|[^\s,;!?()\[\]{}."'`]|\.(?!\s|$))+)"""
_FILES_SEARCHED = 20_000
_LONGEST_LINE = 30_000
_PIECE = r".{1,10000}(?: |$)|.{10000}"


def guarded(text: str, cwd: str) -> str:
    """Text that runs no slash command and attaches no file. Most text comes back as it is."""
    # A paste that is nothing but paths is taken for dropped files.
    paths = (text.strip().strip("'\""), *text.split()[:1])
    dropped = any(p.startswith(("/", ".")) and os.path.isfile(os.path.join(cwd, p)) for p in paths)
    text = _without_mentions(drawable(text), cwd)
    return unforgettable(JOINER + text if dropped else text)


def drawable(text: str) -> str:
    """Break very long lines. Drawing one takes quadratic time: minutes for 300 KB."""
    return "\n".join(
        "\n".join(re.findall(_PIECE, line)) if len(line) > _LONGEST_LINE else line
        for line in text.split("\n")
    )


def unforgettable(text: str) -> str:
    """On resuming, Gemini CLI leaves out every prompt that starts with "/" or "?"."""
    return JOINER + text if text.lstrip().startswith(("/", "?")) else text


def unguarded(prompt: str) -> str:
    return prompt.removeprefix(JOINER).replace("\\@", "@")


def _without_mentions(text: str, cwd: str) -> str:
    """Put a backslash before each @name that could match a file, as any part of its path does."""
    if not re.search(_MENTION, text):
        return text
    paths = list(islice(_files(cwd), _FILES_SEARCHED))
    listing = "\n".join(paths).lower()

    def escape(mention: re.Match[str]) -> str:
        name = re.sub(r'["\\]|[:#]L?\d[-:L\d]*$', "", mention[1])
        found = name.lower() in listing or os.path.exists(os.path.join(cwd, name))
        return f"\\{mention[0]}" if found or len(paths) == _FILES_SEARCHED else mention[0]

    return re.sub(_MENTION, escape, text)


def _files(cwd: str) -> Iterator[str]:
    for folder, folders, names in os.walk(cwd):
        folders[:] = [name for name in folders if name not in (".git", "node_modules")]
        yield from (os.path.join(folder, name)[len(cwd) :] for name in names)
