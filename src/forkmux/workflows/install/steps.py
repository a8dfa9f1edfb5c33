"""Changes to the user's own files."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from forkmux.core import App
from forkmux.model.formats.splice import splice
from forkmux.system import files
from forkmux.system.editing import rewriting
from forkmux.system.paths import short

_AS_TEXT = "latin-1"  # any bytes, as a JSON string


class Rewrite(NamedTuple):
    """Only the part that differs is kept, because the rest of a dotfile may hold secrets."""

    path: str
    start: int
    old: str | None  # None if there was no file
    new: str
    before: str  # digests of the whole file
    after: str
    mode: int

    @classmethod
    def between(cls, path: Path, before: bytes | None, after: bytes | None) -> "Rewrite":
        start, old, new = splice((before or b"").decode(_AS_TEXT), (after or b"").decode(_AS_TEXT))
        mode = 0o666 if before is None else path.stat().st_mode & 0o777
        digests = _digest(before), _digest(after)
        return cls(str(path), start, None if before is None else old, new, *digests, mode)

    def reverse(self, app: App) -> None:
        path = Path(self.path)
        rewriting.recover(app.notice)
        files.remove_drafts(path.parent)
        now = path.read_bytes() if path.exists() else None
        if _digest(now) == self.before:
            return
        if _digest(now) != self.after:
            app.notice(f"{short(path)} has been edited since, so it stays as it is.")
        elif self.old is None:
            path.unlink()
        else:
            data, end = now or b"", self.start + len(self.new)
            restored = data[: self.start] + self.old.encode(_AS_TEXT) + data[end:]
            rewriting.write(path, restored, self.mode)


class MakeFolder(NamedTuple):
    path: str

    def reverse(self, app: App) -> None:
        with suppress(OSError):  # never made, or no longer empty
            os.rmdir(self.path)


def _digest(data: bytes | None) -> str:
    return "" if data is None else hashlib.sha256(data).hexdigest()
