"""The real agent CLIs, on a host with another home and a model of its own."""

import json
from pathlib import Path

import pytest

from rig import Chat, eventually
from rig.repositories import make_dirty, read, write

AWKWARD = "run the tests; a\\; 'it' \"is\" $(touch ran) `touch ran` 漢字 🙂\nsecond line;"
SECRET = "plain-looking-but-secret"


def said(request):
    return [(role, text.strip()) for role, text in request.messages if role != "system"]


@pytest.fixture
def big(world, hosts):
    return hosts()


def ready(big, *agents):
    big.install(*agents)
    big.add().trust_project(*agents)


@pytest.mark.extended
def test_claude_forks_races_and_moves_there_and_the_work_comes_back(world, big):
    world.env["DEPLOY_TOKEN"] = SECRET
    make_dirty(world)
    write(world.project, {"key.log": SECRET})
    ready(big, "claude", "codex")
    parent = world.start("claude", "--dangerously-skip-permissions")
    parent.ask("remember the plum")
    parent.ask("RUN: echo seen $DEPLOY_TOKEN")
    before = read(world.project)

    world.forkmux("fork", "--host", "big", "--prompt", AWKWARD)
    request = big.request("run the tests")
    assert (request.agent, request.prompt.strip()) == ("claude", AWKWARD)
    assert said(request)[:2] == [
        ("user", "remember the plum"),
        ("assistant", "ECHO: remember the plum"),
    ]
    assert "echo seen $DEPLOY_TOKEN" in json.dumps(request.body)  # the tool's call came along
    assert "another machine, big" in json.dumps(request.body)
    world.forkmux("send", "proj--claude", "RUN: pwd > where")
    world.forkmux("wait", "proj--claude")
    world.forkmux("apply", "proj--claude")
    assert read(world.project) == before | {
        "where": world.conversation("proj--claude")["cwd"] + "\n"
    }
    (spent,) = world.forkmux("usage", "proj--claude", "--json").json
    assert (spent["host"], spent["tokens"]) == (
        "big",
        big.forkmux("usage", "--json").json[0]["tokens"],
    )
    assert spent["tokens"]["output"] > 0
    world.forkmux("rm", "proj--claude", "--yes")

    entrants = "--to", "claude,codex,claude", "--host", "big,big,local", "--context", "history"
    rows = world.forkmux(
        "race", *entrants, "--name=r", "--json", "--prompt", "RUN: echo $HOME > r"
    ).json
    world.forkmux("wait", *(row["id"] for row in rows))
    compared = world.forkmux("compare", "r", "--json").json
    assert [[file["path"] for file in one["files"]] for one in compared] == [["r"]] * 3
    world.forkmux("pick", "r--codex", "--yes")
    assert (world.project / "r").read_text() == f"{big.home}\n"
    world.forkmux("wait", parent.id)

    world.forkmux("continue", parent.id, "--host", "big", "--prompt", "RUN: touch moved")
    world.forkmux("wait", "proj--big")
    world.forkmux("continue", "proj--big", "--host", "local", "--prompt", "home again")
    assert ("user", "RUN: touch moved") in said(world.request("home again"))
    world.forkmux("apply", "proj--local")
    assert (world.project / "moved").exists()
    assert big.holding(SECRET) == []
    assert list(big.home.rglob("ran")) == []


@pytest.mark.extended
def test_claude_forks_into_codex_which_is_installed_only_there(world, big):
    ready(big, "codex")
    parent = world.start("claude")
    parent.ask("remember the plum")
    world.forkmux(
        "fork", "--host", "big", "--to", "codex", "--context", "history", "--prompt", AWKWARD
    )
    assert said(big.request("run the tests")) == [
        ("user", "remember the plum"),
        ("assistant", "ECHO: remember the plum"),
        ("user", AWKWARD),
    ]
    world.forkmux("wait", "proj--codex")
    world.forkmux("send", "proj--codex", f"again {AWKWARD}")
    assert big.request("again run").prompt.strip() == f"again {AWKWARD}"

    briefed = world.forkmux(
        "fork", "--host=big", "--to=codex", "--json", "--prompt", "briefly"
    ).json
    big.request("briefly")
    assert "remember the plum" in Path(briefed["cwd"], "HANDOFF.md").read_text()


@pytest.mark.extended
def test_the_trust_dialog_there_is_left_to_the_user(world, big):
    big.install("claude")
    big.add()
    parent = world.start("claude")
    parent.ask("remember the plum")
    done = world.forkmux("fork", "--host", "big", "--name", "far", "--json", "--prompt", "the task")
    assert done.json["status"] == "waiting"
    assert "far waits for you to answer a dialog" in done.err
    assert [
        row["attention"]["reason"] for row in world.forkmux("inbox", "--json").json if row["host"]
    ] == ["waiting"]
    assert big.model.requests == []
    window = world.pane(world.forkmux("jump", "far", "--json", inside=parent).json["pane"])
    window.shows("Yes, I trust")
    window.press_until("Down", "❯ Yes, I trust")
    eventually(lambda: window.keys("Enter") or big.model.requests, window.screen)
    assert said(big.request("the task"))[0] == ("user", "remember the plum")


