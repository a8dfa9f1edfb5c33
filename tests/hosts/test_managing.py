"""`host add`, `list`, `doctor` and `remove`."""

import os
import shutil
import stat
import sys
from pathlib import Path

import pytest

from forkmux import __version__
from forkmux.store.hosts.tables import Hosts
from rig import eventually
from rig.world import REPOSITORY

VENV = str(Path(sys.executable).parent)
WHEELS = REPOSITORY / ".tools/wheels"


def config_of(world):
    return (world.home / ".config/forkmux/config.toml").read_text()


def test_a_host_is_added_listed_and_removed(world, hosts):
    hosts()
    added = world.forkmux("host", "add", "big", "big.test", "--json").json
    assert (added["ok"], added["version"]) == (True, __version__)
    assert added["cores"] == len(os.sched_getaffinity(0))
    (listed,) = world.forkmux("host", "list", "--json").json
    assert (listed["destination"], listed["reachable"], listed["busy"]) == ("big.test", True, 0)
    world.forkmux("host", "remove", "big")
    assert world.forkmux("host", "list", "--json").json == []
    assert "big" not in config_of(world)


def test_the_destination_is_the_name_or_comes_with_options_of_ssh(world, hosts):
    big = hosts()
    world.forkmux("host", "add", "big.test")
    key, known = world.home / ".ssh/id", world.home / ".ssh/known_hosts"
    options = "-p", big.link.port, "-i", key, "-o", f"UserKnownHostsFile={known}"
    world.forkmux("host", "add", "lab", "--", *options, "far@127.0.0.1")
    listed = world.forkmux("host", "list", "--json").json
    assert [(one["name"], one["reachable"]) for one in listed] == [
        ("big.test", True),
        ("lab", True),
    ]


def test_a_host_is_reached_through_a_jump_host_of_the_users_config(world, root, hosts):
    gate, big = hosts("gate"), hosts()
    with open(world.home / ".ssh/config", "a") as config:
        config.write("ProxyJump gate.test\n")
    big.add()
    world.forkmux("fork", root.id, "--host", "big", "--prompt", "through the gate")
    big.request("through the gate")
    assert gate.link.connections == 1


def test_an_unknown_host_key_is_refused_and_nothing_is_saved(world, hosts):
    hosts()
    (world.home / ".ssh/known_hosts").write_text("")
    refused = world.forkmux("host", "add", "big", "big.test", code=1).err
    assert "Host key verification failed" in refused
    assert "`ssh big.test`" in refused
    assert "big" not in config_of(world)
    assert (world.home / ".ssh/known_hosts").read_text() == ""


def test_on_a_terminal_ssh_asks_about_a_new_key_itself(world, hosts):
    hosts()
    (world.home / ".ssh/known_hosts").write_text("")
    terminal = world.terminal("forkmux", "host", "add", "big", "big.test")
    terminal.shows("continue connecting")
    terminal.keys("yes", "Enter")
    terminal.shows("Added big.")


@pytest.mark.extended
def test_a_password_is_asked_once_on_a_terminal_and_never_by_a_list(world, root, hosts):
    big = hosts(password="plum")

    def with_password(*command):
        terminal = world.terminal("forkmux", *command)
        terminal.shows("password:")
        terminal.keys("plum", "Enter")
        assert terminal.exit_code() == 0, terminal.screen()

    with_password("host", "add", "big", "big.test")
    world.forkmux("fork", root.id, "--host", "big", "--name", "far")
    big.link.cut()
    eventually(lambda: not any((world.state / "ssh").iterdir()))
    big.link.mend()

    listing = world.terminal("forkmux", "ls")
    listing.shows("unknown")
    assert listing.exit_code() == 0
    assert "Permission denied" in world.forkmux("read", "far", code=1).err
    with_password("send", "far", "after the password")
    big.request("after the password")


def test_a_jump_host_opens_no_password_window_for_a_command_with_no_terminal(world, hosts):
    big = hosts(password="plum")
    askpass = world.script("askpass", "touch ~/asked; echo wrong")
    world.env |= {"DISPLAY": ":0", "SSH_ASKPASS": str(askpass)}
    world.forkmux("host", "add", "lab", "--", "-J", "big.test", "other@big.test", code=1)
    assert (big.link.connections, (world.home / "asked").exists()) == (1, False)


def test_calls_share_one_connection_that_only_the_user_can_reach(world, far, big):
    big.link.count_afresh()
    for command in (["ls"], ["read", "far"], ["diff", "far"], ["exec", "far", "--", "true"]):
        world.forkmux(*command)
    assert big.link.connections == 0
    assert stat.S_IMODE((world.state / "ssh").stat().st_mode) == 0o700


