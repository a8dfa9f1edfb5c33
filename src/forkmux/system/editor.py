"""Opening a file in the user's editor."""

import re
from pathlib import Path

from forkmux.model import Environ, ForkmuxError
from forkmux.system import programs

# The others take +LINE before the file, as vi, Emacs and nano do.
_GOTO = r"\b(code|code-insiders|codium|cursor|windsurf)(\s|$|['\"])"
_COLON = r"\b(subl|zed|zeditor|hx|helix)(\s|$|['\"])"


def edit(path: Path, environ: Environ, line: int | None = None) -> None:
    """In $EDITOR, at that line."""
    editor = environ.get("EDITOR") or environ.get("VISUAL") or "vi"
    if code := run(editor, _arguments(editor, path, line), environ):
        raise ForkmuxError(f"{editor} exited with code {code}.", "Check $EDITOR.")


def run(editor: str, arguments: list[str], environ: Environ) -> int:
    """As git does it: the editor is a shell command, and each argument stays apart from that."""
    return programs.interact(["sh", "-c", f'{editor} "$@"', "sh", *arguments], env=environ)


def _arguments(editor: str, path: Path, line: int | None) -> list[str]:
    if not line:
        return [str(path)]
    if re.search(_GOTO, editor):
        return ["--goto", f"{path}:{line}"]
    return [f"{path}:{line}"] if re.search(_COLON, editor) else [f"+{line}", str(path)]
