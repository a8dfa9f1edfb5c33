"""What the user is told after `continue`."""

from collections.abc import Iterator

from forkmux.model.conversation import Status
from forkmux.workflows.go_on.request import Continued


def done(continued: Continued) -> str:
    state, earlier = continued.state, continued.earlier
    if earlier is None:
        return f"Told {state.name} to go on where the limit stopped it."
    host = state.conversation.host
    where = f" on {host}" if host else " on this machine" if earlier.remote else ""
    agent = state.conversation.agent
    opening = f"{state.name} has taken over from {earlier.name}, in {agent}{where}."
    if continued.message is None:
        return f"{opening} It waits for your next prompt."
    if state.status is Status.WAITING:
        return f"{opening} It goes on once you have answered its dialog."
    return f"{opening} It goes on with the work."


def lines(continued: Continued, *, in_tmux: bool) -> Iterator[str]:
    state, earlier = continued.state, continued.earlier
    yield done(continued)
    if continued.mode:
        yield continued.mode
    if earlier and (state.remote or earlier.remote):
        apply = f"`forkmux apply {state.name}` brings its work into your files."
        yield f"It has a worktree of its own. {apply}"
        yield f"To see it, run: forkmux jump {state.name}"
    elif state.pane and earlier and not earlier.pane:
        way = f"forkmux jump {state.name}" if in_tmux else state.pane.attach_command()
        yield f"To see it, run: {way}"
