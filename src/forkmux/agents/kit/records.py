"""Reading the JSON that agents write, while they write it."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from forkmux.model.errors import ForkmuxError
from forkmux.system import files

Record = dict[str, Any]
LONGEST = 100_000_000  # bytes in one record


def parse(data: bytes) -> Record:
    """One record. A half-written one, or anything but an object, is empty."""
    try:
        record = json.loads(data.decode(errors="replace").removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return {}
    return record if isinstance(record, dict) else {}


def load(path: Path) -> Record:
    """A file that holds one record. A missing one is empty."""
    try:
        return parse(path.read_bytes())
    except OSError:
        return {}


def load_toml(path: Path) -> Record:
    import tomllib

    try:
        return tomllib.loads(files.decode(path.read_bytes(), path))
    except tomllib.TOMLDecodeError as error:
        raise ForkmuxError(f"{path} is not valid TOML: {error}.", "Correct that line.") from None


def lines(path: Path) -> Iterator[bytes]:
    with path.open("rb", buffering=1 << 20) as file:
        while line := file.readline(LONGEST):
            if len(line) == LONGEST:
                raise too_long(path)
            yield line


def too_long(path: Path) -> ForkmuxError:
    cause = f"{path} has a record of over {LONGEST // 10**6} MB."
    return ForkmuxError(cause, "Check that it is a transcript, as the agent wrote it.")


def line(record: Record) -> bytes:
    return json.dumps(record, separators=(",", ":")).encode() + b"\n"


def whole(text: str) -> str:
    """Text less the half emoji that Node leaves when it cuts a string."""
    return text.encode(errors="replace").decode()


def seconds(timestamp: object) -> float | None:
    try:
        return datetime.fromisoformat(str(timestamp)).timestamp()
    except ValueError:
        return None


def timestamp(moment: float | None = None) -> str:
    when = datetime.now(UTC) if moment is None else datetime.fromtimestamp(moment, UTC)
    return when.isoformat(timespec="milliseconds").replace("+00:00", "Z")
