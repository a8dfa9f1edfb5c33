"""Each opening of a conversation."""

import time
from collections.abc import Sequence
from typing import Any

from forkmux.model.conversation import Ending, Place, Run
from forkmux.store.database import Table

_LATEST = "started = (SELECT max(started) FROM runs later WHERE conversation = runs.conversation)"


class Runs(Table[Run]):
    name = "runs"
    fields = Run._fields

    def unended(self) -> list[Run]:
        """Those with no recorded end. After a crash or a reboot, some are not running."""
        return self._select("WHERE ended IS NULL ORDER BY started")

    def first(self, conversation: str) -> Run | None:
        return self._first("WHERE conversation = ? ORDER BY started", conversation)

    def latest(self, conversation: str) -> Run | None:
        return self._first("WHERE conversation = ? ORDER BY started DESC", conversation)

    def last_ended_by(self, ending: Ending) -> list[Run]:
        """Each conversation's latest run, if it ended that way."""
        return self._select(f"WHERE ending = ? AND {_LATEST} ORDER BY started", ending)

    def tied_and_cut_off(self) -> list[Run]:
        """Those whose supervisor was killed, and so could not end what they had started."""
        return self._select("WHERE tied AND ending = ? AND exit_code IS NULL", Ending.LOST)

    def first_starts(self) -> dict[str, float]:
        """When each conversation was first opened."""
        query = "SELECT conversation, min(started) FROM runs GROUP BY conversation"
        return dict(self._database.execute(query))

    def last_ends(self) -> dict[str, float]:
        """When each conversation was last closed."""
        query = "SELECT conversation, max(ended) FROM runs WHERE ended GROUP BY conversation"
        return dict(self._database.execute(query))

    def end(
        self, run_id: str, ending: Ending, exit_code: int | None = None, lines: str | None = None
    ) -> None:
        """Record how it ended, unless that is already known."""
        self._database.execute(
            "UPDATE runs SET ended = ?, ending = ?, exit_code = ?, last_lines = ?"
            " WHERE id = ? AND ended IS NULL",
            [time.time(), ending, exit_code, lines, run_id],
        )

    def _decode(self, row: Sequence[Any]) -> Run:
        run = Run._make(row)
        ending = Ending(run.ending) if run.ending else None
        return run._replace(place=Place(run.place), tied=bool(run.tied), ending=ending)
