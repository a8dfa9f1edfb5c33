from concurrent.futures import ThreadPoolExecutor

from forkmux.system import programs
from rig import eventually


def test_messages_sent_at_once_each_arrive_once(world, root):
    texts = ["again", "again", "again", "one more"]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda text: world.forkmux("send", root.id, text), texts))
    world.forkmux("wait", root.id)
    assert sorted(world.model.requests[-1].texts("user")[1:]) == texts


def test_wait_returns_after_the_turn_that_was_asked_for(world, root):
    root.say("think HOLD")
    assert "its turn has ended" in world.forkmux("send", root.id, "RUN: sleep 1; echo slept").out
    world.model.release()
    world.forkmux("wait", root.id)
    assert world.forkmux("read", root.id).out == "DONE: slept\n"


def test_a_refused_dialog_lets_the_message_through(world):
    root = world.start("practice", "--mode", "ask")
    root.say("RUN: touch ran")
    root.becomes("waiting")
    assert world.forkmux("send", root.id, "instead", "--json").json["state"] == "queued"
    assert "is queued for proj" in world.forkmux("ls").err
    root.keys("Escape")
    world.request("instead")
    assert not (world.project / "ran").exists()


def test_copy_mode_does_not_swallow_a_message(world, root):
    world.tmux("copy-mode", "-t", root.id)
    world.forkmux("send", root.id, "two\nlines")
    assert world.request("lines").prompt == "two\nlines"


def test_a_message_cannot_end_its_own_paste(world, root):
    world.forkmux("send", root.id, "before\x1b[201~\r/quit\x03after")
    assert world.request("after").prompt == "before␛[201~\n/quit␃after"


def test_a_dead_pane_is_not_pasted_into(world, root):
    world.fork("branch", root)
    world.tmux("set", "-p", "-t", root.id, "remain-on-exit", "on")
    root.enter("/quit")
    eventually(lambda: root.get("pane_dead") == "1")
    world.forkmux("send", "proj", "wake up")
    assert world.request("wake up").texts("user") == ["remember the plum", "wake up"]
    assert root.exists()


def test_a_message_queued_when_its_target_closes_arrives_on_revival(world, root):
    quest = world.fork("branch", root, "--name", "quest", "--ask", "think HOLD").becomes("busy")
    world.forkmux("send", "quest", "later")
    world.forkmux("stop", "quest")
    quest.closes()
    assert "closed before it answered" in world.forkmux("wait", "quest", code=1).err
    world.forkmux("jump", "quest")
    assert world.request("later").texts("user").count("later") == 1


def test_a_message_that_cannot_be_delivered_is_kept_and_shown(world):
    key = {"PRACTICE_KEY": "the key"}
    root = world.start(env=key)
    world.fork("branch", root, "--name", "quest")
    for name in ("quest", "proj"):
        world.forkmux("stop", name)
    for text in ("precious words", "others"):
        assert "--retry" in world.forkmux("send", "quest", text, code=3).err
    assert "did not reach quest" in world.forkmux("ls").err
    assert "precious words" in world.forkmux("send", "quest", "--pending").out
    world.forkmux("send", "quest", "--retry", env=key)
    assert world.request("others").texts("user") == ["precious words", "others"]


def test_a_queued_message_can_be_discarded(world, root):
    root.say("think HOLD")
    world.forkmux("send", root.id, "never mind")
    assert "Dropped 1 message" in world.forkmux("send", root.id, "--discard").out
    world.model.release()
    world.forkmux("wait", root.id)
    assert root.ask("next").texts("user") == ["remember the plum", "think HOLD", "next"]


def test_child_wait_prints_the_answer_alone(world, root):
    assert world.forkmux("child", "--from", root.id, "--wait", "task").out == "ECHO: task\n"
    row = world.forkmux("child", "--from", root.id, "--wait", "--json", "other").json
    assert (row["name"], row["status"], row["answer"]) == ("other", "idle", "ECHO: other")
    world.forkmux("child", "--from", root.id, "--wait", "--timeout", "0.2", "HOLD", code=124)


def test_wait_covers_several_and_read_prints_turns(world, root):
    slow = world.fork("child", root, "RUN: sleep 1; echo slept")
    command = world.fork("child", root, "--cmd", "sleep 1; touch done")
    rows = world.forkmux("wait", slow.name, command.name, "--json").json
    assert [row["status"] for row in rows] == ["idle", "closed"]
    assert (world.project / "done").exists()
    assert world.forkmux("read", slow.name, "--turns", "2").out.split("\n\n") == [
        *("> remember the plum", "ECHO: remember the plum"),
        *("> RUN: sleep 1; echo slept", "DONE: slept", ""),
    ]
    assert "cannot be sent a message" in world.forkmux("send", command.name, "hi", code=1).err


def test_a_message_to_an_agent_outside_tmux_fails_at_once_and_is_kept(world):
    environment = "env", "-u", "TMUX", "-u", "TMUX_PANE"
    world.terminal(*environment, *programs.own("forkmux.agents.practice.program"))
    eventually(lambda: [row["status"] for row in world.conversations()] == ["idle"])
    (world.home / "message").write_text("hello")
    failed = world.forkmux("send", "proj", "--prompt-file", "~/message", code=1)
    assert "runs outside tmux" in failed.err
    assert world.forkmux("send", "proj", "--pending", "--json").json[0]["text"] == "hello"
