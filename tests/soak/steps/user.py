"""What the user does without forkmux: edits, git commands, and programs of their own."""

import subprocess
from typing import NamedTuple

import psutil

from soak import edits
from soak.steps.common import NotNow


class Bystander(NamedTuple):
    process: psutil.Process
    is_in_tmux: bool


def edit(episode):
    folder = _some_folder(episode)
    episode.shell(edits.command(episode.number), folder)
    episode.add_edit(folder)


def commit(episode):
    staging = episode.chance.choice(["git add --all", "git add --all", "git add --update"])
    _git(episode, _some_folder(episode), f"{staging} && git commit -q --allow-empty -m Work")


def stage(episode):
    _git(episode, _some_folder(episode), "git add --all")


def amend(episode):
    """In a fork, the last commit may be forkmux's own, with the parent's uncommitted work."""
    command = "git add --all && git commit -q --allow-empty --amend -m Amended"
    _git(episode, _some_folder(episode), command)


def stash(episode):
    project = episode.world.project
    if episode.before.git["stash"]:
        # git refuses to pop onto a file with changes, and keeps a stash whose files are there.
        command = "git add --all; git commit -qm Work; git stash pop -q || git stash drop -q"
    else:
        command = "git stash -q --include-untracked"
    _git(episode, project, command)
    episode.expected.files[project] = now = episode.look().files[project]
    episode.withdrawn |= episode.before.files[project] ^ now


def merge(episode):
    row = episode.pick(lambda row: row.stored.landing)
    project, how = episode.world.project, episode.chance.choice(["--squash", "--no-ff"])
    # It conflicts if the user has since amended the commit that the branch starts from.
    merging = f"git merge -q --no-commit {how} {row.stored.landing.branch} || git reset -q --merge"
    _git(episode, project, f"git add -A; git commit -qm Work; {merging}; git commit -qm Merge; :")
    episode.expected.files[project] = episode.look().files[project]


def collect_garbage(episode):
    """It takes whatever forkmux still needs and has no ref for."""
    expiring = "git reflog expire --expire-unreachable=now HEAD main"
    _git(episode, episode.world.project, f"git worktree prune; {expiring}; git gc -q --prune=now")


def run_a_program(episode):
    """In a pane or outside tmux, and in any checkout. A worktree may be removed under it."""
    if len(episode.bystanders) >= 4:
        raise NotNow
    folder = episode.one_of([row.folder for row in episode.rows(lambda row: not row.host)])
    argv, is_in_tmux = ("sleep", "100000"), episode.chance.random() < 0.5
    if is_in_tmux:
        pid = episode.world.open(*argv, cwd=folder).pid
    else:
        pid = subprocess.Popen(argv, cwd=folder, env=episode.world.env).pid
    episode.touch()
    episode.bystanders.append(Bystander(psutil.Process(pid), is_in_tmux))


def _some_folder(episode):
    forks = [row.folder for row in episode.rows(lambda row: row.has_worktree)]
    return episode.chance.choice([episode.world.project, *forks])


def _git(episode, folder, command):
    episode.shell(command, folder)
    if folder == episode.world.project:
        episode.expected.git = episode.look().git
        episode.committed |= edits.in_commit(episode.world, "HEAD")


STEPS = {edit: 8, commit: 3, stage: 1, amend: 1, stash: 1, merge: 1}
STEPS |= {collect_garbage: 1, run_a_program: 1}
