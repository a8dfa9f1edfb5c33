"""Kernels before 5.3, and old seccomp profiles, refuse the call that watches a process."""

import errno
import os
import sys

import pytest

from forkmux.system import lifetimes, processes

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses seccomp")

# Runs a program for which system call 434 fails with the given error.
REFUSING = """
import ctypes, os, struct, sys
load_number, jump_if, give = 0x20, 0x15, 0x06
fail, allow = 0x50000 | int(sys.argv[1]), 0x7FFF0000
rules = [(load_number, 0, 0, 0), (jump_if, 1, 0, 434), (give, 0, 0, allow), (give, 0, 0, fail)]
packed = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *rule) for rule in rules))
prctl = ctypes.CDLL(None).prctl
prctl(38, 1, 0, 0, 0)
prctl(22, 2, struct.pack("HP", len(rules), ctypes.addressof(packed)), 0, 0)
assert ctypes.CDLL(None).syscall(434, os.getpid(), 0) == -1
os.execvp(sys.argv[2], sys.argv[2:])
"""


@pytest.mark.parametrize("error", [errno.ENOSYS, errno.EPERM])
def test_a_tied_child_lives_as_long_as_its_parent(world, app, error):
    world.run(sys.executable, "-c", REFUSING, error, "tmux", "new-session", "-d", "-s", "main")
    root = world.start()
    root.ask("remember the plum")
    child = world.fork("child", root)
    assert child.ask("still there?").texts("user")[0] == "remember the plum"
    # A child that is being ended still answers for a moment, but its ending is then settled.
    other = world.fork("child", root)
    world.forkmux("stop", other.name)
    assert app.runs.latest(other.row["id"]).ending == "stopped"
    root.enter("/quit")
    child.closes()


def test_a_process_that_cannot_be_looked_at_has_not_ended(monkeypatch):
    def out_of_files(pid):
        raise OSError(errno.EMFILE, os.strerror(errno.EMFILE))

    identity = processes.myself().identity
    monkeypatch.setattr(lifetimes, "_end_event", lambda pid: None)
    assert lifetimes.Watch(f"{os.getpid()}:1:another").ended()
    monkeypatch.setattr(processes, "Process", out_of_files)
    assert not lifetimes.Watch(identity).ended()
