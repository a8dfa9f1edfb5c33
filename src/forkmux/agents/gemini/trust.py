"""How far a fork trusts its folder: as far as its parent trusts its own.

Gemini CLI loads a project's settings, with their hooks, grants and denials, before it reads
`--skip-trust`. So that flag only spares the dialog, and the variable decides on the settings.
"""

from collections.abc import Mapping
from pathlib import Path

from forkmux.agents.base import LaunchRequest
from forkmux.agents.gemini import account
from forkmux.agents.gemini.arguments import TRUST_VARIABLE, TRUSTING, UNTRUSTING

SKIP = "--skip-trust"


def variables(
    home: Path, environ: Mapping[str, str], request: LaunchRequest, *, skips_dialog: bool
) -> dict[str, str]:
    if UNTRUSTING in request.settings.options or environ.get(TRUST_VARIABLE) == "false":
        return {TRUST_VARIABLE: "false"}
    if TRUSTING in request.settings.options:
        return {TRUST_VARIABLE: "true"}
    if not request.trusted_like or environ.get(TRUST_VARIABLE) == "true":
        return {}
    parents = account.trust(home, environ, _parents_folder(request.cwd, request.trusted_like))
    own = account.trust(home, environ, request.cwd)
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
