"""An option that held a secret is not stored, so nothing may start with what is left of it."""

import json

SECRET = "sk-proj-4f9Kq2LmZx8Wv7Tn3Rb6Yc1Hd5Js0PaE"


def test_no_way_of_opening_starts_an_agent_with_a_masked_option(world, app):
    key = f'mcp_servers.off={{command="true",enabled=false,env={{API_KEY="{SECRET}"}}}}'
    parent = world.start("codex", "--config", key)
    parent.ask("remember the plum")
    world.fork("branch", parent, "--name", "side")
    world.open()
    world.forkmux("stop", "side")
    world.forkmux("stop", "proj")
    parent.closes()

    def refuses_all():
        race = "race", "proj", "--to", "codex,codex", "--prompt", "task"
        for command in (("child", "--from", "proj"), ("fork", "side"), race, ("jump", "side")):
            assert "held a secret" in world.forkmux(*command, code=3).err
        assert [row["name"] for row in world.conversations()] == ["proj", "side"]

    refuses_all()
    for key, text in app.database.execute("SELECT id, settings FROM conversations").fetchall():
        old = {k: json.loads(text)[k] for k in ("model", "permission", "mode", "options")}
        update = "UPDATE conversations SET settings = ? WHERE id = ?"
        app.database.execute(update, [json.dumps(old), key])  # as the first release stored it
    refuses_all()

    # Another agent is given none of those options.
    world.fork("branch", "proj", "--to", "practice")


def test_an_option_that_only_says_masked_is_no_obstacle(world):
    words = "Write [masked] in place of any name."
    parent = world.start("claude", "--append-system-prompt", words)
    parent.ask("remember the plum")
    world.fork("branch", parent, "--name", "side")
    world.forkmux("stop", "side")
    world.forkmux("jump", "side")
    assert f"--append-system-prompt={words}" in world.chat("side").program.cmdline()
