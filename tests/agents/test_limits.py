"""Reading a usage limit and its reset from records and screens, and nothing else as one."""

import json
from datetime import datetime

import pytest

from forkmux.agents.claude import limits as claude, screen as claude_screen
from forkmux.agents.kit import resets
from forkmux.agents.opencode import errors, limits as opencode, screen as opencode_screen
from forkmux.model.turns import ErrorKind
from rig.records import CODEX, GEMINI, chained, event, gemini, said

RULE = "─" * 40
RETRY = "5-hour limit reached · retrying in 48s (6:36am) · attempt 1/10"
CONTINUING = (
    "  ⚠ Usage limit reached · limit resets\n  8:36am\n"
    "    Continuing automatically at 8:36am\n    · esc to cancel"
)


def local(day, hour, minute):
    return datetime(2026, 6, day, hour, minute).timestamp()


def claude_shows(above, draft="", footer=""):
    return f"{above}\n\n{RULE}\n❯\xa0{draft}\n{RULE}\n{footer}\n  ⏸ manual mode on\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("6:36am", local(1, 6, 37)),
        ("6:30 AM UTC.", local(1, 6, 31)),
        ("6:29\u202fAM", local(2, 6, 30)),
        ("7pm", local(1, 19, 1)),
        ("12:05am", local(2, 0, 6)),
        ("Jan 3, 6:36am", None),
    ],
)
def test_a_time_of_day_is_the_next_end_of_that_minute(text, expected):
    assert resets.after_clock(text, local(1, 6, 30)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [("2h0m5s.", 7305), ("1 day 2 hours", 93700), ("500ms", None), ("less than a minute", None)],
)
def test_a_span_counts_from_when_it_was_said(text, expected):
    assert resets.after_span(text, 100) == expected


@pytest.mark.parametrize(
    "above",
    [
        f"✻ Worked for 2s\n\n❯ go\n\n✻ {RETRY}\n  ⎿  Tip: something",
        "✻ 5-hour limit reached ·\n  retrying in 47s (6:36am) ·\n  attempt 1/10\n  a notice",
    ],
)
def test_claude_codes_retry_is_read_from_its_status_line(above):
    held = claude.retry_in(claude_shows(above), local(1, 6, 35))
    assert held == ("5-hour limit reached", local(1, 6, 37), True)


@pytest.mark.parametrize(
    "shown",
    [
        claude_shows(f"❯ look:\n  ✻ {RETRY}"),
        claude_shows(f"● {RETRY}"),
        claude_shows(f"● Bash(cat log)\n  ⎿  ✻ {RETRY}\n     ✻ {RETRY}"),
        claude_shows("✻ Working…", draft=f"see\n  ✻ {RETRY}"),
        claude_shows(f"✻ {RETRY}… (3s)"),  # the name of a task, which the model chooses
        claude_shows("✻ API error · retrying in 2s · attempt 1/10"),
        claude_shows("✻ 429 Request limit reached · retrying in 2s · attempt 3/10"),
        claude_shows("✻ 529 Overloaded · retrying in 3s · attempt 3/10"),
    ],
)
def test_no_other_text_on_claude_codes_screen_is_a_limit(shown):
    assert claude.retry_in(shown, 0) is None


def test_claude_codes_automatic_continue_counts_only_under_the_box():
    assert claude.will_continue(claude_shows("", footer=CONTINUING))
    assert not claude.will_continue(claude_shows(f"❯ look:\n{CONTINUING}"))
    assert not claude.will_continue(claude_shows("", draft=f"see\n{CONTINUING}"))


def test_claude_codes_limit_dialog_is_known_by_its_heading():
    asks = "  What do you want to do?\n\n  ❯ 1. Stop and wait for limit to reset\n"
    assert claude_screen.dialog_in(f"{RULE}\n{asks}").is_limit
    assert not claude_screen.dialog_in(f"{RULE}\n ☐ A question\n\n{asks}").is_limit


