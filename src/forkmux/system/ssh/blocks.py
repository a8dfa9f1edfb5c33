"""Files cut into blocks that are named by their digests, so that only new blocks need be sent."""

import hashlib
import zipfile
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO

from forkmux.model import NamedTuple
from forkmux.system.ssh.channel import scratch_file

_AVERAGE_BLOCK = 1 << 16  # bytes


class Blocks(NamedTuple):
    files: Mapping[str, tuple[str, ...]]  # by each file's path, the digests of its blocks
    contents: Mapping[str, bytes]  # by digest


def digest_of(block: bytes) -> str:
    return hashlib.sha256(block).hexdigest()[:32]


def split(top: Path, paths: Iterable[Path]) -> Blocks:
    files, contents = {}, {}
    for path in paths:
        digests = []
        for block in _blocks_of(path):
            digest = digest_of(block)
            digests.append(digest)
            contents[digest] = block
        files[str(path.relative_to(top))] = tuple(digests)
    return Blocks(files, contents)


def pack(blocks: Blocks, without: Collection[str]) -> IO[bytes]:
    stream = scratch_file()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for digest, block in blocks.contents.items():
            if digest not in without:
                archive.writestr(digest, block)
    return stream


def _blocks_of(path: Path) -> Iterator[bytes]:
    """A line's own bytes decide whether a block ends with it, so an edit moves no other block."""
    lines = []
    with open(path, "rb") as file:
        for line in file:
            lines.append(line)
            if zlib.crc32(line) % _AVERAGE_BLOCK < len(line):
                yield b"".join(lines)
                lines.clear()
    if lines:
        yield b"".join(lines)