def test_the_users_config_does_not_forward_their_agent_to_a_fork(world, root, hosts):
    big = hosts()
    with open(world.home / ".ssh/config", "a") as config:
        config.write("ForwardAgent yes\nRemoteCommand tmux\nRequestTTY force\n")
    world.env["SSH_AUTH_SOCK"] = str(world.root / "agent")
    world.run("ssh-agent", "-a", world.env["SSH_AUTH_SOCK"])
    assert "agent" in world.run("ssh", "-To", "RemoteCommand=env", "big.test").out
    big.add()
    world.forkmux("fork", root.id, "--host", "big", "--name", "far")
    assert "SSH_AUTH_SOCK" not in world.forkmux("exec", "far", "--", "env").out


@pytest.mark.parametrize(
    ("shell", "file"),
    [("bash", ".bashrc"), ("zsh", ".zshenv"), ("fish", ".config/fish/conf.d/a.fish")],
)
@pytest.mark.extended
def test_forkmux_is_found_in_any_shell_behind_a_banner(world, root, hosts, shell, file):
    big = hosts(shell=shutil.which(shell))
    (big.home / file).parent.mkdir(parents=True, exist_ok=True)
    (big.home / file).write_text("echo 'Welcome {'; echo motd >&2; printf 'no newline'\n")
    assert "forkmux" not in world.run("ssh", "big.test", "command -v forkmux", code=None).out
    big.add()
    task = "--mode", "bypass", "--wait", "--prompt", "RUN: echo there > new"
    world.forkmux("fork", root.id, "--host", "big", "--name", "far", *task)
    world.forkmux("apply", "far")
    assert (world.project / "new").read_text() == "there\n"


def test_a_shell_like_csh_that_takes_no_command_for_a_login_gives_its_path(app, hosts, tmp_path):
    shell = tmp_path / "csh"
    shell.write_text('#!/bin/sh\ncase "$*" in "-l "*) exit 1;; esac\nexec sh "$@"\n')
    shell.chmod(0o755)
    big = hosts(shell=str(shell)).add()
    assert str(big.bin) in Hosts(app.database).get("big").variables["PATH"]


def test_an_agent_gets_what_only_an_interactive_shell_there_sets(world, root, hosts):
    big = hosts(shell=shutil.which("zsh"))
    (big.home / ".zshrc").write_text("export PRACTICE_KEY=the-hosts-own\n")
    big.add()
    world.forkmux("fork", root.id, "--host", "big", "--prompt", "whose key?")
    assert big.request("whose key?").headers["key"] == "the-hosts-own"


@pytest.fixture
def without_forkmux(hosts):
    if not WHEELS.exists():
        pytest.skip("run `make wheels`")
    big = hosts()
    (big.home / ".profile").write_text((big.home / ".profile").read_text().replace(f":{VENV}", ""))
    (big.home / ".local/bin").mkdir(parents=True)
    return big


@pytest.mark.extended
def test_a_missing_forkmux_is_installed_if_the_user_agrees(world, root, without_forkmux):
    big = without_forkmux
    (big.home / ".local/bin/python3").symlink_to(Path(sys.executable).resolve())
    (big.home / ".bashrc").write_text(
        f"export PATH=$HOME/.local/bin:$PATH PIP_NO_INDEX=1 PIP_FIND_LINKS={WHEELS} PIP_COMPILE=0\n"
    )
    assert "Add --yes" in world.forkmux("host", "add", "big", "big.test", code=3).err
    assert not (big.home / ".local/share/forkmux").exists()
    added = world.forkmux("host", "add", "big", "big.test", "--yes", "--json", timeout=500).json
    assert added["version"] == __version__
    world.forkmux("host", "add", "big")  # it is the same, so there is nothing to ask
    world.forkmux("fork", root.id, "--host", "big", "--wait", "--prompt", "installed")
    assert big.commands(f"{big.home}/.local/share/forkmux/venv/bin/python")

    (big.home / ".local/share/forkmux/venv/forkmux-wheel").write_text("another")
    assert "has another forkmux" in world.forkmux("host", "add", "big", code=3).err


@pytest.mark.extended
def test_a_host_whose_python_will_not_do_is_installed_with_uv(world, root, without_forkmux):
    big = without_forkmux
    own = big.home / ".local/bin"
    for name in ("python3", *(f"python3.{minor}" for minor in range(11, 15))):
        (own / name).symlink_to(shutil.which("false"))
    (own / "python").symlink_to(Path(sys.executable).resolve())
    (big.home / ".bashrc").write_text(
        f"export PATH={own}:$PATH UV_OFFLINE=1 UV_FIND_LINKS={WHEELS}\n"
    )
    adding = "host", "add", "big", "big.test", "--yes"
    if not shutil.which("uv", path="/usr/local/bin:/usr/bin:/bin:/opt/homebrew/bin"):
        assert "nor uv" in world.forkmux(*adding, code=1).err
    (own / "uv").symlink_to(f"{VENV}/uv")
    world.forkmux(*adding, timeout=500)
    world.forkmux("fork", root.id, "--host", "big", "--wait", "--prompt", "installed")
    assert "uv = " in (big.home / ".local/share/forkmux/venv/pyvenv.cfg").read_text()
    assert big.commands(f"{big.home}/.local/share/forkmux/venv/bin/python")


