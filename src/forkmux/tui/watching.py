"""A screen that follows the conversations as they change."""

import asyncio
import os
import threading
from typing import NamedTuple

from textual.message import Message

from forkmux.core.app import App
from forkmux.core.call import Call
from forkmux.model.errors import ForkmuxError
from forkmux.system import paths
from forkmux.tui.program import Program
from forkmux.workflows.browse.monitor import Moment, Monitor
from forkmux.workflows.browse.overview import Entry, Overview

_PAUSE = 0.8  # seconds between looks


class Sight(NamedTuple):
    moment: Moment
    entries: list[Entry]


class Looked(Message):
    def __init__(self, sight: Sight | None, trouble: ForkmuxError | None) -> None:
        super().__init__()
        self.sight = sight
        self.trouble = trouble  # with the config, or with looking at all


class Watching(Program):
    """A subclass says which entries it lists, and handles `Looked`."""

    def __init__(self, origin: App) -> None:
        super().__init__(origin)
        self._wanted = threading.Event()
        self._over = False
        self._has_looked = asyncio.Event()

    def list_entries(self, overview: Overview, moment: Moment) -> list[Entry]:
        """Runs in the watching thread."""
        raise NotImplementedError

    def on_load(self) -> None:
        threading.Thread(target=self._watch, daemon=True).start()

    def on_looked(self, looked: Looked) -> None:
        self._has_looked.set()

    async def until_ready_for_keys(self) -> None:
        await self._has_looked.wait()

    def on_unmount(self) -> None:
        self._over = True
        self.look_now()

    def look_now(self) -> None:
        self._wanted.set()

    def work_ended(self) -> None:
        self.look_now()

    def _watch(self) -> None:
        stamp: object = None
        afresh = True
        while not self._over:
            try:
                if stamp != (stamp := _config_stamp()):
                    app, mistake = self.new_app(), _config_mistake()
                    monitor, overview = Monitor(app), Overview(app)
                if moment := monitor.look(afresh=afresh):
                    sight = Sight(moment, self.list_entries(overview, moment))
                    self.post_message(Looked(sight, mistake))
            except Exception as error:
                from forkmux.present.failures import explained

                stamp = None
                self.post_message(Looked(None, explained(error)))
            afresh = self._wanted.wait(_PAUSE)
            self._wanted.clear()


def _config_stamp() -> tuple[int, ...]:
    try:
        status = os.stat(paths.config_file())
    except FileNotFoundError:
        return ()
    return status.st_mtime_ns, status.st_size, status.st_ino


def _config_mistake() -> ForkmuxError | None:
    try:
        App(Call.current()).config  # noqa: B018
    except ForkmuxError as error:
        cause = error.cause.replace(str(paths.config_file()), paths.config_file().name)
        return ForkmuxError(cause, f"{error.hint} The last good config stays in use.")
    return None
