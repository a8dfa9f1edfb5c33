"""What the tools do, and how they answer."""

import json
from pathlib import Path

import pytest
from hypothesis import given, strategies as st

from forkmux.mcp import results
from rig import eventually
from rig.mcp_client import Client
from rig.repositories import trusted, write

CHANGING = {"fork", "race", "send", "check"}
READING = {"list", "wait", "read", "diff", "log", "blame", "search"}


def test_the_tools_are_described_briefly_and_say_whether_they_only_read(world):
    client = Client(world).alone()
    tools = client.reply(client.request("tools/list", {}))["tools"]
    assert client.greeting["serverInfo"]["name"] == "forkmux"
    hints = {tool["name"]: tool["annotations"]["readOnlyHint"] for tool in tools}
    assert hints == dict.fromkeys(CHANGING, False) | dict.fromkeys(READING, True)
    assert len(results.encoded(tools)) < 5000
    for keyword in ("anyOf", "exclusiveM", "$ref"):  # which some vendors' APIs refuse
        assert keyword not in str(tools)
    client.close()
    assert client.process.wait(60) == 0


def test_an_agent_forks_itself_waits_and_looks_into_the_work(world, client):
    world.start().ask("another agent, in the same folder")
    trusted(world, "check = 'echo looking; grep -q good made'")
    task = "RUN: echo good > made"

    side = client.call("fork", name="side", prompt=task)
    (done,) = client.call("wait", refs=["side"])["conversations"]

    assert world.request_for(task).texts("user") == ["remember the plum", task]
    assert (done["id"], done["answer"]) == (side["id"], "DONE: ")
    assert "+good" in client.call("diff", ref="side")["patch"]
    assert "+good" in client.call("diff", ref="side", turn=2)["patch"]
    checked = client.call("check", ref="side")
    assert (checked["passed"], checked["output"]) == (True, "looking\n")
    assert client.call("check", ref="side", last=True)["log"] == checked["log"]
    turns = client.call("log", ref="side")["turns"]
    assert [(turn["turn"], turn["files"]) for turn in turns] == [(2, ["made"]), (1, [])]
    assert [turn["turn"] for turn in client.call("log", ref="side", before=2)["turns"]] == [1]
    blamed = client.call("blame", path=f"{side['cwd']}/made", line=1)
    assert (blamed["conversation"]["name"], blamed["prompt"]) == ("side", task)

    words = "!touch ran; 'it' \"is\" $(x) 漢字\nsecond line"
    client.call("send", ref="side", text=words)
    assert client.call("wait", refs=["side"])["finished"]
    assert client.call("read", ref="side")["answer"] == f"ECHO: {words}"
    last_two = client.call("read", ref="side", turns=2)["turns"]
    assert [turn["prompt"] for turn in last_two] == [words, task]
    assert [hit["name"] for hit in client.call("search", words="second line")["hits"]] == ["side"]
    listed = client.call("list")
    assert (listed["you"], len(listed["conversations"])) == (side["parent"], 3)


def test_a_race_starts_from_the_callers_history(world, client):
    entrants = client.call("race", to=["practice", "practice:expert"], name="r", prompt="go")
    names = [entrant["name"] for entrant in entrants["entrants"]]
    assert names == ["r--practice", "r--practice-expert"]
    done = client.call("wait", refs=names)["conversations"]
    assert [row["answer"] for row in done] == ["ECHO: go"] * 2
    assert world.request_for("go").texts("user")[0] == "remember the plum"
    assert len(world.forkmux("compare", "r", "--json").json) == 2


def test_the_caller_is_found_anew_at_each_call(world):
    client = Client(world).under_practice(before="PRACTICE_CONVERSATION=stale")
    before = client.call("list")["you"]
    client.chat.enter("/clear")
    eventually(lambda: client.call("list")["you"] != before)
    client.chat.ask("now the pear")
    client.call("fork", kind="child", prompt="which fruit")
    assert world.request_for("which fruit").texts("user") == ["now the pear", "which fruit"]


def test_a_server_with_few_variables_has_its_agents_config_state_and_tmux(world):
    world.env |= {"XDG_STATE_HOME": f"{world.home}/elsewhere", "EXPORTED": "yes"}
    client = Client(world).under_practice(before='env -i HOME="$HOME" PATH="$PATH"')
    made = client.call("fork", kind="child", name="kid", prompt="RUN: echo $EXPORTED")
    assert client.call("wait", refs=["kid"])["conversations"][0]["answer"] == "DONE: yes"
    assert world.conversation("kid")["pane"] == made["pane"]
    assert made["pane"] in world.tmux("list-panes", "-t", client.chat.id, "-F", "#D").split()


def test_a_branch_does_not_take_the_user_away(world, client):
    world.attach()
    eventually(lambda: world.focus() == client.chat.id)
    client.call("fork", kind="branch")
    assert world.focus() == client.chat.id


@pytest.mark.extended
def test_a_wait_reports_progress_and_returns_before_the_client_gives_up(world):
    client = Client(world, "--timeout", "12").under_practice()
    world.fork("child", client.chat, "--name", "kid", "think HOLD")
    world.request("think HOLD")

    assert client.call("wait", refs=["kid"], timeout=3600)["finished"] is False

    reports = client.progress()
    assert reports[-1]["message"] == "Waiting for kid"
    assert [r["progress"] for r in reports] == sorted({r["progress"] for r in reports})
    (row,) = client.call("wait", refs=["kid"], timeout=0.1)["conversations"]
    assert row["status"] == "busy"


