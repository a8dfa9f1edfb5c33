"""A pane, session or server can go between our listing it and our using it."""

import pytest

from forkmux.model.errors import NotFound
from forkmux.workflows.browse import actions


def just_before(world, command, *closing):
    """Close something as tmux is first asked for `command`. The file returned shows that it was."""
    done = world.root / "closed"
    close = f"touch {done}; $real -S {world.socket} {' '.join(closing)}"
    if closing[0] == "kill-server":
        close += f"; until $real -S {world.socket} ls 2>&1 | grep -q 'no server'; do :; done"
    once = f"[ -e {done} ] || {{ {close}; }}"
    world.wrap_tmux(f'case "$*" in *{command}*) {once};; esac\nexec $real "$@"')
    return done


@pytest.mark.parametrize("closing", ["kill-server", "kill-session -t =main"])
def test_a_revival_gets_a_session_when_the_one_it_chose_closes(world, root, closing):
    world.open(session="other")
    world.fork("child", root, "--free", "--cmd", "sleep 600")
    world.forkmux("stop", "proj")
    closed = just_before(world, "new-window", closing)
    world.forkmux("send", "proj", "again")
    assert closed.exists()
    assert world.request("again").texts("user")[0] == "remember the plum"


def test_a_child_splits_another_pane_when_the_sibling_it_chose_closes(world):
    root = world.start(size=(201, 51))
    sibling = world.fork("child", root, "--cmd", "sleep 600")
    world.tmux("resize-pane", "-t", root.id, "-x", 60)
    closed = just_before(world, "split-window", "kill-pane -t", sibling.id)
    child = world.fork("child", root, "--cmd", "sleep 600")
    assert closed.exists()
    assert world.panes() == [root.id, child.id]
    assert child.get("window_id") == root.get("window_id")


@pytest.mark.parametrize("agent", ["codex", "gemini", "opencode"])
def test_a_listing_outlasts_a_pane_that_closes_as_it_is_read(world, root, agent):
    other = world.start(agent)
    closed = just_before(world, "capture-pane", "kill-pane -t", other.id)
    assert root.id in [row["pane"] for row in world.conversations()]
    assert closed.exists()


def test_no_snapshot_is_saved_of_a_pane_that_closes_as_it_is_read(world, root, app):
    pane = app.tmux.pane(world.open().id)
    just_before(world, "capture-pane", "kill-pane -t", pane.id)
    with pytest.raises(NotFound, match="has closed"):
        actions.save_pane(pane, "shell")
    assert not list(world.state.glob("snapshots/*"))
