"""What an operation is about, as its steps record it."""

import re
from collections.abc import Collection

from forkmux.core import App, journal
from forkmux.model import NamedTuple
from forkmux.store.operations import Operation, Phase


class Subjects(NamedTuple):
    conversations: list[str]  # ids; the one that the user named comes first
    folders: set[str]  # the checkouts that it writes in, makes or removes
    repository: str | None  # their git folder
    saved: list[str]  # the refs and folders that hold what it replaced


def of(app: App, operation: Operation) -> Subjects:
    applied: list[str] = []
    others, folders, saved = [], set(), []
    repository = None
    for _, kind, data in app.operations.steps(operation):
        others += [data[key] for key in ("replaced", "conversation") if key in data]
        if base := re.fullmatch(r"refs/forkmux/(\w+)/base", data.get("base", "")):
            heir = app.conversations.with_base(base[0])  # a rewind hands a worktree on
            (applied if kind == "merging.Applied" else others).append(heir.id if heir else base[1])
        folders |= {data[key] for key in ("top", "path") if key in data}
        saved += [data[key] for key in ("saved", "folder") if key in data]
        repository = data.get("common", repository)
    return Subjects(list(dict.fromkeys(applied + others)), folders, repository, saved)


def require_unstuck(app: App, conversations: Collection[str], folders: Collection[str]) -> None:
    """Refuse to build on what is half done. Its rollback would later take the new work along."""
    for operation, problem in app.operations.stuck().items():
        if operation.state in (Phase.FINISHING, Phase.EXPIRING):
            continue
        about = of(app, operation)
        if about.folders & {*folders} or {*about.conversations} & {*conversations}:
            raise journal.stuck_error(operation, problem)
