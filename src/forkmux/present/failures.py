"""Showing a failure of this process's own call."""

import os
import traceback

from forkmux.core import accounts
from forkmux.core.failures import translated
from forkmux.model import ForkmuxError, NeedsUser, NotFound, UsageError, printable
from forkmux.system import log


def explained(error: Exception) -> ForkmuxError:
    """It is also logged."""
    if os.environ.get("FORKMUX_DEBUG") == "1":
        traceback.print_exception(error)
    if not isinstance(error, UsageError | NotFound | NeedsUser):
        log.failure(error)
    if not isinstance(error, UsageError) and (confined := accounts.confinement(os.environ)):
        return confined
    return error if isinstance(error, ForkmuxError) else translated(error)


def describe(error: ForkmuxError) -> str:
    detail = [f"  {line}" for line in error.detail.splitlines()]
    return printable("\n".join([f"forkmux: {error.cause}", *detail, error.hint]))
