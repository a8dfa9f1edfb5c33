"""A provider's command, such as `env URL=https://host TOKEN=$MY_KEY claude --verbose`.

It is split as a shell would split it, and no shell runs it. Variables are filled in only in the
values after `env`, which travel in the environment, so a key never shows in the process table.
"""

import re
import shlex
from collections.abc import Mapping
from typing import NamedTuple

from forkmux.model.errors import UsageError

_ASSIGNMENT = r"([A-Za-z_]\w*)=(.*)"
_VARIABLE = r"\$(?:\{([A-Za-z_]\w*)\}|([A-Za-z_]\w*))"
_HOME = r"^(~|\$HOME|\$\{HOME\})(?=/|$)"


class CommandLine(NamedTuple):
    assigned: Mapping[str, str]  # as written
    words: tuple[str, ...]

    def argv(self, environ: Mapping[str, str]) -> tuple[str, ...]:
        return tuple(_at_home(word, environ) for word in self.words)

    def variables(self, environ: Mapping[str, str]) -> dict[str, str]:
        """The assignments, filled in. One that names an unset variable is left out."""
        return {
            name: re.sub(_VARIABLE, lambda m: environ[m[1] or m[2]], _at_home(value, environ))
            for name, value in self.assigned.items()
            if all(environ.get(source) for source in named_in(value))
        }


def parse(line: str, provider: str) -> CommandLine:
    try:
        words = _split(line)
    except ValueError as error:
        raise UsageError(
            f"A command of the provider {provider} cannot be split: {str(error).lower()}.",
            "Quote it as you would in a shell.",
        ) from None
    if words[:1] in (["env"], ["/usr/bin/env"]):
        del words[0]
    assigned = {}
    while words and (found := re.fullmatch(_ASSIGNMENT, words[0], re.DOTALL)):
        assigned[found[1]] = found[2]
        del words[0]
    if not words or not words[0] or words[0].startswith("-"):
        raise UsageError(
            f"A command of the provider {provider} names no program.",
            "Write it as `PROGRAM ARG...` or `env NAME=VALUE... PROGRAM ARG...`.",
        )
    return CommandLine(assigned, tuple(words))


def named_in(value: str) -> list[str]:
    """The variables that a value refers to."""
    return [braced or bare for braced, bare in re.findall(_VARIABLE, value)]


def as_written(value: str) -> str:
    """A value less its variables."""
    return re.sub(_VARIABLE, "", value)


def _split(line: str) -> list[str]:
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split = True
    lexer.commenters = ""
    lexer.whitespace += "\N{NO-BREAK SPACE}"  # as in a command copied from a web page
    return list(lexer)


def _at_home(word: str, environ: Mapping[str, str]) -> str:
    return re.sub(_HOME, lambda found: environ.get("HOME", found[0]), word)
