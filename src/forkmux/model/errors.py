"""Failures that a user can act on: a line with the cause, and a line with what to do."""

from forkmux.model.text import one_line


class ForkmuxError(Exception):
    code = "failed"  # for programs; the wording of `cause` may change
    exit_code = 1

    def __init__(self, cause: str, hint: str, *, detail: str = "") -> None:
        super().__init__(cause)
        self.cause = cause
        self.hint = hint
        self.detail = detail  # shown between the two: candidates, a program's last lines


class UsageError(ForkmuxError):
    code = "usage"
    exit_code = 2


class NeedsUser(ForkmuxError):
    """A conflict, a dialog, or a question that only the user can answer."""

    code = "needs_user"
    exit_code = 3


class TimedOut(ForkmuxError):
    code = "timed_out"
    exit_code = 124


class NotFound(ForkmuxError):
    """No such conversation, or no history for it."""

    code = "not_found"


class Unsupported(ForkmuxError):
    """The agent cannot do what was asked."""

    code = "unsupported"


class Declined(ForkmuxError):
    """The user was asked, and said no."""

    code = "declined"

    def __init__(self) -> None:
        super().__init__("The answer was no.", "Nothing was changed.")


class UnknownForm(ForkmuxError):
    """Not a NotFound: the history is there, and must never pass for an empty one."""

    def __init__(self, name: str, found: str) -> None:
        super().__init__(
            f"{name} is in a form that forkmux does not know: {one_line(found, 200)}.",
            "Run `forkmux update`. `forkmux doctor --selftest` tries the agent that you have.",
        )
        self.found = found
