"""Working in a fork's worktree, commenting on its work, and syncing it."""

import signal
import socket

from soak import edits
from soak.steps.attend import expect_message
from soak.steps.common import newcomers


def exec_(episode):
    row = episode.pick(lambda row: row.has_worktree)
    episode.shell(f'forkmux exec {row.id} -- sh -c "{_escaped(episode)}"', episode.world.project)
    episode.tally["exec ran"] += 1
    episode.add_edit(row.folder)


def check(episode):
    row = episode.pick(lambda row: row.has_worktree)
    command = "check", row.id, "--json"
    outcome = episode.risky(*command, changes=80, remote=bool(row.host), refusals="")
    if not outcome.fault:
        added = [edit for edit in episode.before.files[row.folder] if edit % 2 == 0]
        assert (outcome.code, outcome.json["passed"]) == (len(added) % 2, len(added) % 2 == 0)


def kill_a_check(episode):
    """All that the check has started must end with forkmux."""
    row = episode.pick(lambda row: row.has_worktree and not row.host)
    for number in (signal.SIGHUP, signal.SIGTERM, signal.SIGKILL):
        command = f'STRIKE="-{number:d} $$" exec forkmux check {row.id}'
        assert episode.shell(command, episode.world.project, code=None).code != 0
    episode.was_killed = True
    if episode.chance.random() < 0.5:
        episode.shell("git gc --quiet --prune=now", episode.world.project)


def dev(episode):
    episode.need_room()
    row = episode.pick(lambda row: row.has_worktree)
    rows = episode.before.rows.values()
    has_server = any(not one.is_agent and one.stored.parent == row.id for one in rows)
    outcome = episode.risky("dev", row.id, "--json", changes=30, remote=bool(row.host))
    newcomers(episode, outcome, 0 if has_server else 1)
    if not outcome.fault:
        socket.create_connection(("127.0.0.1", outcome.json["port"])).close()


def comment(episode):
    row = episode.pick(lambda row: row.has_worktree and _unapplied(episode, row))
    place = edits.place(episode.one_of(sorted(_unapplied(episode, row))))
    episode.forkmux("review", row.id, "--comment", place, f"comment {episode.number};")
    command = "review", row.id, "--send"
    outcome = episode.risky(*command, changes=45, remote=bool(row.host))
    if outcome.was_cut:
        outcome = episode.forkmux(*command)
    elif outcome.code:
        episode.forkmux(*command, refusals="no comment to send")
    expect_message(episode, row, outcome)


def sync(episode):
    row = episode.pick(lambda row: row.has_worktree)
    options = ["--parent"] if row.stored.worktree.start else []
    outcome = episode.risky("sync", row.id, *options, changes=200, remote=bool(row.host))
    expect_merge(episode, row.origin, row.folder, outcome)


def expect_merge(episode, source, target, outcome):
    """All of the source's work arrives or none of it, and the target keeps its own."""
    offered, before = episode.before.files[source], episode.before.files[target]
    after = episode.look().files[target]
    if outcome.code and after == before:
        return
    taken_back = episode.has_had[source] - offered - episode.own_edits(target)
    episode.expected.files[target] = (
        (before - (taken_back - after)) | episode.own_edits(source) | (offered & after)
    )


def _unapplied(episode, row):
    return episode.own_edits(row.folder) - episode.has_had[row.origin]


def _escaped(episode):
    return edits.command(episode.number).replace("$", r"\$")


STEPS = {exec_: 1, check: 2, kill_a_check: 1, dev: 1, comment: 2, sync: 4}
