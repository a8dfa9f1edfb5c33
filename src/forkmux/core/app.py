"""What every workflow works with. Each part is opened on first use."""

import os
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Final

from forkmux.agents.catalog import Catalog, without_conversation
from forkmux.agents.provider import mistakes
from forkmux.core.call import Call, Event, EventKind
from forkmux.store import config
from forkmux.system import files, paths
from forkmux.system.tmux import Server

if TYPE_CHECKING:  # a verb that needs no database does not wait for these
    from sqlite3 import Connection

    from forkmux.store.conversations import Conversations
    from forkmux.store.messages import Messages
    from forkmux.store.operations import Operations
    from forkmux.store.runs import Runs

_SLOW, _AGAIN = 0.7, 5  # seconds until a step is told of, and until it is told of again
_held: set[tuple[int, str]] = set()  # repositories' locks, by thread


class App:
    """The config, the agents and the database, as one call sees them. It is for one thread."""

    def __init__(self, call: Call, fixed_config: config.Config | None = None) -> None:
        self.call: Final = call
        self._fixed_config = fixed_config  # used in place of the file

    @property
    def tmux(self) -> Server:
        return self.call.tmux

    def serving(self, call: Call) -> "App":
        """An App for another call, which shares what this one has opened."""
        other = App(call)
        vars(other).update(vars(self), call=call)
        vars(other).pop("environ", None)
        return other

    def close(self) -> None:
        if "database" in vars(self):
            self.database.close()

    def progress(self, text: str) -> None:
        self.call.emit(Event(EventKind.PROGRESS, text))

    @contextmanager
    def progress_if_slow(self, doing: str) -> Iterator[None]:
        done, started = threading.Event(), time.monotonic()

        def tell() -> None:
            if not done.wait(_SLOW):
                self.progress(f"{doing}…")
            while not done.wait(_AGAIN):
                self.progress(f"{doing}… {time.monotonic() - started:.0f} s")

        threading.Thread(target=tell, daemon=True).start()
        try:
            yield
        finally:
            done.set()

    def notice(self, text: str) -> None:
        self.call.emit(Event(EventKind.NOTICE, text))

    def warn(self, text: str) -> None:
        self.call.emit(Event(EventKind.WARNING, text))

    @cached_property
    def environ(self) -> Mapping[str, str]:
        """The user's environment, even when an agent's tool call ran us."""
        return without_conversation(self.call.environ)

    def reload_config(self) -> None:
        self._fixed_config = None
        for part in ("config", "agents"):
            vars(self).pop(part, None)

    @cached_property
    def config(self) -> config.Config:
        if self._fixed_config:
            return self._fixed_config
        # A hard-linked file is overwritten in place, and a kill can leave it half written.
        if os.path.exists(paths.state_location() / "rewrites"):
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
    def database(self) -> "Connection":
        from forkmux.store import database

        return database.connect(paths.state_dir() / "forkmux.db")

    @cached_property
    def conversations(self) -> "Conversations":
        from forkmux.store.conversations import Conversations

        return Conversations(self.database)

    @cached_property
    def runs(self) -> "Runs":
        from forkmux.store.runs import Runs

        return Runs(self.database)

    @cached_property
    def messages(self) -> "Messages":
        from forkmux.store.messages import Messages

        return Messages(self.database)

    @cached_property
    def operations(self) -> "Operations":
        from forkmux.store.operations import Operations

        return Operations(self.database)

    def lock(self, name: str, *, wait: bool = True) -> AbstractContextManager[bool]:
        """Keep other forkmux processes out. A lock cannot be taken twice, even by its holder."""
        return files.locked(paths.state_dir("locks") / name, wait=wait)

    @contextmanager
    def repository_lock(self, common: str | Path, *, wait: bool = True) -> Iterator[bool]:
        """For its worktrees, refs and files. A thread may take it again, as in a rollback."""
        import zlib

        name = f"repository-{zlib.crc32(os.fsencode(common)):08x}"
        if (holder := (threading.get_ident(), name)) in _held:
            yield True
            return
        with self.lock(name, wait=wait) as is_ours:
            if is_ours:
                _held.add(holder)
            try:
                yield is_ours
            finally:
                _held.discard(holder)
