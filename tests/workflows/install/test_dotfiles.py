"""What `setup` does to the user's files. It runs no agent, so a name on PATH stands for one."""

import codecs
import json
import re
import shutil
import signal
import sys
import tomllib

import pytest

from forkmux.core import journal
from forkmux.model.formats.blocks import BEGIN, END

SETTINGS = '{\n\t"env": {"MY_API_KEY": "hunter2hunter2"},\n\t"token": "hunter2hunter2"\n}'


@pytest.fixture(autouse=True)
def claude(world):
    world.script("claude", 'echo "claude got: $*"')


def hooks(world):
    return json.loads((world.home / ".claude/settings.json").read_bytes())["hooks"]


def test_setup_repeats_cleanly_and_uninstall_restores_every_byte(world, put, snapshot):
    for agent in ("codex", "gemini", "opencode"):
        world.script(agent, "exit 1")
    put(".claude/settings.json", SETTINGS, 0o600)
    put(".claude/commands/child.md", "An older tool's command.\n")
    put(".codex/config.toml", '[tui]\nanimations = false # mine\n\n[projects."/a"]\n')
    put(".config/opencode/tui.json", codecs.BOM_UTF8 + b'{\r\n  // mine\r\n  "a": 1\r\n}\r\n')
    put(".tmux.conf", "set -g status off")
    put("dotfiles/bashrc", "# caf\xe9\n".encode("latin-1"), 0o640)
    (world.home / ".bashrc").symlink_to("dotfiles/bashrc")
    before = snapshot()

    preview = world.forkmux("setup", "--dry-run").out
    assert "|| alias claude='childmux claude'" in preview
    assert "hunter2" not in preview
    assert "--yes" in world.forkmux("setup", code=3).err
    assert snapshot() == before

    world.forkmux("setup", "--yes")
    installed = snapshot()
    assert installed[".bashrc"] == "dotfiles/bashrc"
    assert installed["dotfiles/bashrc"][0].startswith(b"# caf\xe9\n\n" + BEGIN.encode())
    assert installed[".claude/settings.json"][1] == before[".claude/settings.json"][1]
    assert "forkmux.runtime.hook claude" in json.dumps(hooks(world))
    assert set(tomllib.loads(installed[".codex/config.toml"][0].decode())["tui"]) == {
        "animations",
        "terminal_title",
    }
    assert b"\n" not in installed[".config/opencode/tui.json"][0].replace(b"\r\n", b"")
    assert b"child --wait" in installed[".gemini/skills/forkmux/SKILL.md"][0]
    for path in world.state.rglob("*"):
        assert path.is_dir() or b"hunter2" not in path.read_bytes(), path

    assert "Already set up." in world.forkmux("setup").out
    assert snapshot() == installed
    world.forkmux("setup", "--uninstall", "--yes")
    assert snapshot() == before
    assert "Nothing of forkmux's" in world.forkmux("setup", "--uninstall").out


def test_it_asks_on_a_terminal_and_works_with_no_agent(world, snapshot):
    (world.bin / "claude").unlink()
    before = snapshot()
    for answer, outcome in ("n", "Nothing was changed."), ("y", "Set up."):
        assert snapshot() == before
        terminal = world.terminal("sh", "-c", "forkmux setup; cat")
        terminal.shows(re.compile(r"bashrc\s+create +~/.tmux.conf\s+Change 2 files\? \[y/N]"))
        terminal.keys(answer, "Enter")
        terminal.shows(outcome)
    assert snapshot().keys() - before.keys() == {".bashrc", ".tmux.conf"}


