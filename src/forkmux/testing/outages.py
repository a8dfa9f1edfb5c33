"""The times when a vendor will not answer a sound request, and its real reply for each."""

import math
import threading
import time
from collections.abc import Mapping
from enum import StrEnum
from typing import Any

from forkmux.model import NamedTuple

_KEY_HEADERS = ("authorization", "x-api-key", "x-goog-api-key", "key")
_PAUSE = 2  # seconds that a throttle asks for
_WEEK = 7 * 86400


class Cause(StrEnum):
    LIMIT = "limit"  # of a plan, with a reset time
    NO_CREDIT = "no-credit"  # for Gemini, the daily quota of an API key
    THROTTLE = "throttle"
    OVERLOAD = "overload"
    NO_LOGIN = "no-login"
    FULL_CONTEXT = "full-context"


class Outage(NamedTuple):
    cause: Cause
    agent: str
    key: str | None = None  # only for requests with this API key
    seconds: float = math.inf  # from the first request that meets it
    times: float = math.inf  # how many requests it turns away
    after_tool: bool = False  # it begins with the next request that brings a tool's result
    ends: float | None = None  # epoch seconds, once it has begun

    def covers(self, agent: str, headers: Mapping[str, str]) -> bool:
        keys = [headers.get(name, "").removeprefix("Bearer ") for name in _KEY_HEADERS]
        return agent == self.agent and (self.key is None or self.key in keys)


class Failure(NamedTuple):
    """An HTTP reply."""

    status: int
    body: Mapping[str, Any]
    headers: Mapping[str, str] = {}


class Outages:
    """Those that a test has arranged. Requests come in on several threads."""

    def __init__(self) -> None:
        self._arranged: list[Outage] = []
        self._lock = threading.Lock()

    def add(self, outage: Outage) -> None:
        """It takes the place of an earlier one for the same account."""
        with self._lock:
            others = [o for o in self._arranged if (o.agent, o.key) != (outage.agent, outage.key)]
            self._arranged = [*others, outage]

    def lift(self, agent: str, key: str | None) -> None:
        with self._lock:
            self._arranged = [
                o for o in self._arranged if o.agent != agent or key not in (None, o.key)
            ]

    def meet(self, agent: str, headers: Mapping[str, str], has_result: bool) -> Outage | None:
        """The one that turns this request away. `has_result` means that a tool has just run."""
        now = time.time()
        with self._lock:
            for place, outage in enumerate(self._arranged):
                if not outage.covers(agent, headers) or outage.times <= 0:
                    continue
                if outage.ends is None and outage.after_tool and not has_result:
                    continue
                ends = outage.ends or _whole(now + outage.seconds)
                if now < ends:
                    self._arranged[place] = outage._replace(ends=ends, times=outage.times - 1)
                    return self._arranged[place]
        return None


def _whole(moment: float) -> float:
    """Vendors give a reset in whole seconds."""
    return math.ceil(moment) if math.isfinite(moment) else moment


def failure(outage: Outage) -> Failure:
    """What the vendor behind this agent replies. An unknown agent gets OpenAI's replies."""
    vendors = {"claude": _anthropic, "gemini": _google, "opencode": _opencode}
    resets = int(outage.ends) if outage.ends and math.isfinite(outage.ends) else 0
    return vendors.get(outage.agent, _openai)(outage.cause, resets)


def _left(resets: int) -> int:
    return max(1, math.ceil(resets - time.time()))


def _anthropic(cause: Cause, resets: int) -> Failure:
    status, kind, message = {
        Cause.LIMIT: (
            429,
            "rate_limit_error",
            "This request would exceed your account's rate limit. Please try again later.",
        ),
        Cause.NO_CREDIT: (
            400,
            "invalid_request_error",
            "Your credit balance is too low to access the Anthropic API.",
        ),
        Cause.THROTTLE: (
            429,
            "rate_limit_error",
            "This request would exceed your per-minute rate limit.",
        ),
        Cause.OVERLOAD: (529, "overloaded_error", "Overloaded"),
        Cause.NO_LOGIN: (401, "authentication_error", "Invalid authentication credentials"),
        Cause.FULL_CONTEXT: (
            400,
            "invalid_request_error",
            "prompt is too long: 1200000 tokens > 1000000 maximum",
        ),
    }[cause]
    headers = {"retry-after": str(_PAUSE)} if cause is Cause.THROTTLE else {}
    if cause is Cause.LIMIT:
        quota = {
            "status": "rejected",
            "reset": resets,
            "representative-claim": "five_hour",
            "5h-status": "rejected",
            "5h-utilization": 1.0,
            "5h-reset": resets,
            "7d-status": "allowed",
            "7d-utilization": 0.3,
            "7d-reset": resets + _WEEK,
            "overage-status": "rejected",
            "overage-disabled-reason": "org_level_disabled",
        }
        headers = {f"anthropic-ratelimit-unified-{name}": str(it) for name, it in quota.items()}
        headers["retry-after"] = str(_left(resets))
    return Failure(status, {"type": "error", "error": {"type": kind, "message": message}}, headers)


