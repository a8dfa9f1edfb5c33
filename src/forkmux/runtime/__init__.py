"""The processes that forkmux, tmux or an agent starts. Their module names are a stored format."""

import sys


def _log_crash(kind: type[BaseException], error: BaseException, traceback: object) -> None:
    """Most of these processes have nowhere to print."""
    from forkmux.system import log

    log.failure(error, log.BACKGROUND_FAILURE)
    sys.__excepthook__(kind, error, error.__traceback__)


sys.excepthook = _log_crash
