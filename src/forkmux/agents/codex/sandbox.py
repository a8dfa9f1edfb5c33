"""Telling that Codex has run us inside its sandbox."""

import errno
import os
import socket
from collections.abc import Mapping

from forkmux.model.errors import ForkmuxError
from forkmux.system import paths, tmux


def holds_us(environ: Mapping[str, str]) -> bool:
    """Only macOS has a variable for it. On Linux it shows in what is refused."""
    return "CODEX_SANDBOX" in environ or _state_is_read_only() or _tmux_is_barred()


def error() -> ForkmuxError:
    return ForkmuxError(
        "This ran inside Codex's sandbox, where forkmux can reach neither tmux nor its own files.",
        "Have it approved to run outside the sandbox, or type it after `!`. "
        "`forkmux setup --allow codex` lets `$child` out for good.",
    )


def _state_is_read_only() -> bool:
    folder = paths.state_location()
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    return bool(os.statvfs(nearest).f_flag & os.ST_RDONLY)


def _tmux_is_barred() -> bool:
    try:
        with socket.socket(socket.AF_UNIX) as probe:
            probe.connect(tmux.current().socket)
    except OSError as refusal:
        return refusal.errno == errno.EPERM
    return False
