import sys
from pathlib import Path

import pytest

import forkmux
from rig import dying, eventually
from rig.chat import Chat
from rig.inbox import awaited, listed
from rig.limits import hit_limit, log_out_practice, practice_waits_out_limits
from rig.repositories import read, write

COUNTED = "RUN: echo ran >> count.txt"


def go_on(world, ref, to, *arguments):
    row = world.forkmux("continue", ref, f"--to={to}", "--json", *arguments).json
    return Chat(world, "practice", row["pane"], row)


def paid_by(world, key):
    return [request for request in world.model.requests if request.headers["key"] == key]


def open_names(world):
    return [row["name"] for row in world.conversations() if row["pane"]]


@pytest.mark.parametrize("stays_busy", [False, True])
def test_the_other_agent_is_told_what_was_done_and_nothing_runs_twice(world, chat, stays_busy):
    if stays_busy:
        practice_waits_out_limits(world)
    hit_limit(chat, COUNTED, key="main")
    awaited(world, "proj", "limited")
    calls = len(paid_by(world, "main"))
    told = world.forkmux("continue", "--to=spare").out
    assert "proj--spare has taken over from proj, in spare. It goes on with the work." in told
    assert world.forkmux("wait", "proj", "--json").json[0]["name"] == "proj--spare"
    (request,) = paid_by(world, "spare")
    assert request.texts("user")[:2] == ["remember the plum", COUNTED]
    assert "has reached its usage limit" in request.prompt
    assert "do not repeat them:\n- Ran `echo ran >> count.txt`" in request.prompt
    assert read(world.project)["count.txt"] == "ran\n"
    assert (len(paid_by(world, "main")), open_names(world)) == (calls, ["proj--spare"])
    assert listed(world) == {"proj--spare": "done"}
    assert world.conversation("proj--spare")["task"] == COUNTED


def test_with_no_limit_it_takes_the_very_pane_and_spends_nothing(world, chat):
    def place(pane):
        return [pane.get(key) for key in ("window_id", "pane_left", "pane_width", "pane_active")]

    world.tmux("split-window", "-hb", "-t", chat.id, "sleep 600")
    world.tmux("select-pane", "-t", chat.id)
    world.attach()
    where = place(chat)
    new = go_on(world, chat.id, "spare")
    assert (place(new), world.focus(), len(world.panes())) == (where, new.id, 2)
    assert paid_by(world, "spare") == []
    request = new.ready().ask("what was it?")
    assert request.texts("user") == ["remember the plum", "what was it?"]
    assert "You are taking over" in request.texts("system")[0]


def test_it_takes_over_the_worktree_the_lane_and_the_old_name_still_reaches_them(world, chat):
    write(world.project, {".forkmux.toml": '[worktree]\ncheck = "test -e one.txt"'})
    world.forkmux("trust", "--yes")
    side = world.fork("fork", chat, "--name=side", "--lane=*.txt", "--prompt=RUN: touch one.txt")
    world.forkmux("wait", "side")
    new = go_on(world, "side", "spare", "--prompt=RUN: touch two.txt")
    same = ("worktree", "lane", "cwd", "parent")
    assert [new.row[key] for key in same] == [side.row[key] for key in same]
    assert world.conversation("side")["worktree"] is None
    assert world.conversation("side")["parent"] == new.row["id"]
    note = world.request("two.txt").texts("system")[0]
    for fact in (side.row["cwd"], "Your lane is: *.txt", "`test -e one.txt`", "never change"):
        assert fact in note
    world.forkmux("wait", "side")
    world.forkmux("check", "side")
    assert "goes on in side--spare" in world.forkmux("apply", "side").err
    assert {"one.txt", "two.txt"} <= read(world.project).keys()
    turns = world.forkmux("log", "side--spare", "--json").json
    assert [turn["files"] for turn in turns] == [[], ["one.txt"], ["two.txt"]]
    world.forkmux("rm", "side--spare", "--yes")
    assert [row["name"] for row in world.conversations()] == ["proj"]


def test_deleting_the_successor_takes_the_user_back_to_the_conversation_before(world, chat):
    go_on(world, chat.id, "spare").ready()
    world.attach()
    assert "goes on in" not in world.forkmux("rm", "proj--spare", "--yes").err
    assert world.focus() == world.conversation("proj")["pane"]


def test_deleting_a_fork_takes_the_user_to_where_its_parent_goes_on(world, chat):
    side = world.fork("fork", chat, "--name=side")
    new = go_on(world, chat.id, "spare")
    world.attach()
    world.tmux("switch-client", "-t", side.id)
    assert world.focus() == side.id
    world.forkmux("rm", "side", "--yes")
    assert (world.focus(), len(world.panes())) == (new.id, 1)


