"""What forkmux talks about. No I/O."""

from collections.abc import Mapping

from forkmux.model.errors import (
    ForkmuxError,
    NeedsUser,
    NotFound,
    TimedOut,
    Unsupported,
    UsageError,
)
from forkmux.model.text import clipped, counted, few, one_line, printable

Environ = Mapping[str, str]
