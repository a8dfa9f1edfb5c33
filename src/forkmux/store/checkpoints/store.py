"""The checkpoints of one repository, in a folder of the state folder.

The folder is a bare repository with no refs. It has its own copy of every object, so nothing that
the user does to their repository can reach it, and git never shows it to them.
"""

import json
import os
import time
import zlib
from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from forkmux.model import Environ, NamedTuple
from forkmux.model.checkpoints import Checkpoint
from forkmux.system import files, paths
from forkmux.system.git import Git, checkout

MEGABYTE = 1_000_000
_DEFAULTS = Checkpoint._field_defaults


class Store(NamedTuple):
    folder: Path

    @property
    def objects(self) -> Path:
        return self.folder / "objects"

    @property
    def heads(self) -> Path:
        """A file for each commit of the user's whose files are all here. It holds their tree."""
        return self.folder / "heads"

    @property
    def indexes(self) -> Path:
        """For each checkout and HEAD, a git index of the uncommitted files alone."""
        return self.folder / "indexes"

    @property
    def pins(self) -> Path:
        """A file for each rewind that can be undone, with the commits that it needs."""
        return self.folder / "pins"

    @property
    def _list(self) -> Path:
        return self.folder / "checkpoints.jsonl"

    def exists(self) -> bool:
        return (self.folder / "repository").exists()

    def repository(self) -> str:
        """Its git folder."""
        return os.fsdecode((self.folder / "repository").read_bytes())

    def git(self, environ: Environ) -> Git:
        folder = self.folder
        return Git(folder, folder, folder, checkout.users_own(environ)).without_files()

    def lock(self, purpose: str = "write", **how: bool) -> AbstractContextManager[bool]:
        name = f"checkpoints-{purpose}-{self.folder.name.rpartition('-')[2]}"
        return files.locked(paths.state_dir("locks") / name, **how)

    def listing(self, *, shared: bool = False) -> AbstractContextManager[bool]:
        """Has readers wait for a checkpoint whose hook has already let the turn go on."""
        return files.locked(self.folder / "listing", shared=shared)

    def has_objects(self) -> bool:
        """False while it has only gaps."""
        return self.pins.exists()

    def create(self, git: Git) -> None:
        """Enough to list a gap, which takes no program."""
        paths.state_dir("checkpoints", self.folder.name)
        if not self.exists():
            files.write(self.folder / "repository", os.fsencode(git.common))

    def create_objects(self, git: Git) -> None:
        """Call it with the lock held."""
        self.create(git)
        hashes = git.run("rev-parse", "--show-object-format")
        for stale in self.folder.glob("*.lock"):
            stale.unlink()
        own = self.git(git.environ)
        own.run("init", "--quiet", "--bare", "--template=", f"--object-format={hashes}")
        for folder in (self.heads, self.indexes, self.pins):
            folder.mkdir(exist_ok=True)

    def append(self, checkpoint: Checkpoint) -> None:
        with open(self._list, "ab", buffering=0) as file:
            file.write(_encoded(checkpoint))

    def read(self) -> list[Checkpoint]:
        """Oldest first."""
        found = []
        for line in self._content().split(b"\n"):
            with suppress(ValueError, TypeError):  # a full disk has cut it short
                checkpoint = Checkpoint(**json.loads(line))
                found.append(checkpoint._replace(skipped=tuple(checkpoint.skipped)))
        return found

    def mentions(self, keys: Iterable[str]) -> bool:
        """Whether it may have a checkpoint with one of these ids."""
        content = self._content()
        return any(json.dumps(key).encode() in content for key in keys)

    def replace(self, checkpoints: Iterable[Checkpoint]) -> None:
        """Call it with the lock held."""
        files.write(self._list, b"".join(map(_encoded, checkpoints)))

    def packed_size(self) -> int:
        """The bytes that its objects took when they were last packed."""
        with suppress(FileNotFoundError, ValueError):
            return int((self.folder / "packed").read_text())
        return 0

    def note_packed_size(self) -> None:
        size = sum(path.stat().st_size for path in self.objects.glob("pack/*"))
        files.write(self.folder / "packed", str(size))

    def _content(self) -> bytes:
        with suppress(FileNotFoundError), self.listing(shared=True):
            return self._list.read_bytes()
        return b""


def of(git: Git) -> Store:
    """Of the repository, so all its worktrees share it. It may not exist yet."""
    name = git.common.parent.name if git.common.name == ".git" else git.common.name
    return named(f"{name[:40]}-{zlib.crc32(os.fsencode(git.common)):08x}")


def named(name: str) -> Store:
    return Store(paths.state_location() / "checkpoints" / name)


def everything() -> list[Store]:
    found = map(Store, sorted((paths.state_location() / "checkpoints").glob("*")))
    return [store for store in found if store.exists()]


def now() -> float:
    return round(time.time(), 4)


def _encoded(checkpoint: Checkpoint) -> bytes:
    """The line break comes first, so that a line which was cut short spoils no other."""
    fields = checkpoint._asdict().items()
    given = {key: value for key, value in fields if key not in _DEFAULTS or value}
    return b"\n" + json.dumps(given, separators=(",", ":")).encode()
