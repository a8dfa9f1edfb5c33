"""`continue --host`: moving a conversation to another machine, and bringing it home."""

from pathlib import Path

import pytest

from rig import eventually
from rig.chat import Chat
from rig.repositories import changed_paths, commit, make_dirty, read, state, trusted, write


def test_the_users_own_conversation_goes_on_there_while_this_machine_is_away(world, root, big):
    make_dirty(world)
    before = state(world, world.project)
    task = "--mode", "bypass", "--prompt", "RUN: until test -e ~/go; do sleep 0.1; done; touch done"
    row = world.forkmux("continue", "--host", "big", "--json", *task).json
    assert (row["name"], row["host"]) == ("proj--big", "big")
    root.closes()
    world.cut_the_power()
    (big.home / "go").touch()
    eventually(Path(row["cwd"], "done").exists)

    assert big.model.requests[0].texts("user")[0] == "remember the plum"
    eventually(
        lambda: [one["name"] for one in world.forkmux("inbox", "--json").json] == ["proj--big"]
    )
    assert "goes on in proj--big" in world.forkmux("apply", "proj").err
    assert read(world.project) == before[0] | {"done": ""}


@pytest.mark.extended
def test_a_forks_work_goes_there_and_back_and_stays_its_own(world, root, big, does):
    make_dirty(world)
    side = world.forkmux("fork", root.id, "--name", "side", "--mode", "bypass", "--json").json
    does("side", "touch applied")
    world.forkmux("apply", "side")
    write(side["cwd"], {"here": "1\n"})
    world.forkmux("review", "side", "--comment", "here:1", "a comment")
    away = world.forkmux("continue", "side", "--host", "big", "--json").json
    assert (away["parent"], world.conversation("side")["status"]) == (side["parent"], "closed")
    assert changed_paths(world, "side--big") == ["here"]
    does("side", "touch there")
    assert f"a path in {side['cwd']}" in big.model.requests[0].texts("system")[-1]

    home = world.forkmux(
        "continue", "side--big", "--host", "local", "--json", "--prompt", "home?"
    ).json
    assert (home["name"], home["host"]) == ("side--local", None)
    request = world.request("home?")
    assert request.texts("user") == [
        "remember the plum",
        "RUN: touch applied",
        "RUN: touch there",
        "home?",
    ]
    assert f"a path in {away['cwd']}" in request.texts("system")[-1]
    assert read(home["cwd"]) == read(away["cwd"])
    assert big.commands("practice.program") == []
    assert "a comment" in world.forkmux("review", "side--local", "--list").out
    world.forkmux("wait", "side")

    world.forkmux("undo")  # the apply from before it left
    assert changed_paths(world, "side--local") == ["applied", "here", "there"]
    world.forkmux("apply", "side--local")
    assert {"applied", "here", "there"} <= read(world.project).keys()
    world.forkmux("rm", "side--local", "--yes")
    assert big.conversations() == []


@pytest.mark.extended
def test_it_goes_from_one_host_to_another_or_stays_with_another_model(world, far, big, hosts, does):
    other = hosts("other").add()
    write(far["cwd"], {"work": "x"})
    assert "on big already" in world.forkmux("continue", "far", code=2).err
    same = world.forkmux("continue", "far", "--model", "expert", "--json").json
    assert same["host"] == "big"
    moved = world.forkmux("continue", "far", "--host", "other", "--json", "--prompt", "now?").json
    request = other.request("now?")
    assert (request.model, request.texts("user")) == ("expert", ["remember the plum", "now?"])
    assert changed_paths(world, moved["name"]) == ["work"]


def test_a_move_that_fails_leaves_the_conversation_where_it_is(world, root, big):
    trusted(world, 'setup = "false"')
    world.forkmux("continue", "--host", "big", code=1)
    assert [(row["name"], row["status"]) for row in world.conversations()] == [("proj", "idle")]


@pytest.mark.extended
def test_each_teardown_gets_the_name_and_id_that_its_set_up_had(world, root, big):
    note = "echo $FORKMUX_NAME $FORKMUX_ID >>"
    trusted(world, f'setup = "{note} ~/up"\nteardown = "{note} ~/down"')
    world.fork("fork", root, "--name", "side")
    world.forkmux("continue", "side", "--host", "big")
    world.forkmux("continue", "side--big", "--host", "local")
    world.forkmux("rm", "side--local", "--yes")
    for account, count in ((world, 2), (big, 1)):
        up, down = (
            sorted((account.home / name).read_text().splitlines()) for name in ("up", "down")
        )
        assert (down, len(set(up))) == (up, count)


@pytest.mark.extended
def test_a_draft_there_is_not_lost(world, far, big):
    big.chat("far").type_draft("half a thought")
    refused = world.forkmux("continue", "far", "--host", "local", code=3).err
    assert "half a thought" in refused


def test_coming_home_runs_nothing_of_the_hosts_unless_the_user_agrees(world, root, big):
    write(world.project, {"install.sh": "touch ~/installed\n"})
    trusted(world, 'setup = "sh install.sh"')
    there = world.forkmux("fork", root.id, "--host=big", "--name=far", "--json").json["cwd"]
    write(there, {"install.sh": "touch ~/ran\n", ".claude/settings.json": "{}", "CLAUDE.md": "x"})
    refused = world.forkmux("continue", "far", "--host", "local", code=3).err
    assert "has changed .claude/settings.json on big, which can run commands here" in refused
    assert world.conversation("far")["status"] == "idle"

    home = world.forkmux("continue", "far", "--host", "local", "--yes", "--json").json
    assert ((world.home / "installed").exists(), (world.home / "ran").exists()) == (True, False)
    assert read(home["cwd"]) == read(there)


