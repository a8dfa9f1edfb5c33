"""What forkmux talks about. No I/O."""

from collections.abc import Mapping

from forkmux.model.errors import (
    Declined,
    ForkmuxError,
    NeedsUser,
    NotFound,
    TimedOut,
    UnknownForm,
    Unsupported,
    UsageError,
)
from forkmux.model.text import clipped, counted, few, one_line, printable

Environ = Mapping[str, str]
