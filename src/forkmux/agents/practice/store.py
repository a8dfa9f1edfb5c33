"""The practice agent's files, shared by the program and its adapter."""

import time
from collections.abc import Iterable
from pathlib import Path

from forkmux.agents.kit import records
from forkmux.model import Environ
from forkmux.system import files

MODES = ("read-only", "ask", "edit", "bypass")  # in the order of Permission
HEADER = "practice"


def entry(role: str, text: str = "", **more: object) -> records.Record:
    return {"role": role, "text": text, "time": time.time(), **more}


class Store:
    def __init__(self, environ: Environ) -> None:
        home = environ.get("HOME") or Path.home()
        self.home = Path(environ.get("PRACTICE_HOME") or Path(home, ".practice"))

    def transcript(self, conversation: str) -> Path:
        return self.home / "conversations" / f"{conversation}.jsonl"

    def live(self, pid: int) -> Path:
        return self.home / "live" / f"{pid}.json"

    def is_logged_out(self) -> bool:
        return (self.home / "logged-out").exists()

    def waits_out_limits(self) -> bool:
        """Whether it stays busy at a usage limit and tries again at the reset, as some do."""
        return (self.home / "waits-out-limits").exists()

    def begin(self, conversation: str, cwd: str, entries: Iterable[records.Record] = ()) -> None:
        lines = map(records.line, [entry(HEADER, cwd=cwd), *entries])
        files.write(self.transcript(conversation), b"".join(lines))

    def append(self, conversation: str, record: records.Record) -> None:
        with self.transcript(conversation).open("ab") as file:
            file.write(records.line(record))


def entries(path: Path) -> list[records.Record]:
    parsed = map(records.parse, records.lines(path))
    return [record for record in parsed if isinstance(record.get("text"), str) and "role" in record]
