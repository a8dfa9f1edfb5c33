"""Running a command: in this process if nothing is to befall it, which is much quicker."""

import json
import sys
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from typing import NamedTuple

from forkmux.cli import main
from forkmux.model import ForkmuxError
from rig import eventually
from rig.world import REPOSITORY
from soak.processes import described, running

# Each comes at a seeded change to the disk. `journal` is SIGKILL around a write to the journal.
_LOCAL = "SIGINT", "SIGHUP", "SIGTERM", "SIGKILL", "SIGKILL", "journal", "full", "full", "tmux"
_CUT = "cut"


class Outcome(NamedTuple):
    code: int
    out: str
    err: str
    fault: str | None = None
    started: int = 0  # the panes that it had opened when it was killed

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def is_sure(self):
        """Whether what it has reported must be so. An agent may go with tmux at any moment."""
        return self.code == 0 and self.fault != "tmux"

    @property
    def was_cut(self):
        return self.fault == _CUT and self.code != 0


def run(*arguments):
    out, err = StringIO(), StringIO()
    try:
        with redirect_stdout(out), redirect_stderr(err):
            code = main.dispatch([str(word) for word in arguments])
    except ForkmuxError as error:
        code = error.exit_code
        err.write(f"{error.cause} {error.detail} {error.hint}")
    return Outcome(code, out.getvalue(), err.getvalue())


def choose(chance, changes, is_remote):
    """A fault and its moment, for a command that makes about that many changes."""
    if is_remote and chance.random() < 0.6:
        return _CUT, 1 + int(12 * chance.random() ** 2)
    fault = chance.choice(_LOCAL)
    return fault, chance.randint(1, min(3 + changes // 9, 24) if fault == "journal" else changes)


def run_with(episode, fault, moment, arguments, is_remote):
    """Returns once all that the command had started is over, and the fault is mended."""
    world, host = episode.world, episode.host
    if fault == _CUT:
        episode.cutter.cut_at(moment)
        outcome = run(*arguments)
        if host.link.is_down:
            _await_host(host)
        return outcome._replace(fault=_CUT if episode.cutter.mend() else None)
    if fault == "journal":
        script = "-P", REPOSITORY / "tests/rig/dying.py", moment
    else:
        delay = episode.chance.choice([0, 0, episode.chance.random() / 200])
        script = REPOSITORY / "tests/rig/interrupting.py", fault, moment, delay
    supervisors = running(world, "supervisor")
    result = world.run(sys.executable, *script, *arguments, code=None)
    started = len(running(world, "supervisor") - supervisors) if result.code < 0 else 0
    (world.home / "filler").unlink(missing_ok=True)
    eventually(lambda: not running(world, "git"))
    if result.code and is_remote:  # only then is it certain that no request is still on its way
        host.link.cut()
        _await_host(host)
        host.link.mend()
    assert "Unexpected" not in result.err, result.err
    return Outcome(*result, fault, started)


def _await_host(host):
    """It carries out a request that it has read, even if nobody hears the reply."""
    eventually(lambda: not running(host, "host serve"), lambda: described(host))
