"""Having a conversation go on by itself, after a usage limit has cut it short."""

from forkmux.core import App
from forkmux.core.conversations import limits
from forkmux.core.conversations.snapshot import look_again
from forkmux.core.runs import sending
from forkmux.model import NeedsUser, forkmux_words
from forkmux.model.conversation import command
from forkmux.model.handover import takeover
from forkmux.system import waiting
from forkmux.workflows.go_on.request import Continued
from forkmux.workflows.go_on.standing import Standing

_CALL_OFF_TIMEOUT = 10  # seconds


def resume(app: App, before: Standing, prompt: str | None = None) -> Continued:
    """Its own wait is called off first, or it would go on twice."""
    state = before.state
    if (instance := state.instance) and limits.held_by(state):
        if not waiting.until(lambda: state.agent.limits.call_off(instance), _CALL_OFF_TIMEOUT):
            cause = f"{state.name} waits at its usage limit, and could not be stopped there."
            raise NeedsUser(cause, f"Go there with `{command('jump', state.conversation)}`.")
        state = look_again(app, state)
    text = forkmux_words.marked(takeover.after_reset(before.unfinished), prompt)
    message = sending.require_not_failed(state, sending.send(app, state, text, first=True))
    return Continued(look_again(app, state), None, message)