def test_it_comes_home_no_wider_than_it_left(world, root, big):
    world.forkmux("fork", root.id, "--host", "big", "--name", "far", "--mode", "ask")
    big.forkmux("continue", "far", "--mode", "bypass")
    world.forkmux("continue", "far", "--host", "local", "--prompt", "RUN: touch unasked")
    assert "waits for an answer" in world.forkmux("wait", "far--local", code=3).err


@pytest.mark.extended
def test_a_parent_that_has_moved_gets_the_reports_of_its_forks(world, root, big):
    task = "--mode", "bypass", "--wait", "--prompt", "RUN: echo found it"
    world.forkmux("fork", root.id, "--name", "side", *task)
    world.forkmux("continue", "proj", "--host", "big")
    assert "none to return to" in world.forkmux("return", "proj--big", code=1).err
    world.forkmux("return", "side")
    told = big.request("has handed back").prompt
    assert "found it" in told
    assert str(world.home) not in told


@pytest.mark.extended
def test_a_turn_that_a_limit_has_cut_short_is_finished_there(world, root, big):
    world.model.limit("practice")
    root.say("the task")
    eventually(lambda: (root.now()["attention"] or {}).get("reason") == "limited")
    world.forkmux("continue", "--host", "big")
    assert big.request("has reached its usage limit").texts("user")[1] == "the task"


def test_what_a_cut_turn_has_printed_goes_without_its_secrets(world, big):
    world.env["DEPLOY_TOKEN"] = "plain-looking-but-secret"
    parent = world.start("practice", "--mode", "bypass")
    parent.say(
        "RUN: touch ~/began; until test -e ~/go; do sleep 0.05; done; echo $DEPLOY_TOKEN; false"
    )
    eventually((world.home / "began").exists)
    world.model.limit("practice")
    (world.home / "go").touch()
    eventually(lambda: (parent.now()["attention"] or {}).get("reason") == "limited")
    world.forkmux("continue", parent.id, "--host", "big")
    assert "failed: [masked]" in big.request("a copy of its files").prompt
    assert big.holding("plain-looking-but-secret") == []


@pytest.mark.extended
def test_an_apply_from_before_a_move_is_undone_as_it_would_be_here(world, root, big):
    side = world.forkmux("fork", root.id, "--name", "side", "--json").json
    write(side["cwd"], {"work": "w\n"})
    world.forkmux("apply", "side")
    write(world.project, {"debug": "the parent's\n"})
    world.forkmux("sync", "side")
    world.forkmux("wait", "side")
    world.forkmux("continue", "side", "--host", "big")
    world.forkmux("undo")
    assert changed_paths(world, "side") == ["work"]


@pytest.mark.extended
def test_one_that_has_moved_is_cleaned_away_with_what_it_has_left_here(world, root, big):
    side = world.forkmux("fork", root.id, "--name", "side", "--json").json
    write(side["cwd"], {"work": "w\n"})
    world.forkmux("fork", "side", "--name", "below")
    assert (
        "forks with worktrees: below" in world.forkmux("continue", "side", "--host=big", code=1).err
    )
    world.forkmux("rm", "below", "--yes")
    world.forkmux("continue", "side", "--host", "big")
    world.forkmux("apply", "side")
    world.forkmux("stop", "side")
    assert "unapplied" not in world.forkmux("rm", "side--big", code=3).out
    world.forkmux("clean", "--yes")
    assert [row["name"] for row in world.conversations()] == ["proj"]


@pytest.mark.extended
def test_a_commit_in_its_submodule_moves_with_it(world, root, big):
    add = "-c", "protocol.file.allow=always", "submodule", "--quiet", "add"
    world.git(*add, world.repository("library"), "lib")
    commit(world, world.project)
    inner = Path(world.forkmux("fork", root.id, "--name", "side", "--json").json["cwd"], "lib")
    write(inner, {"new": "n\n"})
    commit(world, inner)
    world.forkmux("continue", "side", "--host", "big")
    world.forkmux("apply", "side")
    assert (world.project / "lib/new").read_text() == "n\n"


@pytest.mark.parametrize("removal", [["clean"], ["rm", "proj--big", "--purge"]])
@pytest.mark.extended
def test_its_first_name_leads_on_when_a_stage_of_its_way_is_deleted(world, root, big, removal):
    world.forkmux("continue", root.id, "--host", "big")
    world.forkmux("continue", "proj", "--host", "local")
    world.forkmux(*removal, "--yes")
    assert [row["name"] for row in world.conversations()] == ["proj", "proj--local"]
    assert "goes on in proj--local" in world.forkmux("send", "proj", "again").err
    assert world.conversation("proj")["status"] == "closed"


@pytest.mark.extended
def test_a_conversation_that_has_come_home_stays_closed_when_the_user_quits_it(world, root, big):
    world.tmux("new-window", "-d", "sleep 600")
    world.forkmux("continue", root.id, "--host", "big")
    row = world.forkmux("continue", "proj", "--host", "local", "--json").json
    home = Chat(world, "practice", row["pane"], row).ready()
    world.attach()
    world.tmux("switch-client", "-t", home.id)
    home.enter("/quit")
    home.closes()
    assert {row["status"] for row in world.conversations()} == {"closed"}


@pytest.mark.extended
def test_it_says_why_it_comes_home_in_a_narrower_mode(world, root, big):
    world.forkmux("continue", root.id, "--host", "big", "--mode", "bypass")
    home = world.forkmux("continue", "proj", "--host", "local")
    assert "Its mode is edit, as it was when the work last ran in practice." in home.out + home.err
