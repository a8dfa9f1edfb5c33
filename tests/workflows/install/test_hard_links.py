"""Dotfile managers keep files as hard links, and administrators give them owners and labels."""

import errno
import os
import random
import sys

import pytest

from forkmux.system import paths
from forkmux.system.editing import rewriting

CONF = "set -g history-limit 9\n"

# Runs forkmux, which dies once it has overwritten the start of a file.
TEARING = """
import os, signal
from forkmux.cli import main
from forkmux.system.editing import rewriting

def tear(target, data):
    with target.open("r+b") as file:
        file.write(data[:-9])
    os.kill(os.getpid(), signal.SIGKILL)

rewriting._fill = tear
main.forkmux()
"""


def linked(path, text):
    path.write_text(text)
    os.link(path, other := path.with_name("managed"))
    return other


def test_setup_uninstall_and_config_edits_keep_a_link(world):
    managed = linked(world.home / ".tmux.conf", CONF)
    config = linked(world.configure(""), "# mine\n")
    world.forkmux("setup", "--yes")
    world.forkmux("workspace", "add", "shop")
    assert "keys branch" in managed.read_text()
    assert "[workspaces.shop]" in config.read_text()
    world.forkmux("setup", "--uninstall", "--yes")
    assert (managed.read_text(), managed.stat().st_nlink) == (CONF, 2)
    assert not list(world.state.glob("rewrites/*"))


def test_two_names_that_tmux_reads_may_be_one_file(world):
    (first := world.home / ".tmux.conf").write_text(CONF)
    (world.home / ".config/tmux").mkdir(parents=True)
    os.link(first, world.home / ".config/tmux/tmux.conf")
    world.forkmux("setup", "--yes")
    assert "Already set up." in world.forkmux("setup").out
    assert first.read_text().count("keys branch") == 1
    world.forkmux("setup", "--uninstall", "--yes")
    assert first.read_text() == CONF


def test_a_setup_that_is_killed_in_mid_write_is_put_back(world):
    managed = linked(world.home / ".tmux.conf", CONF)
    world.run(sys.executable, "-c", TEARING, "setup", "--yes", code=-9)
    assert managed.read_text() != CONF
    assert "Put back ~/.tmux.conf" in world.forkmux("ls").err
    assert (managed.read_text(), managed.stat().st_nlink) == (CONF, 2)


def test_a_config_edit_that_is_killed_in_mid_write_is_put_back(world):
    managed = linked(world.configure(""), "# mine\n")
    world.run(sys.executable, "-c", TEARING, "workspace", "add", "shop", code=-9)
    assert managed.read_text() != "# mine\n"
    assert "Put back" in world.forkmux("ls").err
    assert managed.read_text() == "# mine\n"


@pytest.mark.skipif(sys.platform != "linux", reason="limits the size of files")
def test_a_write_that_runs_out_of_room_changes_nothing(tmp_path, monkeypatch):
    import resource

    chance, fill = random.Random(1), rewriting._fill
    unlimited = resource.getrlimit(resource.RLIMIT_FSIZE)
    managed = linked(path := tmp_path / "conf", old := "old line\n" * 2000)

    def fill_to_a_limit(target, data):
        room = chance.randrange(len(old), 2 * len(old))
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, unlimited[1]))
        try:
            fill(target, data)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, unlimited)

    monkeypatch.setattr(rewriting, "_fill", fill_to_a_limit)
    for _ in range(5):
        with pytest.raises(OSError, match=os.strerror(errno.EFBIG)):
            rewriting.write(path, b"new line\n" * 4000, 0o666)
        assert managed.read_text() == old


def test_an_edit_made_after_the_interruption_stays_and_is_told_of_once(tmp_path, monkeypatch):
    def fail(target, data):
        raise OSError(errno.EIO, "failed")

    linked(path := tmp_path / "conf", "old")
    with monkeypatch.context() as patched:
        patched.setattr(rewriting, "_fill", fail)
        with pytest.raises(OSError, match="failed"):
            rewriting.write(path, b"new", 0o666)
    path.write_text("the user's own")
    lines = []
    for _ in range(2):
        rewriting.recover(lines.append)
    (kept,) = paths.state_dir().glob("conf.before-*")
    assert (path.read_text(), kept.read_text()) == ("the user's own", "old")
    assert [kept.name in line for line in lines] == [True]


@pytest.mark.skipif(sys.platform != "linux" or os.getuid() != 0, reason="gives a file away")
@pytest.mark.parametrize("may_give_away", [True, False])
def test_owner_group_mode_and_attributes_stay(tmp_path, monkeypatch, may_give_away):
    def refuse(*_):
        raise PermissionError(errno.EPERM, "refused")

    (path := tmp_path / "conf").write_text("old")
    os.chown(path, 1234, 5678)
    os.setxattr(path, "user.origin", b"dotfiles")
    path.chmod(0o640)
    if not may_give_away:
        monkeypatch.setattr(os, "fchown", refuse)
    rewriting.write(path, b"new", 0o666)
    status = path.stat()
    assert (status.st_uid, status.st_gid, status.st_mode & 0o777) == (1234, 5678, 0o640)
    assert (path.read_text(), os.getxattr(path, "user.origin")) == ("new", b"dotfiles")
