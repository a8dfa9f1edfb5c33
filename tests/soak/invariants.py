"""What must hold after every step, and at the end."""

import os
import re
from pathlib import Path

from rig import eventually
from rig.waiting import living
from soak import edits, processes, state

_NOTE = re.compile(r"(HANDOFF|SYNC|RETURN)(-\d+)?\.md")
_PROJECT = {".git", ".gitignore", ".env", ".forkmux.toml", "README.md", "serve.py", "check.sh"}


def check(episode, now):
    _nothing_is_lost(episode, now)
    _nothing_foreign_is_touched(episode, now)
    _nothing_is_left_behind(episode, now)


def check_before_recovery(episode):
    """Each file is whole, wherever the command was cut short."""
    for folder in episode.before.files:
        if folder.is_relative_to(episode.world.home) and folder.exists():  # `rm` moves it aside
            edits.in_folder(folder)


def check_the_end(episode):
    """Every fork has been purged, and both tmux servers are gone."""
    world, host = episode.world, episode.host
    for account in (world, host):
        kept = [*account.state.glob("copies/*"), *account.state.glob("originals/*")]
        kept += [*account.state.glob("received/*"), *account.state.glob("checkpoints/*/pins/*")]
        kept = [path for path in kept if path.name not in episode.before.rows]
        assert not kept, "a copy was left behind"
    assert not world.git("for-each-ref", "refs/forkmux"), "a ref was left behind"
    assert not list(world.project.glob(".git/forkmux*/*")), "a removed worktree was left behind"

    def left():
        found = processes.by_account(world, host)
        return [(role, one.pid) for account in found for role, one in account if role != "sshd"]

    host.link.cut()
    eventually(lambda: not left(), lambda: f"a process was left behind: {left()}")


def _nothing_is_lost(episode, now):
    expected, names = episode.expected, {**episode.before.rows, **now.rows}
    lost, strange = expected.rows - now.rows.keys(), now.rows.keys() - expected.rows
    assert not lost, f"a conversation was lost: {[names[key].name for key in lost]}"
    assert not strange, f"a conversation from nowhere: {[names[key].name for key in strange]}"
    for key, had in now.messages.items():
        assert len(set(had)) == len(had), f"a message was doubled in {names[key].name}: {had}"
        assert had == expected.messages[key], f"{names[key].name} has the wrong history"
    for folder, held in now.files.items():
        wanted = expected.files[folder]
        assert not wanted - held, f"an edit was lost in {folder}: {sorted(wanted - held)}"
        assert not held - wanted, f"an edit from nowhere is in {folder}: {sorted(held - wanted)}"


def _nothing_foreign_is_touched(episode, now):
    expected, theirs = episode.expected, [one.process for one in episode.bystanders]
    assert living(theirs) == theirs, "a foreign process was killed"
    for key in episode.before.rows.keys() & now.rows.keys() - expected.may_close:
        was_open = episode.before.rows[key].is_open
        assert now.rows[key].is_open or not was_open, f"{now.rows[key].name} was closed"
    assert now.git == expected.git, "the user's HEAD, index or stash has changed"
    assert not (episode.world.home / "approved").exists(), "a dialog was answered"


def _nothing_is_left_behind(episode, now):
    world, host, rows = episode.world, episode.host, now.rows.values()
    worktrees = [row.stored.worktree for row in rows if row.has_worktree]
    folders = set(world.home.glob(".forkmux-forks/*"))
    assert folders == {Path(one.path) for one in worktrees}, "a folder was left behind"
    known = list(world.project.glob(".git/worktrees/*"))
    assert len(known) == len(worktrees), f"a worktree was left behind: {known}"
    branches = world.git("for-each-ref", "--format=%(refname:short)", "refs/heads/fork").split()
    assert set(branches) == {one.branch for one in worktrees}, "a branch was left behind"
    for pattern in ("", "worktrees/*/", "refs/**/"):
        for name in ("*.lock", "forkmux-staging"):
            assert not list(world.project.glob(f".git/{pattern}{name}")), f"{name} was left behind"
    for folder in now.files:
        names = set(os.listdir(folder)) - _PROJECT - {"added", "shared.txt"}
        assert all(map(_NOTE.fullmatch, names)), f"a file was left behind in {folder}: {names}"
    there = {row.id for row in rows if row.host}
    assert state.agent_ids(host).keys() == there, "the host has other forks than are listed here"
    for account in (world, host):
        own = [row for row in rows if row.home == account.home]
        transcripts = {path.stem for path in account.home.glob(".practice/conversations/*")}
        assert transcripts <= {row.agent_id for row in own}, "a transcript was left behind"
        set_up = {path.name for path in account.home.glob("set-up/*")}
        owners = {row.folder.name[-6:] for row in own if row.has_worktree}
        assert {key[:6] for key in set_up} <= owners, "a worktree has gone without its teardown"
        if not episode.was_killed:
            assert not os.listdir(account.env["TMPDIR"]), "a temporary file was left behind"
