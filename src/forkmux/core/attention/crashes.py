"""Noticing that an agent which the user started has crashed. It has no run to say so.

Such a crash counts only while the agent's pane is still there. An agent that goes with its pane
leaves the same signs whether it crashed or the user closed the window.
"""

import time
from collections.abc import Iterable

from forkmux.core import App, accounts
from forkmux.core.attention import seen
from forkmux.core.conversations import ConversationState, tracking
from forkmux.core.conversations.state import closed
from forkmux.model import ForkmuxError
from forkmux.store.inbox import Root, Roots
from forkmux.system import processes, tmux


def remember(app: App, state: ConversationState) -> None:
    """For an open conversation that forkmux did not open."""
    conversation, roots = state.conversation, Roots(app.database)
    if not (state.instance and state.pane and conversation.agent_id):
        return
    known, process = roots.get(conversation.id), state.instance.process.identity
    if known and known.process == process:
        return
    if first := processes.find(state.pane.pid):
        # Whoever started it has seen how the last agent in this pane ended.
        for earlier in roots.in_pane(first.identity):
            if not processes.identified(earlier.process):
                roots.remove(earlier.process)
        place = state.pane.server.socket, first.identity
        agent = conversation.agent, conversation.agent_id, conversation.cwd
        roots.put(Root(conversation.id, *agent, state.agent.account().variables, process, *place))


def record_exit(app: App, pane_pid: int, problem: str | None) -> None:
    """A supervisor knows how its agent has ended. `problem` is None unless that was a crash."""
    roots = Roots(app.database)
    for root in roots.all():
        if seen.pid_of(root.pane_process) == pane_pid and not processes.identified(root.process):
            if problem:
                roots.put(root._replace(ended=time.time(), problem=problem))
            else:
                roots.remove(root.process)


def crash_of(app: App, conversation: str) -> Root | None:
    root = Roots(app.database).get(conversation)
    return _if_crashed(app, root) if root else None


def untracked(app: App, besides: Iterable[ConversationState]) -> list[ConversationState]:
    """Those that have crashed and have no row, and so are in no snapshot any more."""
    listed = {state.conversation.id for state in besides}
    gone = (root for root in Roots(app.database).all() if root.id not in listed)
    return [closed(app, tracking.remembered(r), tracked=False) for r in gone if _if_crashed(app, r)]


def pane_of(root: Root) -> tmux.Pane | None:
    pid = seen.pid_of(root.pane_process)
    return next((pane for pane in tmux.Server(root.socket).panes() if pane.pid == pid), None)


def _if_crashed(app: App, root: Root) -> Root | None:
    if not root.ended and processes.identified(root.process):
        return None
    roots = Roots(app.database)
    if processes.identified(root.pane_process):
        if root.ended:
            return root
        if _left_signs(app, root):
            root = root._replace(ended=time.time(), problem="Its process ended without quitting.")
            roots.put(root)
            return root
        if _is_supervised(root):  # which is about to say how it ended
            return None
    roots.remove(root.process)
    return None


def _left_signs(app: App, root: Root) -> bool:
    run = app.runs.latest(root.id)
    if run and run.supervisor == root.process:  # `forkmux stop` has ended it
        return False
    try:
        agent = accounts.recorded_agent(app, tracking.remembered(root))
        return agent.observer.crashed(seen.pid_of(root.process))
    except (ForkmuxError, OSError):
        return False


def _is_supervised(root: Root) -> bool:
    first = processes.identified(root.pane_process)
    return first is not None and any("forkmux.runtime." in word for word in first.argv)
