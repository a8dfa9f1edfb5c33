"""Text on its way through a real tmux."""

import pytest
from hypothesis import HealthCheck, example, given, settings, strategies as st

from forkmux.model.text import printable
from forkmux.system import tmux
from rig import eventually

PIECES = [*"#;\\'\"$~{}[]()%:. \n\ta漢🙂-", "#(touch ran)", "#{pid}", "\x1b[201~", "\r", "\x03"]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=10).map("".join)
one_server = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)


@pytest.fixture
def server(world, app):
    world.open()
    yield app.tmux
    assert not list(world.root.rglob("ran"))


@one_server
@given(text=texts)
@example(text="a\\;")
@example(text=";")
def test_an_argument_arrives_whole(server, text):
    server.call("set-buffer", "-b", "probe", "--", text)
    assert server.call("show-buffer", "-b", "probe") == text


@one_server
@given(text=texts)
def test_a_label_is_the_name_that_tmux_keeps(server, text):
    name = tmux.label(text)
    made = server.create(["new-session", "-d", "-s", name, "-n", name], ["sleep", "60"])
    listed = server.rows(["list-windows", "-t", made.session], ["session_name", "window_name"])
    assert listed == [[name, name]]
    server.call("kill-session", "-t", made.session)


@one_server
@given(text=texts)
def test_a_paste_is_one_bracketed_piece(world, server, text):
    received = world.home / "received"
    if not received.exists():
        world.open("sh", "-c", f"stty raw -echo; printf '\\033[?2004hup'; cat >{received}").shows(
            "up"
        )
        eventually(received.exists)
    start = received.stat().st_size
    server.pane("%1").paste(text)
    eventually(lambda: received.read_bytes()[start:].endswith(b"\x1b[201~"))
    expected = printable(text).replace("\n", "\r")
    assert received.read_bytes()[start:].decode() == f"\x1b[200~{expected}\x1b[201~"


def test_a_paste_into_a_dead_pane_does_not_crash_the_server(world, server):
    world.tmux("set", "-g", "remain-on-exit", "on")
    dead = world.open("true")
    eventually(lambda: dead.get("pane_dead") == "1")
    server.pane(dead.id).paste("text")
    assert dead.exists()
    assert world.tmux("list-buffers") == ""


def test_a_message_in_the_status_bar_is_text(world, server):
    terminal = world.attach()
    server.tell("100%Y #(touch ran) #{pid};")
    terminal.shows("100%Y #(touch ran) #{pid};")


def test_a_pane_that_is_gone_is_none(server):
    assert server.pane("%999") is None
    assert tmux.Server(server.socket + "-absent").panes() == []
