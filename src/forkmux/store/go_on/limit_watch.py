"""Starting the process that acts on `on_limit`, and telling it that there is more to watch."""

import re
from contextlib import suppress
from pathlib import Path

from forkmux.store import config
from forkmux.system import files, paths

LOCK = "limit-watch"


def is_configured() -> bool:
    """For a hook, which has no time to parse the config. The watcher itself does that."""
    text = files.start(paths.config_file(), config.LARGEST)
    return b"on_limit" in text and re.search(rb"(?m)^[^#\n]*on_limit", text) is not None


def wake() -> None:
    """A turn is about to start."""
    with suppress(OSError):  # on a full disk, the turn goes on unwatched
        _signal_file().touch()
        ensure_running()


def last_woken() -> float:
    try:
        return _signal_file().stat().st_mtime
    except FileNotFoundError:
        return 0


def ensure_running() -> None:
    from forkmux.system import programs

    with files.locked(paths.state_dir("locks") / LOCK, wait=False) as is_free:
        pass
    if is_free:  # under this name, every supervisor spares it
        programs.detach(programs.own("forkmux.runtime.lookout", "limits"))


def _signal_file() -> Path:
    return paths.state_dir() / "last-turn"
