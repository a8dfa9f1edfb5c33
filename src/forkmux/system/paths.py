"""Where forkmux keeps its files."""

import os
from pathlib import Path

from forkmux.system.spawning import base_dirs


def xdg(variable: str, default: str) -> Path:
    return Path(base_dirs.xdg(variable, default))


def config_file() -> Path:
    return Path(base_dirs.config_file())


def state_location() -> Path:
    """Where the state folder is, or will be."""
    return xdg("XDG_STATE_HOME", ".local/state") / "forkmux"


def state_dir(*inside: str) -> Path:
    """The state folder, or a folder inside it. It is made on first use, for the user alone."""
    folder = state_location()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for name in inside:
        folder /= name
        folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def from_home(folder: str) -> str:
    """A relative path in the config starts at the home folder, wherever the command is run."""
    return os.path.normpath(os.path.join(os.path.expanduser("~"), os.path.expanduser(folder)))


def short(path: str | Path) -> str:
    """A path for people, with `~` for the home folder."""
    text, home = str(path), os.path.expanduser("~")
    return "~" + text[len(home) :] if (text + "/").startswith(home + "/") else text
