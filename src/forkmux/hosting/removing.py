"""Deleting a fork here, and undoing that, as the other machine has decided."""

from collections.abc import Sequence

from forkmux.core import App, journal
from forkmux.core.delivery import deliver
from forkmux.core.hosts import requests
from forkmux.core.hosts.requests import Fate, Wish
from forkmux.core.runs import stopping
from forkmux.core.worktrees.checkouts import checkouts_of
from forkmux.hosting import login
from forkmux.hosting.reporting import making, state_of
from forkmux.model import ForkmuxError
from forkmux.store.hosts import receipts
from forkmux.workflows.manage import holdings, remove, trash


def foresee(app: App, request: requests.Foresee) -> requests.Foreseen:
    own, *below = remove.plan(app, state_of(app, request.id), teardown=False).deletions
    others = [one.state.name for one in below if not one.state.conversation.is_dev_server]
    foreseen = requests.Foreseen(tuple(others), own.undelivered)
    if (losses := own.losses) is None:
        return foreseen
    if losses.staying or losses.is_gone:
        return foreseen._replace(is_astray=True)
    return foreseen._replace(
        other_repositories=tuple(losses.other_repositories),
        unwatched=tuple(losses.unwatched),
        ignored=tuple(losses.ignored),
        other_branch=losses.other_branch,
    )


def find_copies(app: App, request: requests.FindCopies) -> requests.Copies:
    checkouts = checkouts_of(app, state_of(app, request.id).conversation)
    return requests.Copies(tuple(n for n in request.names if holdings.is_elsewhere(checkouts, n)))


def grant(app: App, wishes: Sequence[Wish]) -> None:
    """Each may come again, or after a later one. A refusal stops no other, nor the request."""
    app = login.logged_in(app)
    for wish in wishes:
        with making(app, wish.id):
            receipts.is_new(app.database, wish.id)  # in case its own request has yet to come
            if receipts.is_overtaken(app.database, f"fate-{wish.id}", wish.stamp):
                continue
            try:
                _grant(app, wish)
            except ForkmuxError as error:
                app.warn(f"{error.cause} {error.hint} There, the fork is {wish.id}.")


def _grant(app: App, wish: Wish) -> None:
    deletions = app.operations.hiding(wish.id)
    if app.conversations.get(wish.id):
        if wish.fate is Fate.CLOSED:
            deliver.discard(app, state := state_of(app, wish.id))
            stopping.stop(app, state)
        elif wish.fate is not Fate.KEPT:
            _remove(app, wish)
    elif wish.fate is Fate.KEPT and deletions:
        journal.undo(app, deletions[0])
    elif wish.fate is Fate.PURGED:
        trash.empty(app, deletions, is_named=True)


def _remove(app: App, wish: Wish) -> None:
    purge = wish.fate is Fate.PURGED
    removal = remove.plan(app, state_of(app, wish.id), purge=purge, teardown=False)
    own, *below = removal.deletions
    own = own._replace(teardown=wish.teardown)
    remove.remove(app, removal._replace(deletions=[own, *below]))
