"""The log: a line of JSON for each thing that happened, from every forkmux process.

It holds ids and codes, and never a prompt, a name, an argument list or an environment. It does not
use `logging`, which is slow to import and cannot rotate a file that several processes write.
"""

import json
import os
import time
from contextlib import suppress
from pathlib import Path

from forkmux.system import paths

LARGEST = 1_000_000  # bytes, after which the file replaces the one earlier file
BACKGROUND_FAILURE = "background failure"


def path() -> Path:
    return paths.state_dir() / "forkmux.log"


def write(event: str, **facts: object) -> None:
    line = json.dumps({"time": round(time.time(), 3), "pid": os.getpid(), "event": event, **facts})
    with suppress(OSError):  # a full disk must not stop the work that is being logged
        file = path()
        with open(os.open(file, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "ab") as log:
            log.write(f"{line}\n".encode())
            if log.tell() > LARGEST:
                file.replace(f"{file}.1")


def failure(error: BaseException, event: str = "failure") -> None:
    """An error's own message is left out, since it may quote the user's text or a key."""
    import traceback

    frames = traceback.extract_tb(error.__traceback__)
    write(
        event,
        error=type(error).__name__,
        reason=getattr(error, "strerror", None) or getattr(error, "sqlite_errorname", None),
        traceback=[f"{frame.filename}:{frame.lineno} in {frame.name}" for frame in frames],
    )


def count(event: str, since: float) -> int:
    found = 0
    for file in paths.state_dir().glob("forkmux.log*"):
        for line in file.read_bytes().splitlines():
            with suppress(ValueError):  # a full disk has cut it short
                entry = json.loads(line)
                if entry["event"] == event and entry["time"] >= since:
                    found += 1
    return found
