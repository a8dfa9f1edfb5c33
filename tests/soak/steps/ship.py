"""Bringing work home, and removing forks."""

from collections import Counter

from soak import edits
from soak.steps.common import leavers, may_close_with_children
from soak.steps.review import expect_merge

_LAND_REFUSALS = "no work that|depends on its parent|has amended or reset|is checked out"


def apply(episode):
    row = episode.pick(lambda row: row.has_worktree and episode.own_edits(row.folder))
    outcome = episode.risky("apply", row.id, changes=140, remote=bool(row.host))
    expect_merge(episode, row.folder, row.origin, outcome)


def pick(episode):
    winner = episode.pick(lambda row: row.stored.race)
    rivals = episode.rows(lambda row: row.stored.race == winner.stored.race and row != winner)
    is_remote = any(row.host for row in (winner, *rivals))
    outcome = episode.risky("pick", winner.id, "--yes", changes=400, remote=is_remote)
    has_happened = _expect_removal(episode, rivals, outcome)
    if has_happened or not rivals:
        expect_merge(episode, winner.folder, winner.origin, outcome)


def land(episode):
    row = episode.pick(lambda row: row.has_worktree and episode.own_edits(row.folder))
    options = episode.chance.choice([(), (), ("--push",), ("--pr",)])
    command = "land", row.id, "--yes", "--json", *options
    outcome = episode.risky(*command, changes=200, remote=bool(row.host), refusals=_LAND_REFUSALS)
    if outcome.code == 0:
        landed = edits.in_commit(episode.world, outcome.json["commit"]) | episode.committed
        assert episode.own_edits(row.folder) <= landed, "the branch lacks some of the work"
        users = episode.own_edits(episode.world.project) - episode.committed
        assert not landed & users, "the user's uncommitted work was landed"
    proposed = Counter(pull["head"] for pull in episode.forge.pulls)
    assert set(proposed.values()) <= {1}, "a pull request was doubled"


def rm(episode):
    rows = sorted(episode.before.rows.values(), key=lambda row: row.name)
    # A few always stay, for the other steps.
    row = episode.one_of([row for row in rows if not row.is_root] if len(rows) > 4 else [])
    doomed = [episode.before.rows[key] for key in episode.before.subtree(row.id)]
    changes = sum(120 if one.has_worktree else 15 for one in doomed)
    is_remote = any(one.host for one in doomed)
    outcome = episode.risky("rm", row.id, "--yes", changes=changes, remote=is_remote)
    _expect_removal(episode, [row], outcome)


def clean(episode):
    before = episode.before
    episode.pick(lambda row: row.has_worktree and not row.is_open)
    is_remote = any(row.host for row in before.rows.values())
    episode.risky("clean", "--yes", changes=400, remote=is_remote)
    for row in (before.rows[key] for key in leavers(episode)):
        assert not row.is_open, f"{row.name} was open"
        if row.has_worktree:
            elsewhere = before.files[row.origin] | episode.committed
            assert episode.own_edits(row.folder) <= elsewhere, f"{row.name} had work of its own"


def _expect_removal(episode, tops, outcome):
    doomed = {key for row in tops for key in episode.before.subtree(row.id)}
    for row in tops:
        may_close_with_children(episode, row)
    gone = leavers(episode)
    assert gone == doomed or (outcome.code and not gone), "it was not all of them or none"
    return bool(gone)


STEPS = {apply: 4, pick: 1, land: 3, rm: 9, clean: 2}
