"""The transcripts that forks here came with, kept in blocks so that a later fork sends less.

Each fork has a folder of all its blocks, which goes when the fork does. Forks share a block
through hard links.
"""

import zipfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import IO

from forkmux.core.conversations import transcripts
from forkmux.core.hosts import requests
from forkmux.model import ForkmuxError
from forkmux.system import files
from forkmux.system.ssh import blocks


def kept(digests: Iterable[str]) -> dict[str, Path]:
    """Where those blocks are that need not be sent. A power cut may have left one short."""
    wanted, found = set(digests), {}
    for path in transcripts.received_folder().glob("*/*"):
        if path.name in wanted:
            with suppress(FileNotFoundError):  # its fork is being purged
                if blocks.digest_of(path.read_bytes()) == path.name:
                    wanted.remove(path.name)
                    found[path.name] = path
    return found


def assemble(fork_id: str, copy: requests.Copy, sent: IO[bytes], top: Path) -> None:
    """Write the transcript's files, from the blocks that have come and those that were here."""
    own = transcripts.received_folder() / fork_id
    _keep(own, {digest for digests in copy.files.values() for digest in digests}, sent)
    for name, digests in copy.files.items():
        with files.replacing(top / name) as file:
            file.writelines((own / digest).read_bytes() for digest in digests)


def _keep(own: Path, digests: set[str], sent: IO[bytes]) -> None:
    own.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(sent) as archive:
        unsent = digests - set(archive.namelist())
        for digest in digests - unsent:
            files.write(own / digest, archive.read(digest))
    earlier = kept(unsent)
    if earlier.keys() != unsent:
        cause = "A fork that had part of this history has been purged meanwhile."
        raise ForkmuxError(cause, "Run the command again.")
    for digest, path in earlier.items():
        (own / digest).hardlink_to(path)
