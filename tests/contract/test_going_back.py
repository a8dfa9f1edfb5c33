"""Checkpoints from each real agent's own hooks, and every command that uses them."""

import shlex
from pathlib import Path

import pytest

from rig import eventually
from rig.commands import compact
from rig.repositories import commit, git_state, read, write
from rig.turns import store_of

AGENTS = ["claude", "codex", "gemini", "opencode"]
UNASKED = {
    "claude": ["--allowedTools=Bash"],
    "codex": ["--sandbox=workspace-write"],
    "gemini": ["--approval-mode=yolo"],
    "opencode": [],
    "pi": [],
}
CHECK = "! grep -q broken app.txt"


def log(world, ref):
    return world.forkmux("log", ref, "--json").json


def blame(world, place, **options):
    return world.forkmux("blame", place, "--json", **options).json


def talk_through_every_kind_of_turn(world, chat):
    project = world.project
    chat.ask("RUN: printf 'one\\ntwo\\n' | tee app.txt")
    write(project, {"mine.txt": "by hand\n"})
    chat.ask("RUN: sed -i.log s/two/three/ app.txt")
    commit(world, project)

    chat.say("RUN: echo half | tee half.txt; tail -f README.md")
    eventually(lambda: "tail" in world.programs(), world.describe)
    chat.interrupt()

    chat.say("RUN: sh wait.log; echo late | tee late.txt")
    eventually(lambda: world.commands("sh wait.log"), world.describe)
    chat.enter("and mind the plum")
    chat.shows("mind the plum")
    write(project, {"go.log": "go\n"})
    eventually(
        lambda: any("mind the plum" in str(request.body) for request in world.model.requests),
        world.describe,
    )
    chat.becomes("idle")

    compact(chat)
    chat.ask("RUN: mv app.txt old.log; (echo broken; cat old.log) | tee app.txt")
    chat.ask("RUN: echo last | tee last.txt")


@pytest.mark.parametrize("agent", [*AGENTS, pytest.param("pi", marks=pytest.mark.extended)])
@pytest.mark.extended
def test_log_blame_bisect_fork_and_rewind(world, agent):
    other = AGENTS[AGENTS.index(agent) - 1] if agent in AGENTS else "claude"
    world.install(agent, other)
    project = world.project
    waiting = "while ! test -s go.log; do sleep 0.1; done\n"
    write(project, {".gitignore": "*.log\n", "wait.log": waiting, "go.log": ""})
    world.set_up()
    chat = world.start(agent, *UNASKED[agent])
    talk_through_every_kind_of_turn(world, chat)
    assert not [r for r in world.model.requests if "runtime.checkpoint" in str(r.body)]

    changed = [["app.txt"], ["app.txt"], ["half.txt"], ["late.txt"], [], ["app.txt"], ["last.txt"]]
    eventually(lambda: log(world, chat.id)[-1]["doubt"] is None)  # OpenCode does not await its end
    turns = log(world, chat.id)
    assert [(turn["files"], turn["checkpoint"]) for turn in turns] == [(c, True) for c in changed]
    assert (turns[1]["edited_before"], turns[4]["prompt"]) == (["mine.txt"], "and mind the plum")
    assert "-two\n+three\n" in world.forkmux("diff", chat.id, "--turn", "2").out

    for place, turn in {"app.txt:1": 6, "app.txt:2": 1, "half.txt:1": 3, "late.txt:1": 4}.items():
        found = blame(world, place)
        assert (found["conversation"]["pane"], found["turn"]) == (chat.id, turn), place
    found = blame(world, "app.txt:3")
    assert (found["prompt"], found["certain"]) == ("RUN: sed -i.log s/two/three/ app.txt", True)
    assert found["answer"].startswith("DONE")
    assert blame(world, "mine.txt:1")["conversation"] is None

    before = read(project), git_state(world, project)
    broke = world.forkmux("bisect", chat.id, "--check", CHECK, "--json").json
    assert (broke["turn"], broke["files"]) == (6, ["app.txt"])
    again = *shlex.split(broke["command"])[1:], "--to", other, "--context", "history"
    fork = world.chat(world.forkmux(*again, "--prompt", "try again", "--json").json)
    assert world.request_for("try again").texts("user")[-2].endswith("and mind the plum")
    then = {name: text for name, text in before[0].items() if not name.endswith(".log")}
    then = {name: text for name, text in then.items() if name != "last.txt"}
    then["app.txt"] = "one\nthree\n"
    assert read(fork.row["cwd"]) == then
    world.forkmux("wait", fork.name)
    assert [turn["files"] for turn in log(world, fork.name)] == [*changed[:5], []]
    assert blame(world, "app.txt:2", cwd=Path(fork.row["cwd"]))["turn"] == 2
    world.forkmux("stop", fork.name)
    assert (read(project), git_state(world, project)) == before

    window = chat.get("window_id")
    rewound = world.chat(world.forkmux("rewind", chat.id, "--at", "2", "--yes", "--json").json)
    tracked = {name: text for name, text in read(project).items() if not name.endswith(".log")}
    assert tracked == {name: then[name] for name in then.keys() - {"half.txt", "late.txt"}}
    assert (git_state(world, project), rewound.get("window_id")) == (before[1], window)
    assert world.conversation("proj")["status"] == "closed"
    assert len(rewound.ready().ask("what now?").texts("user")) == 3
    assert [turn["files"] for turn in log(world, rewound.name)] == [*changed[:2], []]

    world.forkmux("undo")
    assert (read(project), git_state(world, project)) == before
    assert world.chat("proj").get("window_id") == window


