"""A conversation comes back in the mode that it was left in, though no turn was taken in it."""

import pytest

from forkmux.core.conversations.refs import resolve
from forkmux.core.conversations.settings import settings_of
from forkmux.model.conversation import Permission
from forkmux.system.waiting import until
from rig import eventually

INTO_PLAN = {
    "claude": ["BTab", "BTab"],
    "codex": ["BTab"],
    "gemini": ["BTab", "BTab"],
    "opencode": ["Tab"],
    "kimi": ["BTab"],
}


def level(app, name):
    settings = settings_of(app, resolve(app, name))
    return None if settings.assumed else settings.permission


def change_mode(app, chat, name, key):
    """Gemini CLI can miss a key on a busy machine, so it is pressed until it has an effect."""

    def mode():
        shown = level(app, name)
        return None if shown is None else shown.word

    before = eventually(mode, chat.screen)  # a redraw hides it

    def press():
        chat.keys(key)
        return until(lambda: mode() not in (None, before), 20)

    eventually(press, chat.screen)


def press_until_noted(world, app, chat, name, keys, expected):
    """Nothing of forkmux's is run here that would write the mode down."""
    for key in keys:
        change_mode(app, chat, name, key)
    eventually(lambda: level(app, name) is expected, chat.screen)
    if resolve(app, name).agent.spec.forgets_mode:
        eventually(lambda: app.conversations.named(name).settings.permission is expected)


@pytest.mark.parametrize(
    "agent", [*list(INTO_PLAN)[:-1], pytest.param("kimi", marks=pytest.mark.extended)]
)
def test_plan_mode_outlasts_the_pane(world, app, agent):
    world.install(agent)
    root = world.start("practice", "--mode", "edit" if agent in ("codex", "opencode") else "ask")
    flags = "--name", "side", "--to", agent, "--context", "none", "--prompt", "hello there"
    side = world.fork("branch", root, *flags)
    world.forkmux("wait", "side")
    world.forkmux("child", "--from", "side", "--cmd", "true")  # its mode is seen after that turn

    press_until_noted(world, app, side, "side", INTO_PLAN[agent], Permission.READ_ONLY)
    world.tmux("kill-pane", "-t", side.id)
    eventually(lambda: app.runs.latest(side.row["id"]).ended)
    eventually(lambda: not world.commands("mode_watch"))
    assert level(app, "side") is Permission.READ_ONLY  # which a fork of it would get
    world.forkmux("jump", "side")

    eventually(lambda: level(app, "side") is Permission.READ_ONLY, world.describe)


@pytest.mark.extended
def test_a_gemini_that_the_user_started_keeps_its_mode_through_turns_and_a_power_cut(world, app):
    root = world.start("gemini")
    root.ask("hello there")
    world.fork("branch", root, "--to", "practice")

    press_until_noted(world, app, root, "proj", ["C-y"], Permission.BYPASS)
    began = root.ask("a turn in that mode").received
    eventually(lambda: app.conversations.named("proj").settings_seen > began)
    world.cut_the_power()
    world.forkmux("jump", "proj")

    world.chat("proj").shows("YOLO")


def is_piped(world, pane):
    return world.tmux("display-message", "-p", "-t", pane.id, "#{pane_pipe}").strip() == "1"


@pytest.mark.extended
def test_a_gemini_that_the_user_resumed_is_watched_again(world, app):
    root = world.start("gemini")
    root.ask("hello there")
    session = root.now()["agent_id"]
    world.fork("branch", root, "--to", "practice")
    world.forkmux("stop", "proj")
    again = world.start("gemini", "--yolo", "--resume", session)
    eventually(lambda: app.conversations.named("proj").settings.permission is Permission.BYPASS)

    press_until_noted(world, app, again, "proj", ["C-y"], Permission.ASK)


@pytest.mark.extended
def test_the_watcher_writes_only_changes_and_leaves_the_users_pane_free(world, app):
    root = world.start("gemini")
    root.ask("hello there")
    world.fork("branch", root, "--to", "practice")
    eventually(lambda: is_piped(world, root))
    app.database.executescript(
        "CREATE TABLE writes (settings); CREATE TRIGGER counting AFTER UPDATE OF settings "
        "ON conversations BEGIN INSERT INTO writes VALUES (new.settings); END"
    )
    for keys, level in (["C-y"], Permission.BYPASS), (["C-y"], Permission.ASK):
        press_until_noted(world, app, root, "proj", keys, level)
        for word in ("one", "two", "three", "four"):
            root.paste(f"{word}{level.word} ")
            root.shows(f"{word}{level.word}")
    assert app.database.execute("SELECT count(*) FROM writes").fetchone()[0] == 2

    for ending in ("setup", "--uninstall"), ("rm", "proj"):
        world.fork("branch", root, "--to", "practice")
        eventually(lambda: world.commands("mode_watch"))
        world.forkmux(*ending, "--yes")
        eventually(lambda: not world.commands("mode_watch"))
        assert not is_piped(world, root)

    world.fork("branch", root, "--to", "practice")
    log = world.home / "pane.log"
    world.tmux("pipe-pane", "-t", root.id, f"cat >> {log}")
    eventually(lambda: not world.commands("mode_watch"))
    world.fork("branch", root, "--to", "practice")
    world.forkmux("setup", "--uninstall", "--yes")
    root.paste("logged")
    eventually(lambda: log.exists() and b"logged" in log.read_bytes())
