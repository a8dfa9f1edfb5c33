"""Panes that a release opened, and the set-up that it wrote, go on working after an upgrade."""

from rig import eventually
from rig.repositories import read


def test_panes_run_across_the_upgrade(world, installation, old_root):
    tied, freed, stopped = (
        world.fork("child", old_root, "--name", name) for name in ("tied", "freed", "stopped")
    )
    quest = world.fork("branch", old_root, "--name", "quest")
    world.fork("child", old_root, "--name", "job", "--cmd", "nohup sleep 987 & wait")
    eventually(lambda: "sleep" in world.programs())

    installation.upgrade()
    world.forkmux("send", "tied", "which fruit?")
    assert world.request("which fruit?").texts("user")[0] == "remember the plum"
    world.forkmux("untie", "freed")
    world.forkmux("stop", "stopped")
    stopped.closes()

    old_root.type("/quit\r")
    tied.closes()
    quest.closes()
    eventually(lambda: "sleep" not in world.programs())
    assert freed.now()["status"] == "idle"
    # Had an old supervisor failed to hand over to today's code, its end would count as a loss.
    assert world.forkmux("restore", "--dry-run", "--json").json == []
    world.forkmux("send", "tied", "and again?")
    assert world.request("and again?").texts("user")[1:] == ["which fruit?", "and again?"]


def test_the_released_keys_and_slash_command_work_with_no_new_setup(world, installation):
    world.install("claude")
    world.forkmux("setup", "--yes")
    installation.upgrade()

    parent = world.start("claude")
    parent.ask("remember the plum")
    parent.enter("/child which fruit?")
    assert world.request_for("which fruit?").texts("user")[0].strip() == "remember the plum"
    world.attach().prefix("T")
    world.terminals[-1].shows("you are here")


def test_the_released_setup_is_refreshed_and_taken_out_exactly(world, installation):
    world.install("claude", "codex", "gemini", "opencode")
    (world.home / ".tmux.conf").write_text("set -g base-index 1")
    (world.home / ".bashrc").write_bytes(b"export EDITOR=vi\r\n")

    def dotfiles():
        return {name: text for name, text in read(world.home).items() if ".local/" not in name}

    before = dotfiles()
    world.forkmux("setup", "--yes", "--allow", "codex")
    released = dotfiles()
    assert len(released) > len(before) + 5

    installation.upgrade()
    assert world.forkmux("setup", "--yes", "--json").json["problems"] == []
    # OpenCode reads Claude Code's copy of the skill.
    assert released.keys() - dotfiles().keys() == {".config/opencode/skills/forkmux/SKILL.md"}
    assert dotfiles()[".tmux.conf"].count(">>> forkmux >>>") == 1
    world.forkmux("setup", "--uninstall", "--yes")
    assert dotfiles() == before
