"""Changes that `setup` makes to the user's files. Each can be taken out again exactly."""

from pathlib import Path

from forkmux.model import NamedTuple


class OwnFile(NamedTuple):
    """A whole file that is ours."""

    path: Path
    content: str


class Block(NamedTuple):
    """Lines between our markers, in a file where `#` starts a comment."""

    path: Path
    lines: tuple[str, ...]


class JsonItem(NamedTuple):
    """One item in the list at `keys` in a JSON file."""

    path: Path
    keys: tuple[str, ...]
    item: object


class TomlKey(NamedTuple):
    """One key in a TOML file. A value that is there already stays."""

    path: Path
    keys: tuple[str, ...]
    value: object


class JsonEntry(NamedTuple):
    """The object at `keys` in a JSON file. It is ours while it has our `command` and `args`."""

    path: Path
    keys: tuple[str, ...]
    value: dict[str, object]


class TomlEntry(NamedTuple):
    """The same for a table in a TOML file."""

    path: Path
    keys: tuple[str, ...]
    value: dict[str, object]


Edit = OwnFile | Block | JsonItem | TomlKey | JsonEntry | TomlEntry


class Feature(NamedTuple):
    purpose: str  # for the user: "/child in Claude Code"
    edits: tuple[Edit, ...]
    # What it lets an agent do outside its sandbox. If set, it is installed only on request.
    widens: str | None = None
    afterwards: str | None = None  # what the user must still do, or will see
