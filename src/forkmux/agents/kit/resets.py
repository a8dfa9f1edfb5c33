"""When a usage limit ends, from the words in which agents say that."""

import re
from datetime import datetime, timedelta

from forkmux.agents.kit import records

_CLOCK = r"(?i)(\d{1,2})(?::(\d\d))?\s?([ap])m\b"
_UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}


def after_clock(text: str, since: float) -> float | None:
    """For a local time at the start of `text`, such as "6:36am": the next end of that minute.

    The seconds are not shown, so only then is the limit sure to be over.
    """
    if not (found := re.match(_CLOCK, text)) or int(found[2] or 0) > 59:
        return None
    hour = int(found[1]) % 12 + (12 if found[3] in "pP" else 0)
    day = datetime.fromtimestamp(since).replace(hour=0, minute=0, second=0, microsecond=0)
    end = day + timedelta(hours=hour, minutes=int(found[2] or 0) + 1)
    return (end if end.timestamp() > since else end + timedelta(days=1)).timestamp()


def after_span(text: str, since: float | None) -> float | None:
    """For a length of time, such as "2h0m5s" or "2 hours 1 minute"."""
    parts = re.findall(r"(?<!\d)(\d+(?:\.\d+)?) ?(?!ms)([dhms])", text)
    if not parts or since is None:
        return None
    return records.epoch(since + sum(float(count) * _UNITS[unit] for count, unit in parts))
