"""Giving a request the id that it had before, when the user runs a cut command again."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager

from forkmux.core import App
from forkmux.model import ForkmuxError, NamedTuple
from forkmux.model.hosts import Unreachable
from forkmux.store import database
from forkmux.store.hosts.tables import Unanswered, UnansweredRequests
from forkmux.system import files, processes

_KEPT = 24 * 3600  # seconds in which the same command counts as another try


class Attempt(NamedTuple):
    id: str
    is_repeat: bool


@contextmanager
def attempt(app: App, *about: object) -> Iterator[Attempt]:
    """It is remembered if the block ends with no answer from the host, however that comes."""
    table, myself = UnansweredRequests(app.database), processes.myself().identity
    fingerprint = files.sha256(json.dumps(about).encode())
    with database.transaction(app.database):
        table.forget_before(time.time() - _KEPT)
        earlier = next((one for one in table.alike(fingerprint) if not _has_asker(one)), None)
        key = earlier.id if earlier else files.new_id()
        table.drop(key)
        table.add(Unanswered(key, fingerprint, time.time(), myself))
    try:
        yield Attempt(key, earlier is not None)
    except BaseException as error:
        is_refusal = isinstance(error, ForkmuxError) and not isinstance(error, Unreachable)
        if is_refusal and not earlier:
            table.drop(key)
        else:
            table.update(key, asker=None)
        raise
    table.drop(key)


def forget(app: App, key: str) -> None:
    UnansweredRequests(app.database).drop(key)


def is_awaited(app: App, key: str) -> bool:
    request = UnansweredRequests(app.database).get(key)
    return request is not None and _has_asker(request)


def _has_asker(request: Unanswered) -> bool:
    return processes.identified(request.asker) is not None
