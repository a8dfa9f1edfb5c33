"""What this host has recorded of a fork: its turns' checkpoints, and what it has spent."""

from forkmux.api import reviewing
from forkmux.core import App
from forkmux.core.conversations import successors
from forkmux.core.hosts import requests
from forkmux.core.usage import ledger
from forkmux.hosting.reporting import fork_of, state_of
from forkmux.present import work
from forkmux.present.go_back import log as logged, remote_log as shown
from forkmux.workflows.go_back import log as turn_log


def log(app: App, request: requests.Log) -> shown.Logged:
    found = turn_log.read(app, state_of(app, request.id))
    turns = tuple(map(logged.turn, found.entries[-(request.last or 0) :]))
    lines = logged.lines(found._replace(hint=None), request.last, request.columns)
    return shown.Logged(turns, tuple(map(shown.as_spans, lines)), found.hint)


def turn_diff(app: App, request: requests.TurnDiff) -> work.Diff:
    fork = fork_of(app, request.id)
    top = fork.worktree.path if fork.worktree else fork.cwd
    inside = app.serving(app.call._replace(cwd=top))
    turn, paths = request.turn, request.paths
    return reviewing.diff(fork.id, turn=turn, paths=paths, binary=request.binary, call=inside)


def spend(app: App, request: requests.Spend) -> requests.Spent:
    """A fork's includes that of whatever has been made from it here."""
    known = app.conversations.all()
    rows = filter(None, map(app.conversations.get, request.ids))
    heirs = {row.id: successors.in_place_of(app, row) for row in rows}
    below = {key: app.conversations.below(heir.id) for key, heir in heirs.items()}
    members = {key: [heirs[key], *(c for c in known if c.id in below[key])] for key in heirs}
    everyone = {one.id: one for family in members.values() for one in family}
    spenders = {one.conversation.id: one for one in ledger.of(app, everyone.values())}
    spent = {}
    for key, family in members.items():
        if found := [spenders[one.id] for one in family if one.id in spenders]:
            tallies = tuple(tally for one in found for tally in one.tallies)
            spent[key] = requests.Spending(tallies, found[0].standing)
    return requests.Spent(spent)
