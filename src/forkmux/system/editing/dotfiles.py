"""Files that belong to the user: read as they were saved, and written back the same way."""

import codecs
import os
from pathlib import Path

from forkmux.model import ForkmuxError, NamedTuple
from forkmux.system.editing import rewriting
from forkmux.system.paths import short

LARGEST = 5_000_000


class Dotfile(NamedTuple):
    path: Path
    text: str | None  # None if there is no such file. Lines end in "\n", unless they are mixed
    bom: bool = False
    crlf: bool = False

    def encode(self, text: str) -> bytes:
        """`text` with this file's byte order mark and line endings."""
        lines = text.replace("\n", "\r\n") if self.crlf else text
        return lines.encode("utf-8-sig" if self.bom else "utf-8", errors="surrogateescape")


def read(path: Path) -> Dotfile:
    """Bytes that are not UTF-8, such as a Latin-1 comment, come back unchanged from `encode`."""
    if not path.exists():
        return Dotfile(path, None)
    if not path.is_file():
        raise ForkmuxError(f"{short(path)} is not a regular file.", "Move it aside.")
    if path.stat().st_size > LARGEST:
        raise ForkmuxError(f"{short(path)} is over 5 MB.", "Check that it is the right file.")
    data = path.read_bytes()
    if b"\0" in data:
        raise ForkmuxError(f"{short(path)} holds NUL bytes, as UTF-16 does.", "Save it as UTF-8.")
    text = data.decode("utf-8-sig", errors="surrogateescape")
    crlf = 0 < text.count("\r\n") == text.count("\n")
    bom = data.startswith(codecs.BOM_UTF8)
    return Dotfile(path, text.replace("\r\n", "\n") if crlf else text, bom, crlf)


def require_writable(path: Path) -> None:
    """A rename would replace even a read-only file, so ask first."""
    target = Path(os.path.realpath(path))
    folder = next(parent for parent in target.parents if parent.exists())
    for place in (target, folder):
        # The mode counts too, since root may write anything.
        if place.exists() and not (place.stat().st_mode & 0o222 and os.access(place, os.W_OK)):
            what = "is" if place == path else f"is kept in {short(place)}, which is"
            cause = f"{short(path)} {what} read-only."
            raise ForkmuxError(cause, "Make it writable, or change it by hand.")


def write(dotfile: Dotfile, text: str) -> None:
    require_writable(dotfile.path)
    rewriting.write(dotfile.path, dotfile.encode(text), 0o666)