def test_what_the_user_changed_since_survives_uninstall(world, put):
    world.forkmux("setup", "--yes")
    ours = hooks(world)
    put(".claude/settings.json", json.dumps({"hooks": {**ours, "Stop": [*ours["Stop"], "mine"]}}))
    put(".bashrc", "first\n" + (world.home / ".bashrc").read_text() + "last\n")
    skill = put(".claude/skills/forkmux/SKILL.md", "my own words")
    assert "has been edited" in world.forkmux("setup").out
    world.forkmux("setup", "--uninstall", "--yes")
    assert hooks(world) == {"Stop": ["mine"]}
    assert (world.home / ".bashrc").read_text() == "first\nlast\n"
    assert skill.read_text() == "my own words"


def test_dotfiles_from_another_machine_are_refreshed_and_not_doubled(world, put):
    put(".tmux.conf", "set -g status off\n")
    world.forkmux("setup", "--yes")
    expected = hooks(world)
    for name in (".claude/settings.json", ".tmux.conf"):
        put(name, (world.home / name).read_text().replace("/bin/python", "/elsewhere/python"))
    shutil.rmtree(world.state)
    world.forkmux("setup", "--yes")
    assert hooks(world) == expected
    assert "elsewhere" not in (world.home / ".tmux.conf").read_text()
    shutil.rmtree(world.state)
    world.forkmux("setup", "--uninstall", "--yes")
    assert not any(hooks(world).values())
    assert (world.home / ".tmux.conf").read_text() == "set -g status off\n"
    assert not (world.home / ".claude/commands/child.md").exists()


@pytest.mark.parametrize(
    ("name", "content", "mode", "cause"),
    [
        (".bashrc", "", 0o444, "~/.bashrc is read-only"),
        (".bashrc", f"a\n{BEGIN}\nmine\n", 0o644, f"line 2: `{BEGIN}` has no `{END}` below it"),
        (".bashrc", f"{END}\n", 0o644, f"line 1: `{END}` has no `{BEGIN}` above it"),
        (".bashrc", "a\n".encode("utf-16"), 0o644, "UTF-16"),
        (".tmux.conf", "set -g a b\nbogus\n", 0o644, "~/.tmux.conf, line 2: tmux cannot read"),
        (".tmux.conf", f"{BEGIN}\n{END}\n" * 2, 0o644, "line 3"),
        (
            ".claude/settings.json",
            '{\n"a": 1\n"b": 2}',
            0o644,
            "settings.json, line 3: not valid JSON",
        ),
        (".claude/settings.json", '{\n"hooks": []}', 0o644, "line 2: `hooks` is not an object"),
    ],
)
def test_a_file_that_cannot_be_edited_is_untouched_and_the_cause_named(
    world, put, snapshot, name, content, mode, cause
):
    put(name, content, mode)
    before = snapshot()
    assert cause in world.forkmux("setup", "--yes", code=1).err
    after = snapshot()
    assert after[name] == before[name]
    assert ".claude/skills/forkmux/SKILL.md" in after
    assert (".claude/commands/child.md" in after) == ("settings" not in name)


def test_a_link_into_a_read_only_store_is_kept_and_the_lines_are_printed(world, put):
    target = put("store/tmux.conf", "")
    target.parent.chmod(0o555)
    (world.home / ".tmux.conf").symlink_to(target)
    complaint = world.forkmux("setup", "--yes", code=1).err
    target.parent.chmod(0o755)
    assert "~/.tmux.conf is kept in ~/store, which is read-only" in complaint
    assert "set -g mouse on" in complaint
    assert (world.home / ".tmux.conf").readlink() == target
    assert target.read_text() == ""


def test_a_file_saved_while_setup_asks_is_not_overwritten(world, put):
    terminal = world.terminal("sh", "-c", "forkmux setup; cat")
    terminal.shows("[y/N]")
    path = put(".bashrc", "just now\n")
    terminal.keys("y", "Enter")
    terminal.shows("~/.bashrc changed in the meantime")
    assert path.read_text() == "just now\n"


