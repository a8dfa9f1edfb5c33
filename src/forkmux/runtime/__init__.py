"""The processes that forkmux, tmux or an agent starts. Their module names are a stored format."""

import sys
from types import TracebackType


def _log_crash(kind: type[BaseException], error: BaseException, at: TracebackType | None) -> None:
    """Most of these processes have nowhere to print."""
    from forkmux.system import log

    log.failure(error, log.BACKGROUND_FAILURE)
    sys.__excepthook__(kind, error, at)


sys.excepthook = _log_crash
