"""A conversation on a host: how it was last seen, and what only its host can tell."""

from collections.abc import Callable
from contextlib import suppress

from forkmux.core import App
from forkmux.core.conversations.state import ConversationState, closed
from forkmux.core.hosts import reports
from forkmux.model import ForkmuxError
from forkmux.model.conversation import Conversation, Status, command
from forkmux.model.turns import Turn
from forkmux.store.hosts.tables import RemoteForks
from forkmux.system.tmux import Pane, Server

PanesOn = Callable[[Server], list[Pane]]


def state_of(
    app: App, conversation: Conversation, panes_on: PanesOn = Server.panes
) -> ConversationState:
    """It asks no host. Its pane is the one here that shows it, if the user has jumped to it."""
    remote, fork = reports.of(app, conversation), RemoteForks(app.database).get(conversation.id)
    status = remote.report.status if remote.report and remote.is_current else Status.UNKNOWN
    panes = panes_on(Server(fork.viewer_socket)) if fork and fork.viewer_socket else []
    pane = next((pane for pane in panes if fork and pane.run == fork.viewer), None)
    return closed(app, conversation)._replace(status=status, pane=pane, remote=remote)


def viewed(app: App) -> list[Conversation]:
    """Those that may have a pane here."""
    rows = (app.conversations.get(fork.id) for fork in RemoteForks(app.database).with_viewers())
    return [row for row in rows if row]


def look_again(app: App, conversation: Conversation) -> ConversationState:
    """Its status is unknown if the host does not answer."""
    from forkmux.core.hosts import polling, requests

    asked = {conversation.host or "": requests.Look((conversation.id,))}
    polling.ask_each(app, asked, requests.Looked, may_take_long=True)
    return state_of(app, app.conversations.get(conversation.id) or conversation)


def turns(app: App, conversation: Conversation, last: int | None = None) -> list[Turn]:
    from forkmux.core.hosts import connection, requests

    asked = requests.Read(conversation.id, last)
    history = connection.ask(app, conversation.host or "", asked, requests.History)
    with suppress(UnicodeEncodeError):  # no id is such a text
        # The host tells, as this machine's clock cannot place its turns.
        app.conversations.update(conversation.id, last_inherited=history.last_inherited[:200])
    return list(history.turns)


def only_there(conversation: Conversation, what: str) -> ForkmuxError:
    """`what` is as in "forked"."""
    cause = f"{conversation.name} runs on {conversation.host}, so it cannot be {what} here."
    return ForkmuxError(cause, ways_to_its_files(conversation))


def ways_to_its_files(conversation: Conversation) -> str:
    shell, home = command("exec", conversation), command("continue", conversation)
    return f"`{shell}` opens a shell there. `{home} --host local` brings it here."
