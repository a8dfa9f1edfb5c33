"""A conversation comes back in the mode that it was left in, though no turn was taken in it."""

import pytest

from forkmux.model.settings import Permission
from forkmux.workflows.resolve import resolve
from rig import eventually

INTO_PLAN = {
    "claude": ["BTab", "BTab"],
    "codex": ["BTab"],
    "gemini": ["BTab", "BTab"],
    "opencode": ["Tab"],
    "kimi": ["BTab"],
}


def level(app, name):
    settings = resolve(app, name).settings()
    return None if settings.assumed else settings.permission


def press_until_noted(world, app, chat, name, keys, expected):
    """Nothing of forkmux's is run here that would write the mode down."""
    for key in keys:
        before = chat.screen()
        chat.keys(key)
        eventually(lambda before=before: chat.screen() != before)
    eventually(lambda: level(app, name) is expected, chat.screen)
    if resolve(app, name).agent.family.forgets_mode:
        eventually(lambda: app.conversations.named(name).settings.permission is expected)


@pytest.mark.parametrize(
    "agent", [*list(INTO_PLAN)[:-1], pytest.param("kimi", marks=pytest.mark.kimi)]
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
