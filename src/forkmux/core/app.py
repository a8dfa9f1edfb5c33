"""What every workflow works with. Each part is opened on first use."""

import os
import sqlite3
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cached_property

from forkmux.agents.catalog import Catalog, without_conversation
from forkmux.store import config, database
from forkmux.store.conversations import Conversations
from forkmux.store.messages import Messages
from forkmux.store.operations import Operations
from forkmux.store.runs import Runs
from forkmux.system import files, paths, tmux


class App:
    """For one thread. `report` gets lines for the user: progress, warnings, things recovered."""

    def __init__(self, report: Callable[[str], None] = lambda line: None) -> None:
        self.report = report
        self.tmux = tmux.current()
        # A popup or key binding has no pane of its own, so it is told where the user is.
        self.pane: str | None = os.environ.get("TMUX_PANE") if os.environ.get("TMUX") else None
        self.client: str | None = None

    @cached_property
    def environ(self) -> dict[str, str]:
        """The user's environment, even when an agent's tool call ran us."""
        return without_conversation(os.environ)

    @cached_property
    def config(self) -> config.Config:
        # A hard-linked file is overwritten in place, and a kill can leave it half written.
        if os.path.exists(paths.xdg("XDG_STATE_HOME", ".local/state") / "forkmux/rewrites"):
            from forkmux.system.editing import rewriting

            rewriting.recover(self.report)
        loaded = config.load(path := paths.config_file())
        if loaded.providers:
            from forkmux.agents.provider import mistakes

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
