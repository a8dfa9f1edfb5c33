"""What the inbox lists, in which order, and the keys and the status line that go with it."""

import json
import re
import sqlite3
import time
from contextlib import closing

import forkmux
from rig import eventually
from rig.inbox import awaited, listed, noted


def quest(world, parent, name, prompt):
    return world.fork("child", parent, "--place", "window", "--name", name, "--prompt", prompt)


def test_the_most_urgent_comes_first_and_then_the_one_that_has_waited_longest(world, app):
    assert world.forkmux("inbox").out == "Nothing needs you.\n"
    root = world.start("practice", "--mode", "ask")
    root.ask("remember the plum")
    quest(world, root, "later", "[/bold] \x1b[31m#(x) first\nsecond")
    awaited(world, "later", "done")
    quest(world, root, "crashes", "think HOLD").becomes("busy").program.kill()
    quest(world, root, "works", "think HOLD").becomes("busy")
    quest(world, root, "asks", "RUN: touch 漢字").becomes("waiting")
    awaited(world, "crashes", "failed")

    rows = world.forkmux("inbox", "--json").json
    assert [(row["name"], row["attention"]["reason"]) for row in rows] == [
        ("asks", "waiting"),
        ("crashes", "failed"),
        ("proj", "done"),
        ("later", "done"),
    ]
    assert forkmux.as_json(forkmux.inbox()) == rows
    assert forkmux.inbox()[0].attention.reason == forkmux.Reason.WAITING
    assert [row for row in world.conversations() if row["attention"]] == sorted(
        rows, key=lambda row: ["proj", "later", "crashes", "asks"].index(row["name"])
    )
    assert {row["host"] for row in rows} == {None}
    assert world.forkmux("read", "later", "--json").json["attention"] == rows[3]["attention"]
    table = world.forkmux("inbox").out
    assert re.search(r"● asks +practice +waiting +\d+[sm] +%\d+ +\$ touch 漢字\n", table)
    assert re.search(r"○ crashes +practice +failed +\d+[sm] +Killed by signal 9\n", table)
    assert table.endswith("ECHO: [/bold] ␛[31m#(x) first\n")
    assert re.search(r"later +practice +idle, done", world.forkmux("ls").out)
    assert world.forkmux("status").out == "1 waiting (asks), 1 busy, 2 idle, 4 in inbox\n"
    assert world.forkmux("status", "--json").json["inbox"] == 4

    assert [one.name for one in forkmux.inbox(seen="crashes")] == ["asks", "proj", "later"]
    assert "no conversation" in world.forkmux("inbox", "--seen", "nobody", code=1).err
    assert world.forkmux("rm", "later", "--yes", "--json").json[0]["attention"] is None
    assert list(listed(world)) == ["asks", "proj"]


def test_each_new_turn_and_each_new_dialog_has_its_own_time(world):
    chat = world.start("practice", "--mode", "ask")
    times = []
    for prompt in ("RUN: true", "RUN: true", "RUN: false"):
        chat.say(prompt)
        times.append(awaited(world, "proj", "waiting")["since"])
        chat.answer("Enter")
        times.append(awaited(world, "proj", "done")["since"])
    assert times == sorted(set(times))


def test_turns_and_crashes_from_before_the_inbox_do_not_flood_it(world):
    assert listed(world) == {}
    root = world.start()
    root.ask("remember the plum")
    quest(world, root, "crashed", "think HOLD").becomes("busy").program.kill()
    for name in ("closed", "open"):
        quest(world, root, name, "hello")
        world.forkmux("wait", name)
    world.forkmux("stop", "closed")
    assert len(listed(world)) == 4
    # As the migration leaves it.
    with closing(sqlite3.connect(world.state / "forkmux.db")) as database, database:
        database.execute("DELETE FROM inbox")
        database.execute("UPDATE inbox_start SET started = ?", [time.time()])
    assert listed(world) == {}
    assert world.conversation("proj")["task"] == "remember the plum"
    world.forkmux("send", "open", "again")
    awaited(world, "open", "done")


