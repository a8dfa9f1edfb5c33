"""Reading the JSON that agents write, while they write it."""

import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any

import jiter

from forkmux.model import ForkmuxError, UnknownForm
from forkmux.system import files

Record = dict[str, Any]
LONGEST = 100_000_000  # bytes in one record
_LONGEST_NAME = 4096  # characters
_LATEST = 10**11  # seconds since 1970, which is in the year 5138
# Agents keep adding kinds of record, and most are bookkeeping. These hold somebody's words.
_SPEECH = (
    rb'(?i)"(?:user|human|assistant)"'
    rb'|"(?:text|content|prompt|messages?|parts|body|items?|turns?)": ?(?:"[^"]|[\[{]\s*[^\s\]}])'
)


def parse(data: bytes) -> Record:
    """One record. A half-written one, or anything but an object, is empty."""
    try:
        record = jiter.from_json(data)
    except ValueError:
        record = _parse_leniently(data)
    return record if isinstance(record, dict) else {}


def _parse_leniently(data: bytes) -> object:
    """jiter is over twice as quick, but it refuses the half emoji that Node writes."""
    try:
        return json.loads(data.decode("utf-8-sig", errors="replace"))
    except (ValueError, RecursionError):
        return None


def load(path: Path) -> Record:
    """A file that holds one record. A missing one is empty."""
    try:
        return parse(files.read(path, LONGEST))
    except OSError:
        return {}


def load_toml(path: Path) -> Record:
    from forkmux.model.formats import toml_values  # tomllib is slow to import

    try:
        return toml_values.loads(files.decode(files.read(path), path))
    except ValueError as error:
        raise ForkmuxError(f"{path} is not valid TOML: {error}.", "Correct that line.") from None


def lines(path: Path) -> Iterator[bytes]:
    with path.open("rb", buffering=1 << 20) as file:
        yield from lines_in(file, path)


def lines_in(file: IO[bytes], path: Path) -> Iterator[bytes]:
    while line := file.readline(LONGEST):
        if len(line) == LONGEST:
            raise too_long(path)
        yield line


def lines_from_end(path: Path, mark: bytes, size: int | None = None) -> Iterator[bytes]:
    """The lines that hold `mark`, last first, within the first `size` bytes."""
    import mmap

    if not path.stat().st_size:
        return
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        size = end = len(data) if size is None else size
        while end > 0 and (found := data.rfind(mark, 0, end)) >= 0:
            end, after = data.rfind(b"\n", 0, found), data.find(b"\n", found, size)
            yield data[end + 1 : size if after < 0 else after]


def from_end(path: Path, mark: bytes, size: int | None = None) -> Iterator[Record]:
    return filter(None, map(parse, lines_from_end(path, mark, size)))


def last(path: Path, mark: bytes) -> Record:
    """The last whole record that holds `mark`. Empty if there is none."""
    return next(from_end(path, mark), {})


def too_long(path: Path) -> ForkmuxError:
    cause = f"{path} has a record of over {LONGEST // 10**6} MB."
    return ForkmuxError(cause, "Check that it is a transcript, as the agent wrote it.")


def line(record: Record) -> bytes:
    return json.dumps(record, separators=(",", ":")).encode() + b"\n"


def whole(text: str) -> str:
    """Text less the half emoji that Node leaves when it cuts a string."""
    return text if text.isascii() else text.encode(errors="replace").decode()


# A later version of an agent may have given a field another type.
def inside(record: Record, key: str) -> Record:
    value = record.get(key)
    return value if isinstance(value, dict) else {}


def objects(value: object) -> list[Record]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def string(value: object) -> str:
    return "" if value is None else whole(str(value))


def name(value: object) -> str:
    """An id, a model or a path. Empty for what cannot be stored, or be a program's argument."""
    if not isinstance(value, str) or len(value) > _LONGEST_NAME or "\0" in value:
        return ""
    return value if value == whole(value) else ""


def counts(record: Record, *keys: str) -> list[int]:
    """Of tokens, or of milliseconds since 1970. All are 0 if one of them cannot be true."""
    found = [value if type(value := record.get(key)) is int else _integer(value) for key in keys]
    return found if min(found) >= 0 and max(found) < _LATEST * 1000 else [0] * len(keys)


def _integer(value: object) -> int:
    """JSON does not tell 12.0 from 12."""
    return int(value) if isinstance(value, float) and value.is_integer() else 0


def taken_back(title: str, record: Record, key: str) -> int:
    """How many turns a rewind takes back. To pass over one would bring them back unnoticed."""
    (count,) = counts(record, key)
    if record and count != record.get(key):
        raise UnknownForm(f"A transcript of {title}", "a rewind that does not say how far it goes")
    return count


def epoch(value: object, per_second: int = 1) -> float | None:
    """Seconds since 1970, if a calendar can show them."""
    if isinstance(value, int | float) and 0 < value < _LATEST * per_second:
        return value / per_second
    return None


def seconds(timestamp: object) -> float | None:
    try:
        moment = datetime.fromisoformat(str(timestamp)).timestamp()
    except (ValueError, OverflowError):
        return None
    return moment if 0 <= moment < _LATEST else None


def timestamp(moment: float | None = None) -> str:
    when = datetime.now(UTC) if moment is None else datetime.fromtimestamp(moment, UTC)
    return when.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def holds_speech(line: bytes) -> bool:
    """For a record of an unknown kind. One that is still being written holds none yet."""
    is_whole = line.endswith(b"\n") or bool(parse(line))
    return is_whole and re.search(_SPEECH, line) is not None


def unknown_kind(title: str, kind: object) -> str:
    return f'{title} records of the kind "{kind}"' if kind else f"{title} records of no known kind"
