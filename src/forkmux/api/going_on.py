"""Going on with a conversation's work in another agent."""

from typing import Literal

from forkmux.api.forking import choice
from forkmux.api.serving import Caller, serving
from forkmux.core import App
from forkmux.core.conversations import resolve_work
from forkmux.core.delivery.idle import TIMEOUT
from forkmux.present import shapes
from forkmux.workflows.go_on import choosing
from forkmux.workflows.go_on.request import Continued, ContinueRequest


def continue_(
    ref: str | None = None,
    *,
    agent: str | None = None,
    model: str | None = None,
    mode: Literal["read-only", "ask", "edit", "bypass"] | None = None,
    name: str | None = None,
    prompt: str | None = None,
    timeout: float | None = TIMEOUT,
    host: str | None = None,
    yes: bool = False,
    call: Caller = None,
) -> shapes.Conversation:
    """Have another agent take a conversation's place and go on with its work. Returns the new one.

    With no `agent`, it is the first of `on_limit` that can. `timeout` is how long to wait for the
    end of a turn that is under way. With `host`, it goes on on that machine, by default in the same
    agent. `yes` lets its changes to the agents' settings come back from there unasked.
    """
    level = None if mode is None else choice("mode", mode)
    with serving(call) as app:
        request = ContinueRequest(agent, model, level, name, prompt, timeout, host=host, yes=yes)
        return shapes.conversation(carry_out(app, ref, request).state)


def carry_out(app: App, ref: str | None, request: ContinueRequest) -> Continued:
    """For the verb, which tells more of the result."""
    return choosing.go_on(app, resolve_work(app, ref, eldest=True), request)
