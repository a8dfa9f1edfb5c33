"""What befalls the processes between two commands."""

import os
import signal

from rig.waiting import eventually, living
from soak.processes import running
from soak.steps.common import may_close_with_children


def kill_agent(episode):
    (program := _victim(episode).program).kill()
    eventually(lambda: not living([program]))


def kill_supervisor(episode):
    pane = _victim(episode)
    os.kill(pane.pid, signal.SIGKILL)
    pane.closes()


def kill_pane(episode):
    episode.world.tmux("kill-pane", "-t", _victim(episode).id)


def kill_tmux(episode):
    episode.pick(lambda row: row.pane)
    episode.world.tmux("kill-server", check=False)
    episode.lose_panes()
    episode.touch()


def kill_tmux_on_host(episode):
    episode.pick(lambda row: row.host and row.is_open)
    episode.host.tmux("kill-server", check=False)
    eventually(lambda: not running(episode.host, "supervisor"))
    episode.expected.may_close |= {row.id for row in episode.before.rows.values() if row.host}
    episode.touch()


def _victim(episode):
    row = episode.pick(lambda row: row.pane and not row.host and not row.is_root)
    episode.log.append(f"    {row.name}")
    may_close_with_children(episode, row)
    episode.touch()
    return episode.world.pane(row.pane)


STEPS = {kill_agent: 1, kill_supervisor: 1, kill_pane: 1, kill_tmux: 1, kill_tmux_on_host: 1}