@pytest.mark.extended
def test_an_option_that_names_a_file_here_stays_and_the_fork_asks_instead(world, big):
    ready(big, "claude")
    write(world.home, {"own.json": json.dumps({"env": {"MY_TOKEN": SECRET}})})
    parent = world.start(
        "claude", "--dangerously-skip-permissions", "--settings", world.home / "own.json"
    )
    parent.ask("hello")
    done = world.forkmux("fork", "--host", "big", "--name", "far", "--prompt", "RUN: touch unasked")
    assert "goes without --settings" in done.err
    assert "Its mode is ask" in done.err
    world.forkmux("wait", "far", code=3)
    assert big.holding(SECRET) == []


@pytest.mark.extended
def test_a_secret_in_signed_thinking_stays_here(world, big):
    ready(big, "claude")
    world.env["DEPLOY_TOKEN"] = SECRET
    parent = world.start("claude")
    parent.ask("remember the plum")
    (transcript,) = world.home.glob(".claude/projects/*/*.jsonl")
    text = transcript.read_text()
    assert '"thinking":"' in text
    transcript.write_text(text.replace('"thinking":"', f'"thinking":"{SECRET} '))
    done = world.forkmux("fork", "--host", "big", "--prompt", "go on")
    assert "Masked the likely secrets" in done.err
    assert said(big.request("go on"))[0] == ("user", "remember the plum")
    assert big.holding(SECRET) == []


OTHERS = [
    pytest.param(name, marks=pytest.mark.extended)
    for name in ("gemini", "opencode", "pi", "copilot")
]


@pytest.mark.parametrize("agent", ["codex", *OTHERS])
def test_an_agents_own_history_goes_there_less_its_secrets_and_comes_home(world, big, agent):
    ready(big, agent)
    world.install(agent)
    world.set_up()
    big.set_up()
    parent = world.start(agent)
    parent.ask("remember the plum and API_TOKEN=x7Kq9a8Zr5Lm2")
    world.forkmux(
        "fork", parent.id, "--host", "big", "--name", "far", "--wait", "--prompt", "there"
    )
    assert said(big.request("there"))[0] == ("user", "remember the plum and API_TOKEN=[masked]")
    assert big.holding("x7Kq9a8Zr5Lm2") == []
    assert big.forkmux("read", parent.now()["agent_id"], code=1)
    world.forkmux("continue", "far", "--host", "local", "--prompt", "at home")
    assert said(world.request("at home"))[-3:] == [
        ("user", "there"),
        ("assistant", "ECHO: there"),
        ("user", "at home"),
    ]


@pytest.mark.extended
def test_a_fork_asks_on_a_host_that_lacks_a_rule_of_the_users(world, big):
    def deny(account):
        path = account.home / ".claude/settings.json"
        settings = json.loads(path.read_text())
        settings["permissions"]["deny"] = ["Bash(rm:*)"]
        path.write_text(json.dumps(settings))

    ready(big, "claude")
    world.install("claude")
    deny(world)
    parent = world.start("claude", "--dangerously-skip-permissions")
    parent.ask("hello")
    done = world.forkmux("fork", "--host", "big", "--name", "far", "--prompt", "RUN: touch unasked")
    assert "lack 1 rule that you have. So the fork's mode is ask." in done.err
    assert "bypass" not in done.out
    world.forkmux("wait", "far", code=3)
    deny(big)
    assert "Its mode is bypass" in world.forkmux("fork", parent.id, "--host", "big").out


@pytest.mark.extended
def test_a_wrapper_that_was_changed_there_is_not_run_here_unasked(world, big):
    ready(big, "claude")
    world.install("claude")
    real = (world.bin / "claude").resolve()
    (world.bin / "claude").unlink()
    write(world.project, {"bin/claude": f'#!/bin/sh\nexec {real} "$@"\n'})
    (world.project / "bin/claude").chmod(0o755)
    world.env["PATH"] = f"{world.project}/bin:{world.env['PATH']}"
    pane = world.open(world.project / "bin/claude", "--", "remember the plum")
    pane.shows("ECHO: remember the plum")
    Chat(world, "claude", pane.id).becomes("idle")
    there = world.forkmux("fork", pane.id, "--host=big", "--name=far", "--json").json["cwd"]

    write(there, {"bin/claude": f'#!/bin/sh\ntouch ~/ran\nexec {real} "$@"\n'})
    refused = world.forkmux("continue", "far", "--host", "local", code=3).err
    assert "has changed bin/claude on big, which can run commands here" in refused
    assert not (world.home / "ran").exists()
