"""Changes to files. The two records are public: their fields are JSON keys, and part of the API."""

from collections.abc import Sequence

from forkmux.model import NamedTuple
from forkmux.model.text import counted, listing


class Change(NamedTuple):
    path: str
    status: str  # added, deleted, renamed or modified
    added: int | None  # lines; None for a binary file
    deleted: int | None
    renamed_from: str | None = None


class Commit(NamedTuple):
    id: str
    subject: str


def totals(files: Sequence[Change]) -> tuple[int, int]:
    """Lines added and deleted."""
    return sum(file.added or 0 for file in files), sum(file.deleted or 0 for file in files)


def summary(files: Sequence[Change]) -> str:
    added, deleted = totals(files)
    return f"{counted(len(files), 'file')}, +{added:,} -{deleted:,}"


def stat_lines(files: Sequence[Change], most: int) -> list[str]:
    """As `stat`, for a question: not too many, and each on one line whatever its name."""
    return listing([line.replace("\n", " ") for line in stat(files)], most).splitlines()


def stat(files: Sequence[Change]) -> list[str]:
    """A line for each file, in columns."""
    sizes = ["binary" if f.added is None else f"+{f.added} -{f.deleted}" for f in files]
    width = max(map(len, sizes), default=0)
    return [
        f"{file.status:8}  {size:>{width}}  "
        + (f"{file.renamed_from} -> {file.path}" if file.renamed_from else file.path)
        for file, size in zip(files, sizes, strict=True)
    ]
