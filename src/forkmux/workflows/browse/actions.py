"""What the screens do with a row, where no command does the same."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

from forkmux.core import App
from forkmux.core.attention import crashes, seen
from forkmux.core.conversations import ConversationState, resolve, successors
from forkmux.core.delivery import deliver
from forkmux.core.runs import focus, reviving, sending, stopping
from forkmux.model import ForkmuxError, NotFound, names, printable
from forkmux.model.conversation import Conversation, Delivery
from forkmux.system import editor, files, paths, tmux
from forkmux.workflows.browse.entry import Entry
from forkmux.workflows.workspaces import sessions

# Where no client could be switched to. A screen must give up the terminal before it attaches.
Unreached: TypeAlias = tmux.Pane
attach = focus.go_to


def show(app: App, state: ConversationState) -> Unreached | None:
    state = reviving.revive(app, successors.follow(app, state))
    return state.pane if focus.show(app, state) else None


def show_by_id(app: App, key: str) -> Unreached | None:
    """Of a root that crashed before it was ever forked, only its pane is left to show."""
    crashed = None if app.conversations.get(key) else crashes.crash_of(app, key)
    if crashed and (pane := crashes.pane_of(crashed)):
        return show_pane(app, pane)
    return show(app, resolve(app, key))


def show_pane(app: App, pane: tmux.Pane) -> Unreached | None:
    """As `show`, for a pane that holds no conversation yet."""
    return None if app.call.pane and focus.go_to(app, pane) is None else pane


def start(app: App, entry: Entry) -> None:
    if entry.conversation:
        reviving.revive(app, resolve(app, entry.conversation.id))
    else:
        sessions.start(app, entry.name)


def stop(app: App, entry: Entry) -> None:
    if entry.workspace:
        sessions.stop(app, entry.workspace.name)
    else:
        state = resolve(app, entry.key)
        focus.keep_clients_attached(app, state)
        stopping.stop(app, state)


def mark_as_seen(app: App, states: Sequence[ConversationState], *, dismiss: bool) -> None:
    """One that has met a usage limit stays in the inbox unless it is dismissed."""
    for state in states:
        if dismiss:
            seen.mark_seen(app, state)
        else:
            seen.note_visit(app, state)


def send_to_each(app: App, recipients: Sequence[Conversation], text: str) -> list[Delivery]:
    """A failure is reported and not raised, or trying again would send the others a second copy."""
    deliver.check_text(text)
    states = []
    for recipient in recipients:
        try:
            message = sending.send(app, resolve(app, recipient.id), text)
        except ForkmuxError as error:
            if recipient.host and len(recipients) == 1:  # only the form has kept the text
                raise
            app.notice(f"{error.cause} {error.hint}")
            states.append(Delivery.FAILED)
            continue
        if message.state is Delivery.FAILED:
            retry = f"It is kept: `forkmux send {recipient.name} --retry`."
            app.warn(f"The message did not reach {recipient.name}. {message.problem} {retry}")
        states.append(message.state)
    return states


def agents_for_fork(app: App, parent: Conversation | None) -> list[str]:
    """The parent's first, or else the default, and then the others that are installed."""

    def is_installed(name: str) -> bool:
        try:
            return app.agents.get(name, app.environ).program() is not None
        except ForkmuxError:
            return False

    own = parent.agent if parent and parent.command is None else app.config.default_agent
    others = [name for name in app.agents.names() if name != own and is_installed(name)]
    return [own, *others] if parent or is_installed(own) or not others else others


def require_here(conversation: Conversation | None, what: str) -> None:
    """`what` is as in "forked"."""
    if conversation and conversation.host:
        from forkmux.core.conversations import remote

        raise remote.only_there(conversation, what)


def save_pane(pane: tmux.Pane, name: str) -> Path:
    """Keep what it shows, with its scrollback, as a text file."""
    text = pane.capture(history=True)
    if not pane.fresh():
        raise NotFound(f"The pane of {name} has closed.", "Start it again.")
    return _save_text(text, name)


def save_pane_on_host(app: App, fork: Conversation) -> Path:
    from forkmux.core.conversations import glances

    if not (text := glances.screen(app, fork, history=True)):
        raise NotFound(f"{fork.name} has no pane to save.", "Start it first.")
    return _save_text(text, fork.name)


def _save_text(text: str, name: str) -> Path:
    lines = printable(text).rstrip().split("\n")
    folder = paths.state_dir("snapshots")
    stem = f"{names.name_from(name, 'pane')}-{time.strftime('%Y%m%d-%H%M%S')}"
    path = folder / f"{names.unique(stem, {other.stem for other in folder.iterdir()})}.txt"
    files.write(path, "".join(f"{line.rstrip()}\n" for line in lines))
    return path


def edit_config(app: App) -> None:
    path = paths.config_file()
    path.parent.mkdir(parents=True, exist_ok=True)
    editor.edit(path, app.call.environ)
