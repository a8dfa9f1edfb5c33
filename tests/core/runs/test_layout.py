import pytest


def geometry(world, pane):
    rows = world.tmux("list-panes", "-t", pane.id, "-F", "#D #{pane_width} #{pane_height}")
    return {row.split()[0]: tuple(map(int, row.split()[1:])) for row in rows.splitlines()}


def spawn(world, parent, *flags):
    return world.fork("child", parent, "--cmd", "sleep 600", *flags)


@pytest.mark.parametrize(("size", "half"), [((201, 51), (100, 51)), ((81, 81), (81, 40))])
def test_one_child_gives_halves_and_three_give_quadrants(world, size, half):
    root = world.start(size=size)
    world.tmux("resize-window", "-t", root.id, "-x", size[0], "-y", size[1])
    spawn(world, root)
    assert set(geometry(world, root).values()) == {half}
    spawn(world, root)
    spawn(world, root)
    assert list(geometry(world, root).values()) == [(size[0] // 2, size[1] // 2)] * 4
    assert root.get("pane_active") == "1"


@pytest.mark.parametrize(("flag", "same"), [("-H", "pane_top"), ("-V", "pane_left")])
def test_the_direction_can_be_chosen(world, root, flag, same):
    child = spawn(world, root, flag)
    assert [child.get(name) for name in (same, "window_id")] == [root.get(same), "@0"]
    assert root.get("window_zoomed_flag") == "0"


def test_the_users_panes_focus_and_zoom_stay(world, root):
    shell = world.pane(world.tmux("splitw", "-hPF#D", "-l", "70%", "-t", root.id).strip())
    before = geometry(world, root)[shell.id]
    world.tmux("resize-pane", "-Z", "-t", shell.id)
    spawn(world, root)
    assert (shell.get("window_zoomed_flag"), shell.get("pane_active")) == ("1", "1")
    world.tmux("resize-pane", "-Z", "-t", shell.id)
    assert geometry(world, root)[shell.id] == before


def test_it_opens_beside_its_caller_when_the_user_has_switched_windows(world, root):
    elsewhere = world.open()
    world.attach()
    world.tmux("select-window", "-t", elsewhere.id)
    root.ask("RUN: child --name kid")
    assert world.chat("kid").get("window_id") == root.get("window_id")
    assert world.focus() == elsewhere.id


def test_with_no_room_it_opens_a_window_and_says_so(world):
    root = world.start(size=(40, 12))
    result = world.forkmux("child", "--from", root.id, "--json", "--cmd", "sleep 600")
    assert "no room" in result.err
    assert world.chat(result.json).get("window_id") != root.get("window_id")
    assert root.get("window_active") == "1"


def test_sessions_are_told_apart_exactly(world, root):
    for name in ("quest-two", "api_2"):
        world.open(session=name)
    made = [
        spawn(world, root, "--place", "session", "--name", n) for n in ("quest", "api", "api.2")
    ]
    assert [pane.get("session_name") for pane in made] == ["quest", "api", "api_2-2"]
    for name in ("quest", "api.2"):
        world.forkmux("rm", name, "--yes")
    left = {"main", "quest-two", "api_2", "api"}
    made[0].closes()
    made[2].closes()
    assert set(world.tmux("ls", "-F", "#S").split()) == left


def test_a_failed_split_records_nothing(world, root):
    world.wrap_tmux('case "$*" in *split-window*) exit 0;; esac; exec $real "$@"')
    assert "made no pane" in world.forkmux("child", "--from", root.id, code=1).err
    assert world.panes() == [root.id]
    assert len(world.conversations()) == 1
    assert len(list((world.home / ".practice/conversations").iterdir())) == 1
    assert not list(world.state.glob("launch/*"))


def test_an_odd_tmux_conf_login_shell_locale_and_socket_change_nothing(world):
    (world.home / ".tmux.conf").write_text(
        "set -g base-index 5; set -g pane-base-index 7; set -g default-shell /bin/false\n"
        "set -g default-command false; set -g remain-on-exit on; set -g synchronize-panes on\n"
        "set -g automatic-rename-format '#(false)'; set -s command-alias[99] 'splitw=kill-server'\n"
    )
    world.socket = str(world.root / "odd socket")
    world.env |= {"LANG": "C", "TMUX": f"{world.socket},0,0"}
    (folder := world.home / "漢字 #(touch ran).d;").mkdir()
    root = world.start(cwd=folder)
    root.ask("remember")
    child = world.fork("child", root, "--name", "名前", "漢字 🙂")
    assert world.request("漢字 🙂").texts("user") == ["remember", "漢字 🙂"]
    assert child.now()["cwd"] == str(folder)
    world.forkmux("send", "名前", "only you")
    assert "only you" not in root.screen()
    assert not list(world.root.rglob("ran"))


def test_a_session_survives_destroy_unattached(world, root):
    world.attach()
    world.tmux("set", "-g", "destroy-unattached", "on")
    assert spawn(world, root, "--place", "session").exists()
