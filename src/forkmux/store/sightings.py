"""The agents that the user started in tmux, as they were last seen: a file for each process.

They are not rows, because every write to the database makes each open screen look at all the
processes again. A file's own time says when its settings were last read.
"""

import json
import os
from pathlib import Path

from forkmux.model import NamedTuple
from forkmux.model.conversation import Account, Permission, Settings
from forkmux.system import files, paths

_FOLDER = "sightings"


class Sighting(NamedTuple):
    """Processes are named by their identity. It holds no secret."""

    process: str
    conversation: str
    agent: str
    agent_id: str
    cwd: str
    account: Account
    settings: Settings
    socket: str
    server: str  # the process of the tmux server
    session: str
    run: str | None  # the tag of its pane, if `childmux`, a workspace or `restore` opened that
    seen: float = 0


def every() -> list[Sighting]:
    """Oldest first. One that cannot be read is left out."""
    found = map(_read, (paths.state_location() / _FOLDER).glob("[!.]*"))
    return sorted(filter(None, found), key=lambda sighting: sighting.seen)


def put(sighting: Sighting) -> None:
    settings = {k: v for k, v in sighting.settings._asdict().items() if k != "files"}
    data = sighting._asdict() | {"account": sighting.account._asdict(), "settings": settings}
    del data["seen"]
    paths.state_dir(_FOLDER)
    files.write(_path(sighting.process), json.dumps(data))
    set_time(sighting)


def set_time(sighting: Sighting) -> None:
    os.utime(_path(sighting.process), (sighting.seen, sighting.seen))


def forget(process: str) -> None:
    _path(process).unlink(missing_ok=True)


def _path(process: str) -> Path:
    return paths.state_location() / _FOLDER / process.replace(":", "-")


def _read(path: Path) -> Sighting | None:
    try:
        data, seen = json.loads(path.read_bytes()), path.stat().st_mtime
        given = Settings(**data["settings"])
        level = None if given.permission is None else Permission(given.permission)
        settings = given._replace(
            permission=level, mode=tuple(given.mode), options=tuple(given.options)
        )
        account = Account(data["account"]["variables"], tuple(data["account"]["key_names"]))
        return Sighting(**data | {"account": account, "settings": settings, "seen": seen})
    except (OSError, KeyError, TypeError, ValueError):
        return None
