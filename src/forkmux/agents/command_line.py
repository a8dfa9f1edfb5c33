"""The command line of a provider or a process: its words, and the program that it runs."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence

from forkmux.model import Environ, NamedTuple, UsageError

_ASSIGNMENT = r"([A-Za-z_]\w*)=(.*)"
_VARIABLE = r"\$(?:\{([A-Za-z_]\w*)\}|([A-Za-z_]\w*))"
_HOME = r"^(~|\$HOME|\$\{HOME\})(?=/|$)"
SHELLS = ("sh", "bash", "dash", "ash", "ksh", "zsh", "fish")
JAVASCRIPT = ("node", "nodejs", "bun", "deno")
_RUNTIMES = (*JAVASCRIPT, "python", "Python", "perl", "ruby", *SHELLS)
_FLAGS_WITH_VALUE = ("-r", "--require", "--import", "--loader", "-X", "-W")
_INLINE_CODE = ("-c", "-e", "-lc", "-ic", "--eval")


class CommandLine(NamedTuple):
    """As in `env TOKEN=$MY_KEY claude --verbose`. No shell runs it, and variables are filled in
    only after `env`. So a key travels in the environment, and never shows in the process table."""

    assigned: Mapping[str, str]  # as written
    words: tuple[str, ...]

    def argv(self, environ: Environ) -> tuple[str, ...]:
        return tuple(_at_home(word, environ) for word in self.words)

    def variables(self, environ: Environ) -> dict[str, str]:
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
        cause = f"A command of the provider {provider} cannot be split: {str(error).lower()}."
        raise UsageError(cause, "Quote it as you would in a shell.") from None
    if words[:1] in (["env"], ["/usr/bin/env"]):
        del words[0]
    assigned = {}
    while words and (found := re.fullmatch(_ASSIGNMENT, words[0], re.DOTALL)):
        assigned[found[1]] = found[2]
        del words[0]
    if not words or not words[0] or words[0].startswith("-"):
        hint = "Write it as `PROGRAM ARG...` or `env NAME=VALUE... PROGRAM ARG...`."
        raise UsageError(f"A command of the provider {provider} names no program.", hint)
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


def _at_home(word: str, environ: Environ) -> str:
    return re.sub(_HOME, lambda found: environ.get("HOME", found[0]), word)


def program_name(path: str) -> str:
    """A file's name, less what packagers add to it."""
    stem, extension = os.path.splitext(name := os.path.basename(path))
    if extension in (".js", ".mjs", ".cjs", ".py", ".exe"):
        name = stem
    if name.startswith(".") and "wrapped" in name:  # Nix puts a script in the program's place
        name = re.sub(r"(-(un)?wrapped_*)+$", "", name.lstrip("."))
    # Release archives, and Homebrew's casks, name a program after its platform.
    return name.partition("-x86_64-")[0].partition("-aarch64-")[0]


def runtime_name(program: str) -> str:
    return os.path.basename(program).removesuffix(".exe").rstrip("0123456789.")


def is_runtime(program: str) -> bool:
    return runtime_name(program) in _RUNTIMES


def script_in(argv: Sequence[str]) -> str:
    program, *arguments = argv or [""]
    if program.startswith("npm "):  # its title, such as "npm exec @openai/codex"
        return "npm"
    if not is_runtime(program):
        return program
    words, is_shell = iter(arguments), runtime_name(program) in SHELLS
    for word in words:
        if word in _INLINE_CODE and not (is_shell and word == "-e"):
            break
        if word in _FLAGS_WITH_VALUE:
            next(words, None)
        elif not word.startswith("-") and word != "run":
            return word
    return program
