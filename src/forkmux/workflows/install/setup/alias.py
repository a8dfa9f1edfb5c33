"""The shell alias that starts the default agent inside tmux."""

import os
import re
import shlex
import sys
from contextlib import suppress
from pathlib import Path

from forkmux.model import Environ, ForkmuxError
from forkmux.model.edits import Block, Feature
from forkmux.model.formats import blocks
from forkmux.system import installation, paths
from forkmux.system.editing import dotfiles

SHELLS = ("bash", "zsh", "fish")
_GUARDS = {
    "bash": "alias {0} >/dev/null 2>&1 || typeset -f {0} >/dev/null ||",
    "fish": "functions -q {0}; or",
}
_SOURCED = r"(?m)^[^#\n]*?(?<![^\s;&])(?:\.|source) +([^\s;&|]+)"


def login_shell(environ: Environ) -> str:
    return os.path.basename(environ.get("SHELL", "bash"))


def startup_file(environ: Environ, shell: str) -> Path:
    home = Path.home()
    if shell == "zsh":
        return Path(environ.get("ZDOTDIR") or home, ".zshrc")
    if shell == "fish":
        return paths.xdg("XDG_CONFIG_HOME", ".config") / "fish/config.fish"
    if sys.platform == "darwin":
        # Its terminals start login shells, which read only the first of these that exists.
        names = (".bash_profile", ".bash_login", ".profile")
        return next((home / name for name in names if (home / name).exists()), home / names[0])
    return home / ".bashrc"


def feature(environ: Environ, shell: str, agent: str) -> Feature:
    """With no edits if the user has given the name a meaning already."""
    path, purpose = startup_file(environ, shell), f"{shell}: `{agent}` starts inside tmux"
    name = shlex.quote(agent)
    # Only the shell knows all that it has defined, and ours would drop the user's own flags.
    guard = _GUARDS.get(shell, _GUARDS["bash"]).format(name)
    line = f"{guard} alias {name}={shlex.quote(_command(agent))}"
    if (theirs := _own_definition(path, agent)) is None:
        afterwards = "Open a new shell for the alias."
        return Feature(purpose, (Block(path, (line,)),), afterwards=afterwards)
    place, definition = theirs
    kept = f"{paths.short(place)} defines `{agent}` already, so it gets no alias. Run `childmux`."
    return Feature(purpose, (), afterwards=None if "childmux" in definition else kept)


def all_places(environ: Environ) -> Feature:
    edits = tuple(Block(startup_file(environ, shell), ()) for shell in SHELLS)
    return Feature("the shell alias", edits)


def _command(agent: str) -> str:
    # An alias for a program that PATH does not lead to would break the agent's own command.
    found = installation.is_on_path("childmux")
    return shlex.join(["childmux" if found else str(installation.program("childmux")), agent])


def _own_definition(path: Path, agent: str, depth: int = 2) -> tuple[Path, str] | None:
    """The line that defines it, in this file or in one that it reads, such as ~/.bash_aliases."""
    text = dotfiles.read(path).text or ""
    text = re.sub(rf"(?s){blocks.BEGIN}.*?(?:{blocks.END}|\Z)", "", text)
    name = re.escape(agent)
    pattern = rf"(?m)^[ \t]*(?:(?:alias|abbr|function) +(?:-\S+ +)*{name}(?![\w-])|{name} *\(\)).*"
    if found := re.search(pattern, text):
        return path, found[0]
    for word in re.findall(_SOURCED, text) if depth else ():
        with suppress(ForkmuxError, OSError):  # it is no shell script that we can read
            other = Path.home() / os.path.expanduser(os.path.expandvars(word.replace('"', "")))
            if theirs := _own_definition(other, agent, depth - 1):
                return theirs
    return None
