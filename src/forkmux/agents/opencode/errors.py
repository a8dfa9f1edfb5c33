"""The error of a message. OpenCode keeps the reply of whichever vendor it called."""

import re

from forkmux.agents.kit import reading, records, resets
from forkmux.agents.kit.records import Record, inside, string
from forkmux.model.turns import ErrorKind, TurnError

_NAMED = {"ContextOverflowError": ErrorKind.CONTEXT_FULL, "ProviderAuthError": ErrorKind.AUTH}
# In the body of a reply: OpenAI's names, those of OpenCode's own plans, and Google's.
_SPENT = r'"(usage_limit_reached|insufficient_quota|\w+UsageLimitError|\w+PerDay[\w-]*)"'
_ANTHROPIC = "anthropic-ratelimit-unified"


def read(error: Record, moment: float | None) -> TurnError | None:
    """`moment` is when it came."""
    name, data = string(error.get("name")), inside(error, "data")
    if not error or name == "MessageAbortedError":  # the user pressed Esc
        return None
    text = string(data.get("message") or name)
    if name in _NAMED:
        return TurnError(_NAMED[name], text)
    body, headers = string(data.get("responseBody")), inside(data, "responseHeaders")
    is_spent = bool(re.search(_SPENT, body)) or headers.get(f"{_ANTHROPIC}-status") == "rejected"
    ends = records.epoch(inside(records.parse(body.encode()), "error").get("resets_at"))
    if not ends and (wait := string(headers.get("retry-after"))).isdecimal() and moment:
        ends = resets.after_span(f"{wait}s", moment)
    return reading.api_error(text, data.get("statusCode"), is_spent=is_spent, resets=ends)