def test_a_throttle_of_a_claude_code_subscription_may_have_the_words_of_a_limit(read):
    def kind(opening):
        text = f"API Error: {opening} · This request would exceed your account's rate limit."
        failed = said("assistant", text, isApiErrorMessage=True, apiErrorStatus=429)
        return read("claude", *chained(said("user", "hi"), failed))[0].error.kind

    assert kind("Request rejected (429)") == ErrorKind.USAGE_LIMIT
    assert kind("Server is limiting requests (not your usage limit)") == ErrorKind.RATE_LIMIT


def test_codex_resets_with_the_last_window_that_this_task_found_used_up(read):
    def task(*weekly_use):
        counts = [
            event(
                "token_count",
                rate_limits={
                    "primary": {"used_percent": 100.0, "resets_at": 500},
                    "secondary": {"used_percent": used, "resets_at": 900},
                    "credits": None,
                },
            )
            for used in weekly_use
        ]
        error = {"message": "No more.", "codex_error_info": "usage_limit_exceeded"}
        prompt = event("user_message", message="hi")
        return event("task_started"), prompt, *counts, event("task_complete", error=error)

    turns = read("codex", CODEX, *task(30.0), *task(99.0, 100.0), *task())
    assert [turn.error.resets for turn in turns] == [500, 900, None]


def test_gemini_clis_reset_counts_from_the_request_and_capacity_alone_is_an_overload(read):
    def error(text):
        prompt = gemini("u", "user", "hi", timestamp="1970-01-01T00:01:40Z")
        failed = gemini("e", "error", f"[API Error: {text}]", timestamp="1970-01-01T05:00:00Z")
        return read("gemini", GEMINI, prompt, failed)[0].error

    spent = "You have exhausted your capacity on this model."
    limit = error(f"{spent} Your quota will reset after 1h0m5s.")
    assert (limit.kind, limit.resets) == (ErrorKind.USAGE_LIMIT, 3705)
    assert error(spent).kind == ErrorKind.SERVER


@pytest.mark.parametrize(
    ("reply", "headers", "expected"),
    [
        ({"type": "usage_limit_reached", "resets_at": 900}, {}, (ErrorKind.USAGE_LIMIT, 900)),
        ({"code": "insufficient_quota"}, {}, (ErrorKind.USAGE_LIMIT, None)),
        ({"type": "GoUsageLimitError"}, {"retry-after": "60"}, (ErrorKind.USAGE_LIMIT, 160)),
        ({}, {"anthropic-ratelimit-unified-status": "rejected"}, (ErrorKind.USAGE_LIMIT, None)),
        ({"code": "rate_limit_exceeded"}, {"retry-after": "2"}, (ErrorKind.RATE_LIMIT, None)),
    ],
)
def test_opencodes_error_is_read_from_the_vendors_reply(reply, headers, expected):
    kept = {"responseBody": json.dumps({"error": reply}), "responseHeaders": headers}
    data = {"message": "No.", "statusCode": 429, **kept}
    error = errors.read({"name": "APIError", "data": data}, 100)
    assert (error.kind, error.resets) == expected


@pytest.mark.parametrize(
    ("message", "reason", "seconds", "is_limit"),
    [
        ("Free usage exceeded", "free_tier_limit", 5, True),
        ("This request would exceed your account's rate limit.", None, 7200, True),
        ("Rate limit reached.", None, 60, False),
        ("Provider is overloaded", None, 7200, False),
    ],
)
def test_opencodes_retry_is_a_limit_by_its_reason_or_its_length(message, reason, seconds, is_limit):
    retry = {"message": message, "reason": reason, "since": 1000, "next": 1000 + seconds * 1000}
    assert opencode.limit_in(retry) == ((message, 1 + seconds, True) if is_limit else None)


def test_opencodes_status_line_is_only_what_stands_under_its_box():
    shown = "  ┃ said\n     ╹ answered\n  ┃ drafted\n  ┃ Build · one\n  ╹▀▀▀\n   ⬝■ own\n words\n"
    assert opencode_screen.status_line(shown) == "⬝■ own words"
    assert opencode_screen.status_line("  ┃ said\n\n     usage limit reached\n") == ""