@pytest.mark.parametrize(
    ("body", "theirs"),
    [
        ("echo \"'host' is not a command\" >&2; exit 2", "an older release"),
        ("""echo; echo 'forkmux-host {"protocol": 99, "version": "9.0", "sizes": []}'""", "9.0"),
    ],
)
def test_a_version_that_cannot_work_with_this_one_is_named(world, hosts, body, theirs):
    hosts().script("forkmux", body)
    refused = world.forkmux("host", "add", "big", "big.test", code=1).err
    assert f"The forkmux on big ({theirs}) cannot work with this one ({__version__})." in refused
    assert "forkmux update" in refused


@pytest.mark.extended
def test_doctor_finds_a_forkmux_that_has_moved(world, root, hosts):
    big = hosts()
    first = big.script("forkmux", f'exec {VENV}/forkmux "$@"')
    big.add()
    first.unlink()
    assert "host doctor big" in world.forkmux("fork", root.id, "--host", "big", code=1).err
    world.forkmux("host", "doctor", "big")
    world.forkmux("fork", root.id, "--host", "big")


@pytest.mark.extended
def test_doctor_reports_each_host_by_itself(world, hosts):
    big, old, down = (hosts(name).add() for name in ("big", "old", "down"))
    big.install("claude", "codex")
    (old.bin / "tmux").unlink()
    old.script("tmux", "echo tmux 3.0a")
    down.link.cut()
    found = {one["name"]: one for one in world.forkmux("host", "doctor", "--json", code=1).json}
    assert found["big"]["ok"]
    assert found["big"]["git"] in big.git("--version")
    assert {"name": "claude", "logged_in": True} in found["big"]["agents"]
    assert [agent["name"] for agent in found["big"]["agents"]] == ["claude", "codex"]
    assert found["old"]["problems"] == [
        "The tmux on old is too old. Install tmux 3.2 or later there."
    ]
    assert "down cannot be reached." in found["down"]["problems"][0]


def test_a_host_that_was_written_into_the_config_by_hand_works(world, root, hosts):
    big = hosts()
    world.configure('[hosts.big]\ndestination = "big.test"\n')
    world.forkmux("fork", root.id, "--host", "big", "--prompt", "by hand")
    big.request("by hand")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["local"], "a meaning of its own"),
        (["me@example.com"], "cannot be the name"),
        (["a,b"], "cannot be the name"),
        (["big", "--", "-oProxyCommand=touch ran"], "not a destination"),
        (["big", "one", "two"], "not a destination"),
        (["big", "--send-ignored", "../.env"], "outside the repository"),
    ],
)
def test_a_mistake_is_refused_before_ssh_runs(world, arguments, cause):
    world.script("ssh", "touch $HOME/ran")
    assert cause in world.forkmux("host", "add", *arguments, code=2).err
    assert not (world.home / "ran").exists()


@pytest.mark.extended
def test_the_forks_of_a_removed_host_keep_their_last_work_and_come_back(world, far, big, does):
    does("far", "echo one > new")
    world.forkmux("diff", "far")
    assert "out of reach: far" in world.forkmux("host", "remove", "big", code=3).out
    world.forkmux("host", "remove", "big", "--yes")
    assert world.conversation("far")["status"] == "unknown"
    assert "There is no host 'big'" in world.forkmux("stop", "far", code=1).err
    assert "as it was at" in world.forkmux("apply", "far").err
    assert (world.project / "new").read_text() == "one\n"
    big.add()
    eventually(lambda: world.conversation("far")["status"] == "idle")


def test_with_no_host_nothing_of_it_is_shown_or_loaded(world, root):
    world.script("ssh", "touch $HOME/ran")
    said = ""
    for command in (["fork", root.id, "--name", "a"], ["ls"], ["inbox"], ["status"], ["diff", "a"]):
        done = world.forkmux(*command, env={"PYTHONPROFILEIMPORTTIME": "1"})
        assert "forkmux.core.app" in done.err
        assert "forkmux.core.hosts" not in done.err
        assert "forkmux.system.ssh" not in done.err
        said += done.out
    assert "host" not in said.lower()
    assert not (world.home / "ran").exists()
    assert not (world.state / "ssh").exists()


def test_an_agent_cannot_add_a_host_or_allow_it_more(world, big):
    agent = world.start("practice", "--mode", "bypass")
    agent.ask("RUN: forkmux host add big --send-ignored .env")
    assert "Only the user can add a host" in world.forkmux("read", agent.id).out
    assert ".env" not in config_of(world)
