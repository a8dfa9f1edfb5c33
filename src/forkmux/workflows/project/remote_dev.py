"""`dev` for a fork on a host: the server runs there, and a port of this machine leads to it."""

import time
from contextlib import suppress

from forkmux.core import App
from forkmux.core.conversations import ConversationState, Snapshot
from forkmux.core.hosts import connection, reports, requests, unanswered
from forkmux.core.runs import ports
from forkmux.model import ForkmuxError, names
from forkmux.model.conversation import DEV_FIRST_LINE, Conversation, Kind
from forkmux.model.hosts import Unreachable
from forkmux.store import database
from forkmux.store.hosts.tables import RemoteFork, RemoteForks
from forkmux.system import ports as tcp, programs, waiting

_RETRY = 5  # seconds between two tries to connect again
_MOST_RETRIES = 720


def serve(app: App, fork: Conversation, command: str) -> tuple[ConversationState, int, bool, bool]:
    """The server, the port here, whether it is listening, and whether it was running already."""
    port = ports.of(app, fork)
    with app.lock(f"dev-{fork.id}"):
        earlier = next((c for c in Snapshot(app).tree.children(fork) if c.is_dev_server), None)
        if tcp.is_served(port) and not (earlier and _is_forwarded(app, earlier.id)):
            cause = f"Another program already serves on {port}, the port of {fork.name}."
            raise ForkmuxError(cause, "End that one, and try again.")
        try:
            with unanswered.attempt(app, "dev", fork.id) as attempt:  # so that no list doubts it
                server = earlier or _add_row(app, fork, command, attempt.id)
                asked = requests.Serve(fork.id, server.id, command)
                serving = connection.ask(app, fork.host or "", asked, requests.Serving)
        except ForkmuxError as error:
            if not isinstance(error, Unreachable) and reports.of(app, server).report is None:
                app.conversations.drop(server.id)
                RemoteForks(app.database).drop(server.id)
            raise
        _forward(app, server, port, serving.port)
        arguments = "forward", server.id, str(port), str(serving.port)
        programs.detach(programs.own("forkmux.runtime.lookout", *arguments), env=app.call.environ)
        waiting.until(lambda: _is_forwarded(app, server.id), 10)
    return Snapshot(app).of(server), port, serving.is_listening, serving.was_running


def keep_forwarding(app: App, key: str, port: int, port_there: int) -> None:
    """A background process's whole life: until the server ends, through any loss of the network."""
    if (server := app.conversations.get(key)) is None:
        return
    host = connection.host_named(app, server.host or "")
    with app.lock(f"forward-{key}", wait=False) as is_ours:
        if not is_ours:
            return
        failures = 0
        while failures < _MOST_RETRIES:
            try:
                connection.ask(app, host.name, requests.Look((key,)), requests.Looked)
                if not Snapshot(app).of(server).is_open:
                    break
                _forward(app, server, port, port_there)
                connection.ask(app, host.name, requests.AwaitEnd(key), requests.Nothing)
                failures = 0
            except Unreachable:
                failures += 1
                time.sleep(_RETRY)
            except ForkmuxError:
                break
        with suppress(ForkmuxError):
            host.ssh.control("cancel", app.call.environ, *_tunnel(port, port_there))


def _add_row(app: App, fork: Conversation, command: str, key: str) -> Conversation:
    with database.transaction(app.database):
        name = names.unique(f"{fork.name[:90]}--dev", app.conversations.names())
        row = Conversation(key, name, "sh", None, fork.cwd, time.time(), fork.id)
        row = row._replace(kind=Kind.CHILD, command=DEV_FIRST_LINE + command, host=fork.host)
        app.conversations.add(row)
        RemoteForks(app.database).add(RemoteFork(row.id, fork.host or ""))
    return row


def _forward(app: App, server: Conversation, port: int, port_there: int) -> None:
    """ssh takes a forward that it has already for done."""
    ssh = connection.host_named(app, server.host or "").ssh
    if (result := ssh.control("forward", app.call.environ, *_tunnel(port, port_there))).code:
        cause = f"The server runs on {server.host}, but ssh would not forward port {port} to it."
        raise ForkmuxError(cause, "Fix what it names, and try again.", detail=result.complaint)


def _tunnel(port: int, port_there: int) -> tuple[str, str]:
    return "-L", f"localhost:{port}:localhost:{port_there}"


def _is_forwarded(app: App, key: str) -> bool:
    with app.lock(f"forward-{key}", wait=False) as is_free:
        return not is_free
