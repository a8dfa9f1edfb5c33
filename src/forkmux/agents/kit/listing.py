"""Listing a store that has a file for each conversation."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

from forkmux.agents.base import Handle, Stored


def stored_in(
    paths: Iterable[Path], identify: Callable[[Path], Handle | None], known: Mapping[str, Handle]
) -> Iterator[Stored]:
    """`identify` reads a file, so it is spared those that have not changed."""
    for path in paths:
        try:
            status = path.stat()
            stamp = f"{path}:{status.st_mtime_ns}:{status.st_size}"
            handle = known.get(stamp) or identify(path)
        except OSError:
            continue  # cleaned out meanwhile
        if handle:
            yield Stored(handle, status.st_mtime, stamp)
