"""What Gemini CLI's own settings say about login and trust."""

import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from forkmux.agents.base import Login
from forkmux.agents.kit import records
from forkmux.system import files

_STRING_OR_COMMENT = r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*[\s\S]*?\*/'


def login_state(home: Path, environ: Mapping[str, str]) -> Login:
    """Only the presence of a key is looked at. One in the keychain or a .env cannot be seen."""
    method: Any = _settings(home / "settings.json")
    for key in ("security", "auth", "selectedType"):
        method = method.get(key) if isinstance(method, dict) else None
    if not method:
        return Login(False, "no way to log in has been chosen")
    present = {
        "oauth-personal": (home / "oauth_creds.json").exists(),
        "gemini-api-key": environ.get("GEMINI_API_KEY"),
        "vertex-ai": environ.get("GOOGLE_API_KEY") or environ.get("GOOGLE_CLOUD_PROJECT"),
    }
    return Login(True if present.get(str(method)) else None, str(method))


def trust(home: Path, environ: Mapping[str, str], folder: str) -> bool | None:
    """The user's answer for a folder, from the longest rule that covers it. None if none does."""
    rules = _settings(
        Path(environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or home / "trustedFolders.json")
    )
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


def _settings(path: Path) -> records.Record:
    """JSON that may hold comments."""
    if not path.is_file():
        return {}
    text = files.decode(path.read_bytes(), path)
    return records.parse(re.sub(_STRING_OR_COMMENT, lambda found: found[1] or "", text).encode())
