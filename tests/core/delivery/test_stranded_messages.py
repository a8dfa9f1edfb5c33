"""A message stays in sight, and on its way, whatever becomes of its delivery worker."""

import json
import time

import psutil

from forkmux.core.conversations.refs import resolve
from forkmux.core.delivery import deliver, recovery
from forkmux.system import log
from rig import eventually


def workers(world):
    return [p for p in world.processes() if "forkmux.runtime.courier" in p.info["cmdline"]]


def doctors_view(world):
    findings = world.forkmux("doctor", "--json", code=None).json["checks"]
    return [(f["level"], f["text"]) for f in findings if "message to" in f["text"]]


def test_a_message_that_was_handed_over_and_never_confirmed_is_shown(world, root, app):
    world.fork("branch", root, "--name", "quest")
    world.forkmux("stop", "quest")
    deliver.queue(app, resolve(app, "quest").conversation.id, "lost words", sent=time.time() - 10)

    assert "has not yet appeared in quest" in world.forkmux("ls").err
    (row,) = world.forkmux("send", "quest", "--pending", "--json").json
    assert (row["state"], row["text"]) == ("sent", "lost words")
    assert doctors_view(world) == [("warning", "1 message to quest: sent")]


def test_any_command_replaces_a_worker_that_was_killed(world, root, app):
    world.forkmux("rename", root.id, "main")
    root.say("think HOLD")
    world.forkmux("send", "main", "secret words")
    (message,) = app.messages.undelivered()
    eventually(lambda: deliver.is_on_its_way(app, message))
    assert doctors_view(world) == [("ok", "1 message to main: queued")]
    world.forkmux("ls")
    (worker,) = workers(world)
    worker.kill()
    psutil.wait_procs([worker])
    world.model.release()
    assert doctors_view(world) == [("warning", "1 message to main: queued")]

    world.forkmux("ls")

    assert world.request("secret words").texts("user").count("secret words") == 1
    eventually(lambda: not workers(world))
    entries = [json.loads(line) for line in log.path().read_text().splitlines()]
    states = [entry["state"] for entry in entries if entry.get("id") == message.id]
    assert (states[:2], states[-1]) == (["queued", "sent"], "arrived")
    assert "secret" not in log.path().read_text()


def test_no_worker_is_started_for_an_agent_that_is_closed_or_being_opened(
    world, root, app, monkeypatch
):
    started = []
    monkeypatch.setattr(deliver.programs, "detach", started.append)
    for name in ("closed", "open"):
        world.fork("branch", root, "--name", name)
    world.forkmux("stop", "closed")
    ids = [resolve(app, name).conversation.id for name in ("closed", "open")]
    for conversation in ids:
        deliver.queue(app, conversation, "later")

    with recovery.journal.begin(app, "fork", "a fork"):
        recovery.recover(app)
    assert started == []
    recovery.recover(app)
    assert [argv[-1] for argv in started] == ids[1:]
