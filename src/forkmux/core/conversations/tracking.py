"""Giving a conversation its row, and the files in options/ that its settings name.

One that the user started gets a row only once something depends on it. A file may hold a key, and
lasts as long as a row names it.
"""

import os
import time
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from forkmux.agents import Agent, Handle
from forkmux.core import App
from forkmux.core.conversations.discovery import Running
from forkmux.model import ForkmuxError, NotFound, names
from forkmux.model.conversation import Account, Conversation, Settings
from forkmux.store.inbox import Root
from forkmux.system import files, paths

_PRIME = 2**48 - 59


def derived_id(key: str) -> str:
    """An id that is the same in every command, before there is a row to keep it."""
    return f"{pow(int.from_bytes(key.encode()), 5, _PRIME):012x}"


def untracked(running: Running) -> Conversation:
    agent, instance, observation = running
    key = observation.id or instance.process.identity
    return _root(agent, observation.id, observation.cwd, key)


def stored_untracked(agent: Agent, handle: Handle) -> Conversation:
    """One that is in the agent's store and does not run."""
    return _root(agent, handle.id, handle.cwd, handle.id)


def remembered(root: Root) -> Conversation:
    """One that ran in a pane. It has its long name, as the next agent there takes the plain one."""
    account = Account(root.variables)
    nameless = Conversation(root.id, "", root.agent, root.agent_id, root.cwd, 0, account=account)
    return nameless._replace(name=long_name(nameless))


def long_name(conversation: Conversation) -> str:
    return f"{_folder_name(conversation.cwd)}-{conversation.id[:4]}"


def refuse_removed(app: App, ref: str, *, prefix: bool = False) -> None:
    """A deleted fork is not the user's own conversation, even if its agent still has it."""
    if removed := app.conversations.removed_as(ref, prefix=prefix):
        raise deleted(removed.name)


def deleted(name: str) -> NotFound:
    return NotFound(f"{name} has been deleted.", "`forkmux undo` reverses the last deletion.")


def track(app: App, conversation: Conversation, settings: Settings) -> Conversation:
    """Give it a row, if it has none. Call inside a transaction."""
    if row := app.conversations.get(conversation.id):
        return row
    name = names.unique(_folder_name(conversation.cwd), app.conversations.names())
    conversation = conversation._replace(name=name, settings=storable(settings))
    if app.conversations.get(conversation.id, deleted=True):  # its topic was removed earlier
        app.conversations.update(conversation.id, name=name, deleted=None)
        app.conversations.set_settings(conversation.id, conversation.settings)
    else:
        app.conversations.add(conversation)
    write_files(settings)
    return conversation


def store_settings(app: App, conversation_id: str, settings: Settings) -> None:
    app.conversations.set_settings(conversation_id, storable(settings))
    write_files(settings)


def storable(settings: Settings) -> Settings:
    """An option can hold a key, as inline JSON does. That stays out of the database.

    So can a mode that allows one command, as in `run_shell_command(curl ...)`.
    """
    settings = settings._replace(files=())
    if not settings.options and not any("(" in word for word in settings.mode):
        return settings
    from forkmux.model.secrets import mask

    stored = settings._replace(
        mode=tuple(mask(word).text for word in settings.mode),
        options=tuple(mask(option).text for option in settings.options),
    )
    return settings if stored == settings else stored._replace(masked=True)


def _root(agent: Agent, agent_id: str | None, cwd: str, key: str) -> Conversation:
    name, now = _folder_name(cwd), time.time()
    account = agent.account()
    return Conversation(derived_id(key), name, agent.name, agent_id, cwd, now, account=account)


@lru_cache
def _folder_name(cwd: str) -> str:
    return names.name_from(os.path.basename(cwd), "root")


def write_files(settings: Settings, claim: Callable[[Path], None] | None = None) -> None:
    """Call it once a row has these settings, so that the files are never taken for unused."""
    for name, content in settings.files:
        path = Path(name)
        if any(option.endswith(f"={name}") for option in settings.options) and not path.exists():
            paths.state_dir("options")
            if claim:
                claim(path)
            files.write(path, content)


def unused_files(app: App) -> list[Path]:
    """A deleted conversation keeps its files for as long as `undo` can bring it back."""
    found = (paths.state_dir() / "options").glob("[!.]*")
    return [path for path in found if not app.conversations.naming(path.name)]


def remove_unused_files(app: App) -> None:
    for path in unused_files(app):
        path.unlink(missing_ok=True)


def require_made(app: App, conversation: Conversation) -> None:
    """A fork has its row for as long as its set-up takes, and looks closed meanwhile."""
    if app.conversations.is_being_made(conversation.id):
        hint = "Try again when it has opened. To call it off, press Ctrl-C where it was asked for."
        raise ForkmuxError(f"{conversation.name} is still being set up.", hint)
