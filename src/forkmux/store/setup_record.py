"""What `setup` chose and added, so that it can be refreshed, and taken out exactly."""

import json
from pathlib import Path
from types import MappingProxyType
from typing import Any

from forkmux.model import ForkmuxError, NamedTuple
from forkmux.model.formats.json_text import Hollows, Keys
from forkmux.model.formats.splice import Splice
from forkmux.system import paths


class Receipt(NamedTuple):
    """What is ours in one file."""

    path: str
    created: bool = False
    own: str | None = None  # the whole text, if the file is ours
    displaced: str | None = None  # what the file held before it became ours
    gap: str | None = None  # if it has our block, what we added in front of that
    items: tuple[tuple[Keys, object], ...] = ()  # in JSON lists
    hollows: Hollows = MappingProxyType({})
    values: tuple[tuple[Keys, object, Splice], ...] = ()  # in TOML, each with its text
    # Objects in JSON, and tables in TOML with their text.
    entries: tuple[tuple[Keys, dict[str, object], Splice | None], ...] = ()

    @property
    def holds_anything(self) -> bool:
        has_parts = bool(self.items or self.values or self.entries)
        return self.own is not None or self.gap is not None or has_parts


class SetupRecord(NamedTuple):
    alias: bool = True
    shells: tuple[str, ...] = ()
    agents: tuple[str, ...] = ()
    allowed: tuple[str, ...] = ()  # agents whose sandbox the user chose to widen
    taken_keys: tuple[str, ...] = ()  # the user's, in the tmux server that ran last
    folders: tuple[str, ...] = ()  # that we made
    receipts: tuple[Receipt, ...] = ()
    mcp: bool = False


def path() -> Path:
    return paths.state_dir() / "setup.json"


def load() -> SetupRecord | None:
    try:
        data = json.loads(path().read_bytes())
        receipts = tuple(map(_receipt, data.pop("receipts")))
        lists = {key: tuple(value) for key, value in data.items() if isinstance(value, list)}
        return SetupRecord(**data | lists, receipts=receipts)
    except FileNotFoundError:
        return None
    except (ValueError, TypeError, KeyError, AttributeError):
        cause = f"{paths.short(path())} is damaged."
        raise ForkmuxError(cause, "Delete it, and run `forkmux setup` again.") from None


def encode(record: SetupRecord) -> bytes:
    receipts = [r._asdict() | {"hollows": sorted(r.hollows.items())} for r in record.receipts]
    return json.dumps(record._asdict() | {"receipts": receipts}, indent=1).encode()


def _receipt(data: dict[str, Any]) -> Receipt:
    return Receipt(**data)._replace(
        items=tuple((tuple(keys), item) for keys, item in data["items"]),
        values=tuple((tuple(keys), value, Splice(*piece)) for keys, value, piece in data["values"]),
        entries=tuple(
            (tuple(keys), value, piece and Splice(*piece))
            for keys, value, piece in data.get("entries", ())
        ),
        hollows={tuple(keys): text for keys, text in data["hollows"]},
    )
