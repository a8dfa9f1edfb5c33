"""`send --retry` sends nothing twice."""

import time
from concurrent.futures import ThreadPoolExecutor

from forkmux.core.conversations.refs import resolve
from forkmux.core.delivery import deliver
from forkmux.model.conversation import Delivery
from forkmux.system import programs
from rig import eventually


def given_up_on(app, view, text):
    """A message as it is left when it was handed over, and did not appear in time."""
    message = deliver.queue(app, view.conversation.id, text, sent=time.time())
    app.messages.update(message.id, state=Delivery.FAILED, problem="It has not appeared.")
    return message


def test_a_message_that_appeared_late_is_not_sent_again(world, root, app):
    world.forkmux("rename", root.id, "main")
    view = resolve(app, "main")
    given_up_on(app, view, "slow one")
    given_up_on(app, view, "lost one")
    given_up_on(app, view, "lost and long " * 8000)
    root.ask("slow one")

    world.forkmux("send", "main", "--retry")

    world.forkmux("wait", "main")
    said = [text[:13] for text in world.model.requests[-1].texts("user")]
    assert said == ["remember the ", "slow one", "lost one", "lost and long"]
    assert world.forkmux("send", "main", "--pending", "--json").json == []


def test_a_message_that_the_courier_hands_over_meanwhile_stays_handed_over(world, root, app):
    world.forkmux("rename", root.id, "main")
    view = resolve(app, "main")
    message = deliver.queue(app, view.conversation.id, "only once")
    lock = str(world.state / "locks" / f"send-{view.conversation.id}")

    def waits_for_the_lock():
        retrying = (p for p in world.processes() if "--retry" in p.info["cmdline"])
        return any(file.path == lock for p in retrying for file in p.open_files())

    with ThreadPoolExecutor() as pool, app.lock(f"send-{view.conversation.id}"):
        app.messages.update(message.id, problem="untouched")
        retry = pool.submit(world.forkmux, "send", "main", "--retry")
        eventually(waits_for_the_lock)
        assert app.messages.get(message.id).problem == "untouched"
        app.messages.update(message.id, state=Delivery.SENT, sent=time.time())
        root.ask("only once")
    retry.result()
    world.forkmux("wait", "main")
    assert world.model.requests[-1].texts("user") == ["remember the plum", "only once"]


def test_a_message_that_waits_in_codexs_own_queue_is_not_sent_again(world, app):
    parent = world.start("codex")
    parent.ask("remember the plum")
    row = world.fork("branch", parent, "--name", "side").row
    world.forkmux("stop", "side")
    given_up_on(app, resolve(app, "side"), "only once")
    world.run("codex", "queue", f"--thread={row['agent_id']}", "--message=only once")

    world.forkmux("send", "side", "--retry")

    world.forkmux("wait", "side")
    assert world.chat("side").ask("done").texts("user")[1:] == ["only once", "done"]


def test_a_retry_that_fails_again_exits_1(world, root):
    world.fork("branch", root, "--name", "quest")
    world.forkmux("stop", "quest")
    practice = programs.own("forkmux.agents.practice.program")
    world.terminal(*practice, "--resume", world.conversation("quest")["agent_id"])
    eventually(lambda: world.conversation("quest")["status"] == "idle")
    world.forkmux("send", "quest", "precious words", code=1)

    assert "outside tmux" in world.forkmux("send", "quest", "--retry", code=1).err
    assert "precious words" in world.forkmux("send", "quest", "--pending").out