def test_a_first_install_starts_with_an_empty_inbox(world):
    chat = world.start()
    chat.say("remember the plum")
    chat.shows("ECHO")
    assert not (world.state / "forkmux.db").exists()
    assert listed(world) == {}
    chat.say("and the pear")
    awaited(world, "proj", "done")


def test_a_root_that_is_resumed_by_hand_brings_no_old_turn(world):
    world.open()
    chat = world.start()
    agent_id = chat.now()["agent_id"]
    chat.say("remember the plum")
    chat.shows("ECHO")
    chat.enter("/quit")
    chat.closes()
    path = world.home / f".practice/conversations/{agent_id}.jsonl"
    earlier = [json.loads(line) for line in path.read_text().splitlines()]
    path.write_text("".join(json.dumps(r | {"time": r["time"] - 60}) + "\n" for r in earlier))
    with closing(sqlite3.connect(world.state / "forkmux.db")) as database, database:
        database.execute("UPDATE inbox_start SET started = started - 3600")
    world.start("practice", "--resume", agent_id)
    assert listed(world) == {}


def test_quitting_or_stopping_is_no_failure_and_a_nod_to_a_sync_is_no_news(world):
    assert listed(world) == {}
    shell = world.open()
    shell.type("python -m forkmux.agents.practice.program\n")
    root = world.chat(eventually(lambda: world.conversation(shell.id))).ready()
    root.ask("remember the plum")
    world.forkmux("fork", "proj", "--name", "side", "--wait", "--prompt", "hello")
    world.forkmux("inbox", "--seen", "side")
    (world.project / "new").write_text("news\n")
    world.forkmux("sync", "side")
    world.forkmux("wait", "side")
    assert world.request("new work was merged")
    assert listed(world) == {"proj": "done"}

    left = quest(world, root, "left", "hello").becomes("idle")
    left.enter("/quit")
    left.closes()
    world.forkmux("stop", "proj")
    assert listed(world) == {"proj": "done"}


def test_a_command_that_fails_is_listed_with_its_last_line(world, root):
    command = "read line; echo it broke; exit 7"
    child = world.fork("child", root, "--name", "job", "--cmd", command)
    assert (child.row["task"], child.row["attention"]) == (command, None)
    child.keys("Enter")
    assert awaited(world, "job", "failed")["detail"] == "Exited with code 7: it broke"


def test_the_next_key_empties_the_inbox_and_the_next_command_goes_only_to_dialogs(world, desk):
    root = world.start()
    root.ask("remember the plum")
    for name in ("closed", "second"):
        quest(world, root, name, "hello")
        world.forkmux("wait", name)
    world.forkmux("stop", "closed")
    job = world.fork("child", root, "--place", "window", "--name", "job", "--cmd", "cat; exit 7")
    job.keys("C-d")
    job.shows("Press a key")
    job.keys("q")
    job.closes()
    assert world.focus() == desk.shell.id
    assert list(listed(world)) == ["job", "proj", "closed", "second"]
    assert world.forkmux("next", "--json", inside=desk.shell).json is None

    for name in ("proj", "second"):
        desk.terminal.prefix("N")
        eventually(lambda name=name: world.focus() == world.conversation(name)["pane"])
        eventually(lambda name=name: name not in listed(world))
    desk.terminal.prefix("N")
    desk.terminal.shows("job failed. Exited with code 7")
    assert world.conversation("job")["status"] == "failed"
    went = world.forkmux("next", "--inbox", "--json", inside=desk.shell).json
    assert (went["name"], went["pane"]) == ("closed", world.focus())
    assert listed(world) == {}


def test_a_key_opens_the_dashboard_over_any_pane(world, desk):
    root = world.start()
    root.ask("remember the plum")
    for pane in (desk.shell, root):
        if pane is root:
            noted(world, root, lambda: world.tmux("select-window", "-t", root.id))
        desk.terminal.prefix("A")
        desk.terminal.shows(re.compile(r"│.*proj.*practice"))
        desk.terminal.keys("q")
        eventually(lambda: not world.commands("forkmux.runtime.keys"), desk.terminal.screen)
