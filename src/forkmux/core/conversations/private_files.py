"""The files in options/, which may hold keys. Each lasts as long as a conversation names it."""

from collections.abc import Callable
from pathlib import Path

from forkmux.core import App
from forkmux.model.settings import Settings
from forkmux.system import files, paths


def write(settings: Settings, claim: Callable[[Path], None] | None = None) -> None:
    """Call it once a row has these settings, so that the files are never taken for unused."""
    for name, content in settings.files:
        path = Path(name)
        if any(option.endswith(f"={name}") for option in settings.options) and not path.exists():
            paths.state_dir("options")
            if claim:
                claim(path)
            files.write(path, content)


def unused(app: App) -> list[Path]:
    """A deleted conversation keeps its files for as long as `undo` can bring it back."""
    found = (paths.state_dir() / "options").glob("[!.]*")
    return [path for path in found if not app.conversations.naming(path.name)]


def remove_unused(app: App) -> None:
    for path in unused(app):
        path.unlink(missing_ok=True)
