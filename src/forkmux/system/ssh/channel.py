"""Messages over a pair of pipes. Each is a marked line of JSON, and then the files that it lists.

The mark tells our lines from whatever a shell's start-up files print.
"""

import json
import os
import time
from collections.abc import Mapping, Sequence
from typing import IO, Any

from forkmux.model import NamedTuple
from forkmux.system import waiting

LONGEST_LINE = 100_000_000  # bytes
MOST_NOISE = 1_000_000  # bytes before a message
LARGEST_FILES = 20_000_000_000  # bytes, of all that come with one message
MOST_FILES = 500
_MARK = b"forkmux-host "
_CHUNK = 1 << 16
_MOST_LATE_READS = 50


class Closed(Exception):
    pass


class Silent(Exception):
    """Nothing came in time."""


class Garbled(Exception):
    pass


class Message(NamedTuple):
    content: dict[str, Any]
    files: list[IO[bytes]]


class Channel:
    def __init__(self, reader: int, writer: int) -> None:
        self._reader, self._writer = reader, writer
        self._received = bytearray()
        self._late_reads = 0

    def send(self, content: Mapping[str, object], files: Sequence[IO[bytes]] = ()) -> None:
        sizes = [file.seek(0, os.SEEK_END) for file in files]
        self._write(b"\n" + _MARK + json.dumps({**content, "sizes": sizes}).encode() + b"\n")
        for file in files:
            file.seek(0)
            while chunk := file.read(_CHUNK):
                self._write(chunk)

    def await_message(self, deadline: float) -> None:
        """Until one begins. A large one may then take any time."""
        if not self._received:
            self._read(deadline)

    def receive(self, deadline: float | None = None) -> Message:
        """`deadline` is by `time.monotonic`."""
        line = self._marked_line(deadline)
        try:
            content = json.loads(line)
        except (ValueError, RecursionError):
            raise Garbled("it is not JSON") from None
        sizes = content.get("sizes") if isinstance(content, dict) else None
        if not isinstance(sizes, list) or not all(type(n) is int and n >= 0 for n in sizes):
            raise Garbled("it is not a message")
        if len(sizes) > MOST_FILES or sum(sizes) > LARGEST_FILES:
            raise Garbled(f"it has more than {MOST_FILES} files or {LARGEST_FILES // 10**9} GB")
        return Message(content, [self._file(size, deadline) for size in sizes])

    def _write(self, data: bytes) -> None:
        rest = memoryview(data)
        try:
            while rest:
                rest = rest[os.write(self._writer, rest) :]
        except BrokenPipeError:
            raise Closed from None

    def _marked_line(self, deadline: float | None) -> bytes:
        noise = searched = 0
        while True:
            end = self._received.find(b"\n", searched)
            length = len(self._received) if end < 0 else end + 1
            is_ours = self._received.startswith(_MARK)
            if is_ours and length > LONGEST_LINE:
                raise Garbled(f"it is longer than {LONGEST_LINE // 10**6} MB")
            if not is_ours and noise + length > MOST_NOISE:
                raise Garbled(f"its shell printed more than {MOST_NOISE // 10**6} MB")
            if end < 0:
                searched = length
                self._read(deadline)
                continue
            line, searched = self._take(length), 0
            if is_ours:
                return line[len(_MARK) :]
            noise += length

    def _file(self, size: int, deadline: float | None) -> IO[bytes]:
        file = scratch_file()
        while size:
            if not self._received:
                self._read(deadline)
            size -= file.write(self._take(size))
        file.seek(0)
        return file

    def _take(self, most: int) -> bytes:
        taken = bytes(self._received[:most])
        del self._received[:most]
        return taken

    def _is_endless(self, time_left: float) -> bool:
        self._late_reads = self._late_reads + 1 if time_left < 0 else 0
        return self._late_reads > _MOST_LATE_READS

    def _read(self, deadline: float | None) -> None:
        if deadline is not None:
            # What has come in time is still read, but not a stream that never ends.
            left = deadline - time.monotonic()
            if not waiting.for_input(self._reader, left) or self._is_endless(left):
                raise Silent
        if not (chunk := os.read(self._reader, _CHUNK)):
            raise Closed
        self._received += chunk


def scratch_file() -> IO[bytes]:
    import tempfile

    return tempfile.TemporaryFile()
