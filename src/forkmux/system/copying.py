"""Copying large folders: by several `cp` at once, and copy-on-write where there is that."""

import os
import shutil
import sys
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from forkmux.model import ForkmuxError
from forkmux.system import programs

_CP = ["/bin/cp", "-cpR"] if sys.platform == "darwin" else ["cp", "-a", "--reflink=auto"]
_WORKERS = min(os.cpu_count() or 1, 8)
_BATCH = 1000  # files for one `cp`, unless a small folder takes it past that
_VENV_MARK = "pyvenv.cfg"


def venv_around(top: Path, name: str) -> str | None:
    """The Python virtual environment that a path is, or is in."""
    folders = (Path(name), *Path(name).parents[:-1])
    return next((str(f) for f in folders if os.path.exists(top / f / _VENV_MARK)), None)


def copy(source: Path, target: Path, names: Sequence[str], *, never: Collection[Path]) -> list[str]:
    """Copy what `target` lacks of these. Nothing is written through a symlink.

    A symlink stays one. If it names a path in `source`, it gets the same path in `target`.
    Python virtual environments hold absolute paths, so they are left out, and returned.
    """
    plan = _Plan(source, target, {os.path.relpath(path, source) for path in never})
    for name in names:
        if venv := venv_around(source, name):
            plan.venvs.append(venv)
        else:
            plan.add(name)
    pool = ThreadPoolExecutor(_WORKERS)
    try:
        for job in [pool.submit(_run, source, target, batch) for batch in plan.batches()]:
            job.result()
    finally:
        pool.shutdown(cancel_futures=True)
    for name in plan.symlinks:
        _point_at_own(source, target, name)
    for folder in reversed(plan.made):
        shutil.copystat(source / folder, target / folder)
    return list(dict.fromkeys(plan.venvs))


class _Plan:
    """A folder goes to `cp` whole, unless it is large, partly there, or holds what is left out."""

    def __init__(self, source: Path, target: Path, never: set[str]) -> None:
        self._source, self._target, self._never = source, target, never
        self._pieces: list[tuple[str, int]] = []  # each with its number of files
        self.made: list[str] = []  # the folders that are filled piece by piece
        self.venvs: list[str] = []
        self.symlinks: list[str] = []

    def add(self, name: str) -> None:
        self._pieces += self._split(name, os.path.lexists(self._target / name))

    def batches(self) -> Iterator[list[str]]:
        """Each is within one folder, which is made here."""
        by_folder = defaultdict(list)
        for name, size in self._pieces:
            by_folder[os.path.dirname(name)].append((name, size))
        for folder, pieces in by_folder.items():
            (self._target / folder).mkdir(parents=True, exist_ok=True)
            batch, total = [], 0
            for name, size in pieces:
                batch.append(name)
                if (total := total + size) >= _BATCH:
                    yield batch
                    batch, total = [], 0
            if batch:
                yield batch

    def _split(self, name: str, is_there: bool) -> list[tuple[str, int]]:
        path = f"{self._source}/{name}"
        if name in self._never or (is_there and not _is_folder(f"{self._target}/{name}")):
            return []
        if not _is_folder(path):
            if not is_there and os.path.islink(path):
                self.symlinks.append(name)
            return [] if is_there else [(name, 1)]
        entries = list(os.scandir(path))
        if any(entry.name == _VENV_MARK for entry in entries):
            self.venvs.append(name)
            return []
        pieces, is_whole = [], not is_there
        for entry in entries:
            inner = f"{name}/{entry.name}"
            if is_there or not entry.is_file(follow_symlinks=False):
                found = self._split(inner, is_there and os.path.lexists(self._target / inner))
                is_whole = is_whole and [piece for piece, _ in found] == [inner]
                pieces += found
            else:
                pieces.append((inner, 1))
        if is_whole and (size := sum(size for _, size in pieces)) < _BATCH:
            return [(name, size + 1)]
        if not is_there:
            (self._target / name).mkdir(parents=True, exist_ok=True)
            self.made.append(name)
        return pieces


def _is_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def _point_at_own(source: Path, target: Path, name: str) -> None:
    link = target / name
    named = link.readlink()
    real = Path(os.path.realpath(named.parent), named.name)
    if named.is_absolute() and real.is_relative_to(source):
        link.unlink()
        link.symlink_to(os.path.relpath(target / real.relative_to(source), link.parent))


def _run(source: Path, target: Path, names: list[str]) -> None:
    folder = os.path.dirname(names[0])
    argv = [*_CP, "--", *map(os.path.basename, names), f"{target / folder}/"]
    result = programs.run(argv, cwd=source / folder)
    if result.code:
        cause = f"Could not copy {Path(names[0]).parts[0]} from {source}."
        raise ForkmuxError(cause, "Fix what it names, and try again.", detail=result.complaint)


def size_on_disk(folder: str) -> int:
    """In bytes. What a symlink leads to does not count."""
    kilobytes = programs.run(["du", "-skx", folder]).text.split()
    return int(kilobytes[0]) * 1024 if kilobytes else 0
