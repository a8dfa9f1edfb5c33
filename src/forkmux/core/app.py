"""What every workflow works with. Each part is opened on first use."""

import os
import sqlite3
from collections.abc import Mapping
from contextlib import AbstractContextManager
from functools import cached_property

from forkmux.agents.catalog import Catalog, without_conversation
from forkmux.agents.provider import mistakes
from forkmux.core.call import Call, Event, EventKind
from forkmux.store import config, database
from forkmux.store.conversations import Conversations
from forkmux.store.messages import Messages
from forkmux.store.operations import Operations
from forkmux.store.runs import Runs
from forkmux.system import files, paths
from forkmux.system.tmux import Server


class App:
    """The config, the agents and the database, as one call sees them. It is for one thread."""

    def __init__(self, call: Call, fixed_config: config.Config | None = None) -> None:
        self._call = call
        self._fixed_config = fixed_config  # used in place of the file

    @property
    def call(self) -> Call:
        return self._call

    @property
    def tmux(self) -> Server:
        return self._call.tmux

    def serving(self, call: Call) -> "App":
        """An App for another call, which shares what this one has opened."""
        other = App(call)
        vars(other).update(vars(self), _call=call)
        vars(other).pop("environ", None)
        return other

    def close(self) -> None:
        if "database" in vars(self):
            self.database.close()

    def progress(self, text: str) -> None:
        self._call.emit(Event(EventKind.PROGRESS, text))

    def notice(self, text: str) -> None:
        self._call.emit(Event(EventKind.NOTICE, text))

    def warn(self, text: str) -> None:
        self._call.emit(Event(EventKind.WARNING, text))

    @cached_property
    def environ(self) -> Mapping[str, str]:
        """The user's environment, even when an agent's tool call ran us."""
        return without_conversation(self._call.environ)

    def reload_config(self) -> None:
        self._fixed_config = None
        for part in ("config", "agents"):
            vars(self).pop(part, None)

    @cached_property
    def config(self) -> config.Config:
        if self._fixed_config:
            return self._fixed_config
        # A hard-linked file is overwritten in place, and a kill can leave it half written.
        if os.path.exists(paths.xdg("XDG_STATE_HOME", ".local/state") / "forkmux/rewrites"):
            from forkmux.system.editing import rewriting

            rewriting.recover(self.notice)
        loaded = config.load(path := paths.config_file())
        for name, key, error in mistakes(loaded.providers):
            raise config.located(error, path, "providers", name, key)
        return loaded

    @cached_property
    def agents(self) -> Catalog:
        return Catalog(self.config.providers)

    @cached_property
    def database(self) -> sqlite3.Connection:
        return database.connect(paths.state_dir() / "forkmux.db")

    @cached_property
    def conversations(self) -> Conversations:
        return Conversations(self.database)

    @cached_property
    def runs(self) -> Runs:
        return Runs(self.database)

    @cached_property
    def messages(self) -> Messages:
        return Messages(self.database)

    @cached_property
    def operations(self) -> Operations:
        return Operations(self.database)

    def lock(self, name: str, *, wait: bool = True) -> AbstractContextManager[bool]:
        """Keep other forkmux processes out. A lock cannot be taken twice, even by its holder."""
        return files.locked(paths.state_dir("locks") / name, wait=wait)
