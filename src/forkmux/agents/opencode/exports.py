"""The file format of `opencode export` and `import`: {"info": ..., "messages": [...]}.

It is one JSON value of any size, so it is read and written a message at a time.
"""

import codecs
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from forkmux.agents.kit import records
from forkmux.agents.opencode import history
from forkmux.agents.opencode.history import Message, inside
from forkmux.model import ForkmuxError, UnknownForm
from forkmux.model.turns import Turn

_PIECE = 1 << 18
_TAIL = 2000  # bytes of a tool's output that are worth decoding
_SESSION = r'"id"\s*:\s*"ses'
# With `2>&1`, a line of progress comes first.
_START = r'\s*(?:Exporting session: \S+\s*)?\{\s*"info"\s*:\s*(?=\{)'
_MESSAGES = r'\s*,\s*"messages"\s*:\s*\['
# Another program has rewritten it, and the messages cannot be read before the session.
_REORDERED = r'(?s)\s*\{\s*"messages"\s*:\s*\[.*"(?:sessionID"\s*:\s*"ses|id"\s*:\s*"(?:ses|msg)_)'
_NEXT = re.compile(r"[\s,]*")
_OUTPUT = b'"output": "'


def write(file: IO[bytes], session: records.Record, messages: Iterable[Message]) -> int:
    """Return the number of messages."""
    file.write(b'{"info":%b,"messages":[' % json.dumps(session).encode())
    count = 0
    for count, message in enumerate(messages, 1):
        separator = b",\n" if count > 1 else b"\n"
        file.write(separator + json.dumps(message._asdict()).encode())
    file.write(b"\n]}\n")
    return count


def read(path: Path) -> list[Turn] | None:
    with path.open("rb") as file:
        head = file.read(4096).decode("utf-8-sig", errors="replace")
        if re.match(_REORDERED, head):
            return _read_whole(path)
        if not (re.match(_START, head) and re.search(_SESSION, head)):
            return None
        file.seek(0)
        text = _Text(path, _pieces(file))
        text.skip(_START)
        session = text.record()
        if session is None:
            return None
        if not text.skip(_MESSAGES):
            return _read_whole(path)
        return history.turns(session, _messages(_items(text)))


def infos(path: Path) -> list[records.Record]:
    """The messages, without their parts, of an export that `write` has made."""
    messages = (records.parse(line.rstrip(b",\n")) for line in records.lines(path))
    return [inside(message, "info") for message in messages]


def _read_whole(path: Path) -> list[Turn] | None:
    if path.stat().st_size > records.LONGEST:
        raise records.too_long(path)
    export = records.load(path)
    if export and not isinstance(export.get("messages"), list):
        raise UnknownForm(str(path), "an OpenCode export with no list of messages")
    items = records.objects(export.get("messages"))
    return history.turns(inside(export, "info"), _messages(items)) if export else None


def _items(text: "_Text") -> Iterator[records.Record]:
    while text.skip(_NEXT) and not text.skip(r"\]") and (item := text.record()) is not None:
        yield item


def _messages(items: Iterable[records.Record]) -> Iterator[Message]:
    for item in items:
        if isinstance(parts := item.get("parts"), list):
            yield Message(inside(item, "info"), [part for part in parts if isinstance(part, dict)])
        else:  # in another form, which `history` names
            yield Message(inside(item, "info") or item, [])


def _pieces(file: IO[bytes]) -> Iterator[str]:
    decoder = codecs.getincrementaldecoder("utf-8-sig")(errors="replace")
    while lines := file.read(_PIECE) + file.readline(_PIECE):
        yield decoder.decode(b"".join(_without_bulk(lines)))


def _without_bulk(lines: bytes) -> Iterator[bytes]:
    """Less all but the end of each tool's output, which `export` puts on a line of its own."""
    kept = end = 0
    while (key := lines.find(_OUTPUT, end)) >= 0 and (end := lines.find(b"\n", key)) >= 0:
        start = key + len(_OUTPUT)
        alone = lines[lines.rfind(b"\n", 0, key) + 1 : key].isspace()
        # No escape and no UTF-8 sequence holds a space, so a cut before one is safe.
        if alone and end - start > _TAIL and (cut := lines.find(b" ", end - _TAIL, end - 3)) > 0:
            yield lines[kept:start]
            kept = cut
    yield lines[kept:]


class _Text:
    """A window that moves through a long text."""

    def __init__(self, path: Path, pieces: Iterator[str]) -> None:
        self._path, self._pieces = path, pieces
        self._text, self._at = "", 0
        self._decode = json.JSONDecoder().raw_decode

    def _grow(self) -> bool:
        rest, added = self._text[self._at :], ""
        if len(rest) > records.LONGEST:
            raise records.too_long(self._path)
        # Doubling keeps the time linear when a value has to be tried again.
        wanted = min(len(rest), records.LONGEST - len(rest))
        while len(added) <= wanted and (piece := next(self._pieces, "")):
            added += piece
        self._text, self._at = rest + added, 0
        return bool(added)

    def _damaged(self, problem: str) -> ForkmuxError:
        cause = f"{self._path} is an OpenCode export, but damaged: {problem}."
        return ForkmuxError(cause, "Make it again with `opencode export`.")

    def skip(self, pattern: str | re.Pattern[str]) -> bool:
        if len(self._text) - self._at < 1000:
            self._grow()
        match = re.compile(pattern).match(self._text, self._at)
        self._at = match.end() if match else self._at
        return match is not None

    def record(self) -> records.Record | None:
        """The next JSON value, which is empty unless an object. None if the file stops in it."""
        while True:
            try:
                found, self._at = self._decode(self._text, self._at)
                return found if isinstance(found, dict) else {}
            except json.JSONDecodeError as error:
                if error.pos < len(self._text) - 12 and not error.msg.startswith("Unterminated"):
                    raise self._damaged(error.msg) from None
            except (ValueError, RecursionError):
                raise self._damaged("a number is too long, or a value nested too deeply") from None
            if not self._grow():
                return None