def test_claude_code_keeps_its_project_and_gives_a_queued_prompt_its_own_files(world):
    world.install("claude")
    world.run("git", "init", "--quiet", "inner")
    world.set_up()
    chat = world.start("claude", "--allowedTools=Bash")
    chat.ask("RUN: cd inner; echo one > ../one.txt")
    chat.say("answer SLOW")
    chat.enter(f"RUN: echo two > {world.project}/two.txt")
    chat.shows("two.txt")
    world.model.release()
    eventually((world.project / "two.txt").exists, world.describe)
    chat.becomes("idle")
    chat.ask("FAIL")
    # After an error, it is idle before its hook has run.
    eventually(lambda: [one.moment for one in store_of(world).read()].count("end") == 4)
    write(world.project, {"mine.txt": "after the error\n"})
    turns = [(turn["files"], turn["checkpoint"], turn["doubt"]) for turn in log(world, chat.id)]
    assert turns == [(files, True, None) for files in (["one.txt"], [], ["two.txt"], [])]


def test_a_child_that_works_during_its_parents_turn_has_its_own_turn_and_says_it_is_shared(world):
    world.install("claude")
    world.script("until-there", 'while ! test -e "$1"; do sleep 0.1; done')
    world.set_up()
    chat = world.start("claude", "--allowedTools=Bash")
    chat.say("RUN: until-there childs.txt; touch parents.txt")
    eventually(lambda: world.commands("until-there"))
    task = "RUN: touch childs.txt; until-there ~/go; echo a > late.txt"
    child = world.fork("child", chat, "--prompt", task)
    chat.shows("DONE")
    chat.becomes("idle")
    (world.home / "go").touch()
    world.forkmux("wait", child.name)
    parents, own = log(world, child.name)
    assert (parents["inherited_from"], parents["doubt"]) == ("proj", "shared")
    assert (own["files"], own["doubt"]) == (["childs.txt", "late.txt", "parents.txt"], "shared")
    found = blame(world, "late.txt:1")
    assert (found["conversation"]["name"], found["certain"]) == (child.name, True)


def test_codex_takes_none_until_the_user_has_reviewed_the_hooks(world):
    world.install("codex")
    assert "Hooks need review" in world.forkmux("setup", "--yes").out
    assert "trusted_hash" not in (world.home / ".codex/config.toml").read_text()
    pane = world.open("codex", "--no-daemon")
    pane.shows("Hooks need review")
    assert not (world.state / "checkpoints").exists()
