"""The quick way for `childmux` to run an agent in place. It imports next to nothing."""

import os
import re
from collections.abc import Sequence

from forkmux.agents import passing_through
from forkmux.system import processes
from forkmux.system.spawning import base_dirs, replacing

_MOST_READ = 100_000  # bytes of the config


def try_in_place(name: str, arguments: Sequence[str], *, has_terminal: bool) -> None:
    """Returns if there is more to decide or to explain, which `start_agent` then does."""
    if name not in passing_through.AGENTS:
        return
    # Not Python's own, to which it adds LC_CTYPE under LANG=C.
    environ = processes.myself().environ()
    try:
        if passing_through.chooses_command(environ) or _may_be_provider(name):
            return
        could_open_session = has_terminal and not environ.get("TMUX")
        if not (could_open_session and passing_through.opens_conversation(name, arguments)):
            replacing.execute([name, *arguments], environ)
    except OSError:
        return


def _may_be_provider(name: str) -> bool:
    """Whether the config has providers, and this name where a key could stand."""
    try:
        with open(base_dirs.config_file(), "rb") as file:
            text = file.read(_MOST_READ)
    except FileNotFoundError:
        return False
    as_key = os.fsencode(name) + rb"""["']?\s*[.=\]]"""
    is_cut_short = len(text) == _MOST_READ
    return is_cut_short or (b"providers" in text and re.search(as_key, text) is not None)
