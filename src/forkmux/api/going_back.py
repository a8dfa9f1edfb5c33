"""A conversation's turns with their files: reading them, searching them and going back to one."""

from forkmux.api.reviewing import TIMEOUT
from forkmux.api.serving import Caller, Confirm, agree, serving
from forkmux.core import App
from forkmux.core.conversations import ConversationState
from forkmux.present import shapes
from forkmux.present.go_back import (
    bisect as bisected,
    blame as blamed,
    log as logged,
    remote_log,
    rewind as told,
)
from forkmux.workflows.fork.fork import Forked
from forkmux.workflows.go_back import (
    bisect as bisecting,
    blame as blaming,
    log as turns,
    rewind as rewinding,
    rewind_plan,
)


def log(ref: str | None = None, *, call: Caller = None) -> tuple[logged.Turn, ...]:
    """Each turn with what it changed, oldest first, inherited ones included."""
    with serving(call) as app:
        if (state := turns.meant(app, ref)).remote:
            return log_on_host(app, state, None, columns=80).turns
        return tuple(map(logged.turn, turns.read(app, state).entries))


def log_on_host(
    app: App, state: ConversationState, last: int | None, columns: int
) -> remote_log.Logged:
    from forkmux.core.hosts import connection, requests

    asked = requests.Log(state.conversation.id, last, columns)
    return connection.ask(app, state.conversation.host or "", asked, remote_log.Logged)


def blame(path: str, line: int, *, call: Caller = None) -> blamed.Blame:
    """The turn that wrote a line of a file as it is now. The path starts at the caller's folder."""
    with serving(call) as app:
        return blamed.record(blaming.blame(app, *blaming.locate(app, f"{path}:{line}")))


def bisect(
    ref: str | None = None, *, check: str | None = None, call: Caller = None
) -> bisected.Bisected:
    """The first turn after which a shell command fails. By default that is the project's check."""
    with serving(call) as app:
        return bisected.record(bisecting.bisect(app, turns.meant(app, ref), check))


def rewind(
    ref: str | None = None,
    *,
    at: int,
    timeout: float | None = TIMEOUT,
    yes: bool = False,
    confirm: Confirm = None,
    call: Caller = None,
) -> shapes.Conversation:
    """Put the files back as they were after turn `at`, and go on from there in a new conversation.

    It needs `yes`, or a `confirm` that agrees. `timeout` is how long to wait for a busy agent.
    """
    with serving(call) as app:
        return shapes.conversation(carry_out(app, ref, at, timeout, yes, confirm)[1].state)


def carry_out(
    app: App, ref: str | None, at: int, timeout: float | None, yes: bool, confirm: Confirm
) -> tuple[rewind_plan.RewindPlan, Forked]:
    """For the verb, which tells more of the result."""
    plan = rewind_plan.plan(app, turns.meant(app, ref), at, timeout)
    agree(told.question(plan), yes, confirm)
    return plan, rewinding.rewind(app, plan, timeout)
