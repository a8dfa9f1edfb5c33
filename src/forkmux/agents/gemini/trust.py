"""How far a fork trusts its folder: as far as its parent trusts its own.

Gemini CLI loads a project's settings, with their hooks, grants and denials, before it reads
`--skip-trust`. So that flag only spares the dialog, and the variable decides on the settings.
"""

import os
import sys
from pathlib import Path

from forkmux.agents.base import LaunchRequest
from forkmux.agents.gemini.arguments import TRUST_VARIABLE, TRUSTING, UNTRUSTING
from forkmux.agents.kit import records
from forkmux.model import Environ
from forkmux.system import files

SKIP = "--skip-trust"


def variables(
    home: Path, environ: Environ, request: LaunchRequest, *, skips_dialog: bool
) -> dict[str, str]:
    if UNTRUSTING in request.settings.options or environ.get(TRUST_VARIABLE) == "false":
        return {TRUST_VARIABLE: "false"}
    if TRUSTING in request.settings.options:
        return {TRUST_VARIABLE: "true"}
    if not request.trusted_like or environ.get(TRUST_VARIABLE) == "true":
        return {}
    parents = _answer(home, environ, _parents_folder(request.cwd, request.trusted_like))
    own = _answer(home, environ, request.cwd)
    if parents and own is None:
        return {TRUST_VARIABLE: "true"}
    # The worktree can be under a rule of the user's that its repository is not.
    is_untrusted = parents is False or (parents is None and skips_dialog)
    return {TRUST_VARIABLE: "false"} if own and is_untrusted else {}


def _parents_folder(cwd: str, origin: str) -> str:
    """The place in the parent's checkout that `cwd` has in the worktree."""
    own = Path(cwd)
    top = next((folder for folder in (own, *own.parents) if (folder / ".git").exists()), own)
    return str(origin / own.relative_to(top))


def _answer(home: Path, environ: Environ, folder: str) -> bool | None:
    """The user's answer for a folder, from the longest rule that covers it. None if none does."""
    chosen = environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH")
    rules = settings_in(Path(chosen or home / "trustedFolders.json"))
    real = _comparable(folder)
    for path in sorted(rules, key=len, reverse=True):
        covered = os.path.dirname(path) if rules[path] == "TRUST_PARENT" else path
        if real.is_relative_to(_comparable(covered)):
            return rules[path] in ("TRUST_FOLDER", "TRUST_PARENT")
    return None


def _comparable(path: str) -> Path:
    """On macOS, Gemini CLI saves its rules in lower case, and compares paths in that."""
    real = os.path.realpath(path)
    return Path(real.lower() if sys.platform == "darwin" else real)


def settings_in(path: Path) -> records.Record:
    """JSON that may hold comments."""
    from forkmux.model.formats.json_text import without_comments

    text = files.decode(files.read(path), path) if path.is_file() else ""
    return records.parse(without_comments(text).encode())


def has_google_login(settings: records.Record) -> bool:
    auth = records.inside(records.inside(settings, "security"), "auth")
    return auth.get("selectedType") == "oauth-personal"