def test_a_cancelled_wait_gets_no_answer_and_leaves_the_fork_at_work(world, client):
    client.call("fork", kind="child", name="kid", prompt="think HOLD")
    world.request("think HOLD")
    waiting = client.begin("wait", refs=["kid"])
    eventually(lambda: [r for r in client.progress() if r["progressToken"] == "wait"])

    client.notify("notifications/cancelled", {"requestId": waiting})

    assert client.call("read", ref="kid")["status"] == "busy"
    world.model.release()
    assert client.call("wait", refs=["kid"])["finished"]
    assert not [one for one in client.heard if one.get("id") == waiting and "result" in one]


def test_a_wait_tells_of_a_dialog_and_answers_none(world, client):
    client.call("fork", kind="child", name="kid", mode="ask", prompt="RUN: touch approved")
    assert client.refused("wait", refs=["kid"]) == "kid waits for an answer."
    assert not (world.project / "approved").exists()


def test_work_that_outlasts_a_call_goes_on_and_is_not_started_twice(world):
    client = Client(world, "--timeout", "2").under_practice()
    trusted(world, "setup = 'echo >> ~/runs; until test -e ~/go; do sleep 0.1; done'")
    for _ in range(2):
        assert client.call("fork", name="slow")["finished"] is False
    (world.home / "go").touch()
    assert eventually(lambda: client.call("fork", name="slow").get("name")) == "slow"
    assert (world.home / "runs").read_text() == "\n"


def test_a_call_that_is_cancelled_and_tried_again_makes_one_fork(world, client):
    trusted(world, "setup = 'echo >> ~/runs; until test -e ~/go; do sleep 0.1; done'")
    first = client.begin("fork")
    eventually((world.home / "runs").exists)
    client.notify("notifications/cancelled", {"requestId": first})
    client.call("list")  # by which time the server has read that
    again = client.request("tools/call", {"name": "fork", "_meta": {"progressToken": "again"}})
    eventually(lambda: [r for r in client.progress() if r["progressToken"] == "again"])
    (world.home / "go").touch()
    assert not client.reply(again)["isError"]
    assert (world.home / "runs").read_text() == "\n"


def test_a_check_that_ended_unseen_does_not_pass_for_one_of_later_files(world):
    client = Client(world, "--timeout", "2").under_practice()
    trusted(world, "check = 'touch ~/began; until test -e ~/go; do sleep 0.1; done; ! ls broken'")
    side = world.forkmux("fork", client.chat.id, "--name", "side", "--json").json
    assert client.call("check", ref="side")["finished"] is False
    eventually((world.home / "began").exists)
    (world.home / "go").touch()
    world.forkmux("check", "side")  # which waits for the other to end
    write(side["cwd"], {"broken": ""})
    result = eventually(lambda: "passed" in (said := client.call("check", ref="side")) and said)
    assert (result["passed"], result["stale"]) == (False, False)


def test_a_check_ends_when_its_client_leaves(world, client):
    trusted(world, "check = 'exec sleep 6543'")
    client.call("fork", name="side")
    client.begin("check", ref="side")
    eventually(lambda: world.commands("sleep 6543"))
    client.close()
    eventually(lambda: not world.commands("sleep 6543") + world.commands("bin/forkmux mcp"))


def test_a_large_patch_comes_in_pages_that_make_the_whole(world, client):
    side = client.call("fork", name="side")
    write(Path(side["cwd"]), {f"file{n}": f'"漢字" {n}\n' * 40 for n in range(120)})
    pages, offset = [], 0
    while offset is not None:
        page = client.call("diff", ref="side", offset=offset)
        assert len(results.encoded(page).encode()) <= results.LARGEST
        assert page["truncated"]  # its list of files is
        pages.append(page["patch"])
        offset = page["next_offset"]
    assert "".join(pages) == world.forkmux("diff", "side", "--json").json["patch"]


@given(
    texts=st.lists(st.tuples(st.text(max_size=5), st.integers(0, 30_000)), max_size=8),
    copies=st.integers(1, 200),
)
def test_any_result_is_bounded_and_says_if_it_was_cut(texts, copies):
    result = {"rows": [{"text": text * times} for text, times in texts] * copies}
    cut = results.bounded(result)
    assert len(results.encoded(cut).encode()) <= results.LARGEST
    assert cut.pop("truncated", False) == (cut != result)
    assert bool(cut["rows"]) == bool(texts)


def test_a_file_name_that_is_not_utf8_still_makes_valid_json():
    assert json.dumps(results.bounded({"path": "caf\udce9"})) == '{"path": "caf?"}'


def test_a_mistake_is_an_error_that_names_it(world, client):
    assert "no argument `promt`" in client.refused("fork", promt="task")
    assert "`line`" in client.refused("blame", path="README.md", line=0)
    assert "`ref`: Field required" in client.refused("send", text="hello")
    assert "this very conversation" in client.refused("wait", refs=[client.chat.id])
    world.configure("max_depth = ")
    assert "config.toml" in client.refused("list")


def test_a_user_who_starts_it_by_hand_is_told_how_to_register_it(world):
    terminal = world.terminal("forkmux", "mcp")
    terminal.shows("forkmux setup --mcp")
    assert terminal.exit_code() == 2
