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

TYPE_CHECKING = False  # a popup's first frame does without `typing`
if TYPE_CHECKING:
    from typing import NamedTuple
else:
    from forkmux.model.named_tuple import NamedTuple

Environ = Mapping[str, str]
