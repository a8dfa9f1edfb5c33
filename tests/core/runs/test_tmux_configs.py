"""tmux as people configure it."""

import pytest

from rig import eventually

PRACTICE = ("python", "-m", "forkmux.agents.practice.program")


def configure(world, text):
    (world.home / ".tmux.conf").write_text(text)


CONFIGS = {
    "looks": """
        set -g prefix C-a; set -g base-index 1; set -g renumber-windows on; set -g buffer-limit 1
        set -g pane-border-status top; set -g status 3; set -g status-position top
        set -g set-titles on; set -gq allow-set-title off; set -g automatic-rename off
        set -g detach-on-destroy off; set -s exit-empty off; set -g remain-on-exit on
        set -g default-command 'exec false'; set -g aggressive-resize on; set -g history-limit 0
    """,
    "hooks that print and fail": "\n".join(
        f"set-hook -g after-{name} 'display -p hello; run \"exit 3\"'"
        for name in ("split-window", "list-panes", "list-sessions", "select-pane", "paste-buffer")
    ),
    "hooks that rearrange": """
        set-hook -g after-split-window 'select-layout even-vertical'
        set-hook -g after-new-window 'split-window -h sleep 600'
        set-hook -g session-created 'split-window -bh sleep 600'
    """,
    "aliases": """
        set -s command-alias[90] 'split-window=split-window -f'
        set -s command-alias[91] 'new-window=new-window -S -n shell'
        set -s command-alias[92] 'kill-pane=confirm-before kill-pane'
        set -s command-alias[93] 'paste-buffer=choose-buffer'
        set -s command-alias[94] 'list-panes=list-panes -s'
        set -s command-alias[95] 'new-session=new-session -A -t main'
    """,
}


@pytest.mark.parametrize("name", CONFIGS)
def test_forks_open_take_messages_and_close(world, root, name):
    world.tmux("source-file", "-", stdin=CONFIGS[name] + "\n")
    for place in ("pane", "window", "session"):
        made = world.fork("child", root, "--place", place, "--name", place)
        world.forkmux("send", place, f"to the {place}")
        assert world.request(f"to the {place}").texts("user")[0] == "remember the plum"
        assert (made.get("window_id") == root.get("window_id")) == (place == "pane")
        assert (made.get("session_id") == root.get("session_id")) == (place != "session")
        world.forkmux("jump", place)
        world.forkmux("stop", place)
        made.closes()
    assert root.now()["status"] == "idle"


def test_a_new_session_leaves_the_one_that_it_was_asked_from_alone(world, root):
    world.attach(size=(120, 40))
    world.tmux("set", "-g", "destroy-unattached", "on")
    world.tmux("resize-window", "-t", root.id, "-x", "100", "-y", "30")
    made = world.fork("child", root, "--place", "session", "--cmd", "sleep 600", inside=root)
    assert (root.get("window_width"), root.get("window-size")) == ("100", "manual")
    assert world.tmux("show", "-t", "=main:", "destroy-unattached") == ""
    assert made.exists()


def test_a_server_that_we_start_waits_for_its_first_client_despite_exit_unattached(world):
    configure(world, "set -s exit-unattached on\n")
    world.forkmux("child", "--no-fork", "--agent", "practice", "--free", "--name", "kid")
    session = world.chat("kid").get("session_name")
    world.attach(session)
    eventually(lambda: world.tmux("show", "-sv", "exit-unattached") == "on\n")
    assert "7302" not in world.tmux("show-hooks", "-g")


@pytest.mark.parametrize("conf", ["new -d -s kid", "new -A -s other", "no-such-command"])
def test_a_config_that_starts_sessions_or_has_mistakes(world, conf):
    configure(world, f"{conf}\n")
    flags = ("--no-fork", "--agent", "practice", "--free", "--place", "session", "--name", "kid")
    world.forkmux("child", *flags)
    world.forkmux("send", "kid", "hello")
    assert world.request("hello")
    assert world.chat("kid").get("window_width") == "161"


@pytest.mark.parametrize(
    ("socket", "hiding"),
    [(("-L", "other"), ()), (("-S", "./sock"), ()), (("-L", "other"), ("-u", "TMUX"))],
)
def test_an_agent_on_a_server_inside_another_forks_there(world, socket, hiding):
    inner = ("tmux", *socket)
    agent = ("sh", "-c", 'mkdir sub; cd sub; "$@"; exit', "sh", "env", *hiding, *PRACTICE)
    outer = world.open("env", "-u", "TMUX", *inner, "new-session", *agent)
    eventually(lambda: [row["status"] for row in world.conversations()] == ["idle"], outer.screen)
    outer.type("RUN: child the task\r")
    assert world.request_for("the task").texts("user")[0] == "RUN: child the task"
    assert world.run(*inner, "list-panes", "-F#D").out.split() == ["%0", "%1"]
    assert world.panes() == [outer.id]
    assert [row["pane"] for row in world.conversations()] == ["%0", "%1"]


def test_a_fork_may_set_its_title_where_other_panes_may_not(world, root):
    if "allow-set-title" not in world.tmux("show", "-gw"):
        pytest.skip("the option came with tmux 3.5")
    world.tmux("set", "-g", "allow-set-title", "off")
    child = world.fork("child", root, "--cmd", r"read key; printf '\033]2;mine\007'; sleep 600")
    child.keys("Enter")
    eventually(lambda: child.get("pane_title") == "mine")
    assert root.get("allow-set-title") == "0"


def test_the_parents_session_outlives_a_jump_despite_destroy_unattached(world, root):
    world.attach()
    world.tmux("set", "-g", "destroy-unattached", "on")
    made = world.fork("child", root, "--place", "session", "--free")
    world.forkmux("jump", made.name, inside=root)
    assert world.focus() == made.id
    assert root.ask("still there?")
