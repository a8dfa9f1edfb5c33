"""Giving Codex a message: through its input box or, around a draft, through its own queue."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path

from forkmux.agents import Handle, Instance
from forkmux.agents.base import LONGEST_ARGUMENT, Handover
from forkmux.agents.codex import arguments, rollouts, screen
from forkmux.agents.codex.rollouts import SELFTEST, Rollouts
from forkmux.agents.kit import records, terminal
from forkmux.model import ForkmuxError
from forkmux.system.waiting import until

_QUERY = "SELECT payload_json FROM queued_items WHERE thread_id = ?"


class Input(terminal.PasteInput):
    def draft(self, instance: Instance) -> str | None:
        return screen.of(instance.pane).draft

    def as_words(self, instance: Instance, text: str) -> str:
        """Codex trims what it sends, so the spaces that guard the text do not stay."""
        if re.fullmatch(r"(?i)\s*.+\.(png|jpe?g|gif|webp)['\"]*\s*", text[:5000]):
            text = f"\u2060{text}"  # a pasted path to a picture would become an attachment
        elif text.startswith(("/", "!")):
            text = f" {text}"
        # A final `@file` or `$word` opens a list, which would take Enter.
        return f"{text} " if re.search(r"(?<![^\s\u2060])[@$]\S*\Z", text[-1000:]) else text

    def deliver(self, instance: Instance, text: str) -> Handover:
        if self.draft(instance) != "":
            queued = self.is_idle(instance) and self._queue(instance, text)
            return Handover.DONE if queued else Handover.NOT_NOW
        if not super().deliver(instance, text):
            return Handover.NOT_NOW
        # Until the turn shows, the next message would take Codex for idle and cut into it.
        taken = until(lambda: self.has_taken_message(instance), 10)
        until(lambda: not self.is_idle(instance), 0.5)
        return Handover.DONE if taken else Handover.UNSURE

    def _queue(self, instance: Instance, text: str) -> bool:
        """Codex's own channel goes round a draft, but an embedded Codex reads it every 10 s."""
        thread = (seen := self.agent.observer.observe(instance)) and seen.id
        path = Rollouts(self.home).live(thread) if thread else None
        if not path or len(text.encode()) > LONGEST_ARGUMENT:
            return False
        # After an interruption the queue stands still until the user sends something.
        if (task := rollouts.last_task(path)).get("type") == "turn_aborted" or task.get("error"):
            return False
        words = ("queue", f"--thread={thread}", f"--message={text}")
        if (result := self.run(arguments.subcommand(self.agent.command, *words), timeout=60)).code:
            raise ForkmuxError("Codex refused the message.", SELFTEST, detail=result.complaint)
        return True

    def has_queued(self, handle: Handle, text: str) -> bool:
        """It sends them when it can, also after a restart."""
        path = Path(self.environ.get("CODEX_SQLITE_HOME") or self.home, "queue_1.sqlite").absolute()
        if not path.exists():
            return False
        try:
            with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
                rows = database.execute(_QUERY, [handle.id]).fetchall()
        except sqlite3.Error as error:
            raise ForkmuxError(f"Codex's queue cannot be read: {error}.", SELFTEST) from None
        inputs = (records.parse(payload.encode()).get("UserInput", {}) for (payload,) in rows)
        said = (part.get("text", "") for given in inputs for part in given.get("content", ()))
        return text.strip() in map(str.strip, said)