def test_it_takes_over_the_entry_in_a_race(world, chat):
    world.forkmux("race", chat.id, "--to=practice,third", "--name=r", "--prompt=RUN: touch won")
    world.forkmux("wait", "r--practice", "r--third")
    go_on(world, "r--practice", "spare")
    results = world.forkmux("compare", "r", "--json").json
    assert sorted(row["name"] for row in results) == ["r--spare", "r--third"]
    assert all(row["conclusion"].startswith("DONE") for row in results)
    world.forkmux("pick", "r--practice", "--yes")
    assert "won" in read(world.project)
    assert "RUN: touch won" in world.request("was picked").prompt


def test_queued_messages_follow_in_their_order_once(world, chat):
    world.model.limit("practice", after_tool=True, key="main")
    chat.say("RUN: until [ -e go ]; do sleep 0.05; done")
    for text in ("second", "third"):
        world.forkmux("send", "proj", text)
    (world.project / "go").touch()
    awaited(world, "proj", "limited")
    go_on(world, "proj", "spare")
    world.forkmux("wait", "proj")
    prompts = [request.prompt for request in paid_by(world, "spare")]
    assert ("cut short" in prompts[0], prompts[1:]) == (True, ["second", "third"])
    assert not {"second", "third"} & {request.prompt for request in paid_by(world, "main")}


def test_the_earlier_one_is_never_opened_beside_its_successor(world, chat):
    side = world.fork("branch", chat, "--name=quest")
    side.ready().ask("a side question")
    new = go_on(world, "proj", "spare")
    assert world.forkmux("send", "proj", "hello", "--json").json["name"] == new.name
    assert world.forkmux("jump", "proj", "--json").json["name"] == new.name
    world.forkmux("return", "quest")
    assert world.request("has handed back").headers["key"] == "spare"
    assert sorted(open_names(world)) == ["proj--spare", "quest"]


def test_going_back_brings_what_happened_meanwhile_with_the_model_and_account(world, accounts):
    accounts(more="history_budget = 100000")
    first = world.start("practice", "--model=expert")
    first.ask("remember the plum")
    second = go_on(world, first.id, "spare")
    assert second.ready().ask("meanwhile, a pear").model == "novice"
    back = go_on(world, "proj", "practice")
    request = back.ready().ask("and now?")
    assert request.texts("user") == ["remember the plum", "meanwhile, a pear", "and now?"]
    assert (back.name, request.model, request.headers["key"]) == (
        "proj--practice",
        "expert",
        "main",
    )
    assert open_names(world) == ["proj--practice"]


def test_a_long_history_keeps_its_recent_turns_and_is_whole_again_on_the_way_back(
    world, accounts, chat
):
    accounts(more='summarize = "practice"')
    config = world.home / ".config/forkmux/config.toml"
    config.write_text(
        config.read_text().replace("[providers.spare]", "[providers.spare]\nhistory_budget = 3000")
    )
    prompts = [f"turn {number} " + "word " * 100 + f"end {number}" for number in range(8)]
    for prompt in prompts:
        world.forkmux("send", chat.id, prompt)
    world.forkmux("wait", chat.id)
    calls = len(paid_by(world, "main"))
    users = go_on(world, "proj", "spare").ready().ask("short?").texts("user")
    assert users[0].startswith("This stands for the first")
    assert (users[-3:], len(paid_by(world, "main"))) == ([*prompts[-2:], "short?"], calls)
    users = go_on(world, "proj", "practice").ready().ask("long?").texts("user")
    assert users == ["remember the plum", *prompts, "short?", "long?"]


def test_the_mode_is_never_wider_there_or_back(world, accounts):
    first = world.start("practice", "--mode=bypass")
    first.ask("remember the plum")
    go_on(world, first.id, "spare", "--mode=read-only")
    assert "Its mode is read-only" in world.forkmux("continue", "proj", "--to=third").out
    go_on(world, "proj", "practice").ready().ask(COUNTED)
    assert "count.txt" not in read(world.project)


def test_a_child_stays_tied_and_its_own_children_stay_open(world, chat):
    world.fork("child", chat, "--name=helper", "--prompt=help")
    world.forkmux("wait", "helper")
    below = world.fork("child", "helper", "--name=below")
    done = world.forkmux("continue", "helper", "--to=spare", "--json")
    assert "no longer end with it: below" in done.err
    new = world.chat(done.json)
    assert new.get("window_id") == chat.get("window_id")
    chat.enter("/quit")
    new.closes()
    assert below.now()["status"] == "idle"