def test_a_wider_sandbox_needs_its_own_flag_and_is_remembered(world):
    world.script("codex", "exit 1")
    rules = world.home / ".codex/rules/forkmux.rules"
    assert "--allow codex" in world.forkmux("setup", "--yes").out
    assert not rules.exists()
    world.forkmux("setup", "--yes", "--allow", "codex")
    assert "Already set up." in world.forkmux("setup").out
    assert rules.exists()
    world.forkmux("setup", "--yes", "--deny", "codex")
    assert not rules.parent.exists()
    world.forkmux("setup", "--allow", "codecs", code=2)


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_the_alias_works_in_the_shell(world, shell):
    if not (program := shutil.which(shell)):
        pytest.skip(f"{shell} is not installed")
    world.script("childmux", "echo an older childmux")
    world.forkmux("setup", "--yes", env={"SHELL": program})
    (world.bin / "claude").write_text('#!/bin/sh\necho "in ${TMUX:+tmux} with $#: $1"; cat\n')
    terminal = world.terminal(program)
    terminal.type("claude 'a b'\n")
    terminal.shows("in tmux with 1: a b")


@pytest.mark.parametrize(
    ("shell", "file", "text"),
    [
        ("bash", ".bashrc", "true && alias claude='echo still mine'\n"),
        ("zsh", ".zshrc", "true && claude() { echo still mine; }\n"),
        ("fish", ".config/fish/functions/claude.fish", "function claude; echo still mine; end\n"),
    ],
)
def test_the_users_own_definition_wins_wherever_it_is(world, put, shell, file, text):
    if not (program := shutil.which(shell)):
        pytest.skip(f"{shell} is not installed")
    put(file, text)
    world.forkmux("setup", "--yes", env={"SHELL": program})
    terminal = world.terminal(program)
    terminal.type("claude\n")
    terminal.shows("still mine")


def test_no_alias_is_remembered_and_the_users_own_alias_stays(world, put):
    rc = world.home / ".bashrc"
    world.forkmux("setup", "--yes", env={"CHILD_NO_ALIAS": "1"})
    world.forkmux("setup", "--yes")
    assert not rc.exists()
    world.forkmux("setup", "--yes", "--alias")
    assert "childmux claude" in rc.read_text()
    world.forkmux("setup", "--yes", "--no-alias")
    assert not rc.exists()
    put(".bashrc", mine := "alias claude='claude --verbose'\n")
    assert "defines `claude` already" in world.forkmux("setup", "--yes", "--alias").out
    assert rc.read_text() == mine
    put(".bash_aliases", mine)
    put(".bashrc", reading := '. /nowhere\n[ -f ~/.bash_aliases ] && . "$HOME/.bash_aliases"\n')
    assert "~/.bash_aliases defines `claude`" in world.forkmux("setup", "--yes").out
    assert rc.read_text() == reading


# Dies just before the Nth step is written down, so with the one before it taken. Or just after.
DYING = """
import os, signal, sys
from forkmux.cli.main import dispatch
from forkmux.core.journal import Steps

left, record = int(sys.argv[1]), Steps.record

def tick():
    global left
    if (left := left - 1) < 0:
        os.kill(os.getpid(), signal.SIGKILL)

Steps.record = lambda self, step: (tick(), record(self, step), tick())
dispatch(sys.argv[2:])
"""


@pytest.mark.parametrize("flags", [[], ["--uninstall"]])
def test_a_kill_at_any_step_is_rolled_back_by_the_next_command(world, app, put, snapshot, flags):
    put(".claude/settings.json", SETTINGS, 0o600)
    put(".claude/commands/child.md", "An older tool's command.\n")
    if flags:
        world.forkmux("setup", "--yes")
    before = snapshot()
    for moment in range(100):
        argv = [sys.executable, "-c", DYING, moment, "setup", "--yes", *flags]
        if world.run(*argv, code=None).code != -signal.SIGKILL:
            break
        journal.recover(app)
        assert app.lines.pop().startswith("Rolled back")
        assert snapshot() == before
        assert (world.state / "setup.json").exists() == bool(flags)
    assert 10 < moment < 99
    assert snapshot() != before