def _openai(cause: Cause, resets: int) -> Failure:
    if cause is Cause.LIMIT:
        return _chatgpt_limit(resets)
    status, kind, code, message = {
        Cause.NO_CREDIT: (
            429,
            "insufficient_quota",
            "insufficient_quota",
            "You exceeded your current quota, please check your plan and billing details.",
        ),
        Cause.THROTTLE: (
            429,
            "tokens",
            "rate_limit_exceeded",
            f"Rate limit reached. Please try again in {_PAUSE}s.",
        ),
        Cause.OVERLOAD: (503, "server_error", "server_is_overloaded", "The server is overloaded."),
        Cause.NO_LOGIN: (
            401,
            "invalid_request_error",
            "invalid_api_key",
            "Incorrect API key provided.",
        ),
        Cause.FULL_CONTEXT: (
            400,
            "invalid_request_error",
            "context_length_exceeded",
            "Your input exceeds the context window of this model.",
        ),
    }[cause]
    headers = {"retry-after": str(_PAUSE)} if cause is Cause.THROTTLE else {}
    return Failure(status, {"error": {"type": kind, "code": code, "message": message}}, headers)


def _chatgpt_limit(resets: int) -> Failure:
    error = {
        "type": "usage_limit_reached",
        "message": "The usage limit has been reached",
        "plan_type": "plus",
        "resets_at": resets,
        "resets_in_seconds": _left(resets),
    }
    headers = {"x-codex-plan-type": "plus"}
    windows = ("primary", 100, 300, resets), ("secondary", 30, 10080, resets + _WEEK)
    for name, used, minutes, ends in windows:
        headers[f"x-codex-{name}-used-percent"] = str(used)
        headers[f"x-codex-{name}-window-minutes"] = str(minutes)
        headers[f"x-codex-{name}-reset-at"] = str(ends)
    return Failure(429, {"error": error}, headers)


def _opencode(cause: Cause, resets: int) -> Failure:
    """Its own subscription has a limit of its own. The rest is as at OpenAI."""
    if cause is not Cause.LIMIT:
        return _openai(cause, resets)
    body = {
        "type": "error",
        "error": {"type": "GoUsageLimitError", "message": "Subscription quota exceeded."},
        "metadata": {"workspace": "wrk_scripted", "limitName": "5 hour"},
    }
    return Failure(429, body, {"retry-after": str(_left(resets))})


def _google(cause: Cause, resets: int) -> Failure:
    def detail(kind: str, **facts: object) -> dict[str, object]:
        return {"@type": f"type.googleapis.com/google.rpc.{kind}", **facts}

    def reply(status: int, name: str, message: str, *details: object) -> Failure:
        error = {"code": status, "status": name, "message": message, "details": details}
        return Failure(status, {"error": error})

    def exhausted(message: str, why: object, delay: int) -> Failure:
        retry = detail("RetryInfo", retryDelay=f"{delay}s")
        return reply(429, "RESOURCE_EXHAUSTED", message, why, retry)

    def quota(name: str) -> object:
        return detail("QuotaFailure", violations=[{"quotaId": f"GenerateRequests{name}"}])

    if cause is Cause.LIMIT:
        left = _left(resets)
        span = f"{left // 3600}h{left // 60 % 60}m{left % 60}s"
        stamp = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(resets))
        why = detail(
            "ErrorInfo",
            reason="QUOTA_EXHAUSTED",
            domain="cloudcode-pa.googleapis.com",
            metadata={"quotaResetDelay": span, "quotaResetTimeStamp": stamp},
        )
        spent = "You have exhausted your capacity on this model."
        return exhausted(f"{spent} Your quota will reset after {span}.", why, left)
    if cause is Cause.NO_CREDIT:
        spent = "You exceeded your current quota, please check your plan and billing details."
        return exhausted(spent, quota("PerDayPerProjectPerModel-FreeTier"), 37)
    if cause is Cause.THROTTLE:
        soon = f"You exceeded your current quota. Please retry in {_PAUSE}s."
        return exhausted(soon, quota("PerMinutePerProjectPerModel"), _PAUSE)
    if cause is Cause.OVERLOAD:
        return reply(503, "UNAVAILABLE", "The model is overloaded. Please try again later.")
    if cause is Cause.NO_LOGIN:
        return reply(401, "UNAUTHENTICATED", "Request had invalid authentication credentials.")
    too_long = "The input token count exceeds the maximum number of tokens allowed (1048576)."
    return reply(400, "INVALID_ARGUMENT", too_long)