def test_a_closed_one_goes_on_too_and_the_number_of_forks_is_no_obstacle(world, accounts, chat):
    accounts(more="max_open = 1")
    world.fork("fork", chat, "--name=side", "--prompt=a task")
    world.forkmux("wait", "side")
    go_on(world, "side", "spare")
    world.forkmux("stop", "side")
    assert "To see it, run" in world.forkmux("continue", "side", "--to=third").out
    assert sorted(open_names(world)) == ["proj", "side--third"]


def test_what_cannot_be_done_changes_nothing(world, chat):
    def refusal(*arguments, code):
        told = world.forkmux("continue", chat.id, *arguments, code=code).err
        assert [(row["pane"], row["name"]) for row in world.conversations()] == [(chat.id, "proj")]
        return told

    assert "Name another with --to: spare" in refusal(code=2)
    assert "runs in practice already" in refusal("--to=practice", code=2)
    assert "not installed" in refusal("--to=codx", code=1)
    assert "cannot be sent a message" in refusal("--to=cat", code=1)
    assert "is empty" in refusal("--to=spare", "--prompt= ", code=2)
    log_out_practice(world, world.home / ".third")
    assert "third is not logged in" in refusal("--to=third", code=3)
    chat.type_draft("half a thought")
    assert "half a thought" in refusal("--to=spare", code=3)
    chat.clear_draft("half a thought")
    chat.say("HOLD")
    assert "stayed busy" in refusal("--to=spare", "--timeout=0.2", code=124)


def test_it_backs_out_if_the_user_types_while_the_other_starts(world, chat):
    # The fork's pane is made first, and the earlier one is looked at again after that.
    world.wrap_tmux(
        f'case "$*" in *new-window*) $real send-keys -t {chat.id} -l typing;; esac; exec $real "$@"'
    )
    assert "text in its input box" in world.forkmux("continue", "--to=spare", code=3).err
    assert [(row["pane"], row["name"]) for row in world.conversations()] == [(chat.id, "proj")]


def test_without_a_name_it_takes_the_first_of_on_limit_or_goes_on_after_the_reset(
    world, accounts, chat
):
    hit_limit(chat, COUNTED, seconds=1, key="main")
    eventually(lambda: "was reset" in awaited(world, "proj", "limited")["detail"])
    assert "Told proj to go on" in world.forkmux("continue").out
    assert world.request("you can go on now").headers["key"] == "main"
    world.forkmux("wait", "proj")
    accounts(["missing", "practice", "third"])
    assert world.forkmux("continue", "--json").json["agent"] == "third"


def test_a_rewind_is_not_undone_under_work_that_has_gone_on(world, chat):
    chat.ask("RUN: touch later")
    world.forkmux("rewind", "--at=1", "--yes")
    assert (
        "has taken the place of proj" in world.forkmux("continue", "proj", "--to=spare", code=3).err
    )
    go_on(world, "proj--at-1", "spare")
    assert "has gone on in proj--at-1--spare" in world.forkmux("undo", code=1).err


def test_a_program_can_continue(world, chat, app):
    new = forkmux.continue_("proj", agent="spare", prompt="from a program", call=app.call)
    assert forkmux.wait("proj", call=app.call)[0].id == new.id
    assert "from a program" in forkmux.read("proj", call=app.call).answer


def test_killed_at_any_step_one_agent_has_the_work_and_the_message(world, chat):
    side = world.fork("fork", chat, "--name=side")
    world.model.limit("practice", after_tool=True, key="main")
    side.ready().say("RUN: until [ -e go ]; do sleep 0.05; done")
    world.forkmux("send", "side", "queued")
    Path(side.row["cwd"], "go").touch()
    awaited(world, "side", "limited")
    for moment in range(1, 100):
        argv = [sys.executable, dying.__file__, moment, "continue", "side", "--to=spare"]
        world.run(*argv, code=None)
        rows = [row for row in world.conversations() if row["name"] != "proj"]
        (working,) = (row for row in rows if row["pane"])
        assert working["worktree"] == side.row["worktree"]
        if working["agent"] == "spare":
            break
        assert [row["name"] for row in rows] == ["side"]
        pending = world.forkmux("send", "side", "--pending", "--json").json
        assert [message["text"] for message in pending] == ["queued"]
    assert moment > 10
    world.forkmux("wait", "side")
    assert [request.prompt for request in world.model.requests].count("queued") == 1
    assert len(paid_by(world, "spare")) == 2


def test_with_no_name_it_means_a_roots_successor_and_not_a_side_quest(world, chat):
    world.fork("branch", chat, "--name=aside")
    for agent in ("spare", "third", "spare"):
        world.forkmux("continue", f"--to={agent}")
    assert sorted(open_names(world)) == ["aside", "proj--spare-2"]
