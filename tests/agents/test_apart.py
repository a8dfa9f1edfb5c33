"""A fork takes over none of its parent's jobs, goals, plans or tool output. On the real CLIs."""

import json
import re
from pathlib import Path

import pytest

from rig import eventually

JOB = {"cron": "0 3 1 1 *", "prompt": "deploy now", "recurring": True}
LONG_OUTPUT = "RUN: seq 1 40000"


def use(chat, tool, **arguments):
    """Have the model call a tool, and return the result."""
    prompt = f"TOOL: {tool} {json.dumps(arguments)}"
    before = len(chat.world.model.requests)
    chat.world.forkmux("send", chat.id, prompt)
    chat.world.forkmux("wait", chat.id)
    return chat.world.model.requests[before:][-1].texts("tool")[-1]


def whole(request):
    return json.dumps(request.body)


def told(request, pattern):
    """The last path like this that the model was given."""
    return Path(re.findall(rf"/[^\s\"\\`']*{pattern}", whole(request))[-1])


def come_back(world, name):
    """Delete a fork, bring it back and open it."""
    world.forkmux("rm", name, "--yes")
    world.forkmux("undo")
    world.forkmux("jump", name)
    return world.chat(name).ready()


def unmarked(messages):
    return json.loads(
        json.dumps(messages), object_hook=lambda o: {k: o[k] for k in o if k != "cache_control"}
    )


def claude_with_jobs(world):
    parent = world.start("claude", "--allowedTools=Bash")
    parent.ask("hello there")
    use(parent, "CronCreate", **JOB)
    wake_up = {"delaySeconds": 3000, "prompt": "/loop deploy later", "reason": "r", "noop": False}
    parent.enter(f"/loop TOOL: ScheduleWakeup {json.dumps(wake_up)}")
    parent.shows("DONE: Next wakeup")
    use(parent, "Bash", command="sleep 600", run_in_background=True)
    return parent


def test_claude_codes_jobs_goal_and_background_tasks_stay_with_the_parent(world):
    parent = claude_with_jobs(world)
    assert "deploy later" in use(parent, "CronList")
    parent.enter("/goal all tests pass")
    parent.shows("/goal active")
    seen = eventually(lambda: [r for r in world.model.requests if "Stop hook" in whole(r)])[0]
    parent.becomes("idle")

    side = world.fork("fork", parent, "--name", "side", "--prompt", "a task of its own")

    request = world.request("a task of its own")
    assert (request.body["system"], request.body["tools"]) == (
        seen.body["system"],
        seen.body["tools"],
    )
    shared = len(seen.body["messages"]) - 1  # the last one changes its form once it is not last
    assert unmarked(request.body["messages"][:shared]) == unmarked(seen.body["messages"][:shared])
    assert "stay with the original conversation" in whole(request)
    assert "didn't finish" not in whole(request)
    assert "deploy" not in use(side, "CronList")
    assert "/goal active" not in side.screen()

    # Its own job is its own in turn, and outlasts a deletion.
    use(side, "CronCreate", **JOB | {"prompt": "the fork's job"})
    earlier = world.fork("branch", parent, "--at", "2")
    for fork in (earlier, world.fork("branch", side)):
        assert "No scheduled jobs" in use(fork, "CronList")
    side = come_back(world, "side")
    jobs = use(side, "CronList")
    assert "the fork's job" in jobs
    assert "deploy" not in jobs
    assert "/goal active" not in side.screen()
    assert "/goal active" in parent.screen()


@pytest.mark.extended
def test_claude_codes_jobs_stay_with_the_parent_after_a_compaction(world):
    parent = claude_with_jobs(world)
    helper = {"prompt": "HOLD", "description": "a helper", "run_in_background": True}
    parent.enter(f"TOOL: Agent {json.dumps(helper)}")
    parent.shows("Waiting for 1 background agent")
    parent.enter("/compact")
    parent.shows("Compacted")
    parent.say("after the summary")
    parent.shows("ECHO: after the summary")
    seen = parent.say("and once more")
    parent.shows("ECHO: and once more")
    assert "is still running" in whole(seen)

    side = world.fork("fork", parent, "--name", "side", "--prompt", "a task of its own")

    request = world.request("a task of its own")
    shared = len(seen.body["messages"]) - 1
    assert unmarked(request.body["messages"][:shared]) == unmarked(seen.body["messages"][:shared])
    assert "stay with the original conversation" in whole(request)
    assert "No scheduled jobs" in use(side, "CronList")
    assert "didn't finish" not in side.screen()
    assert "<task-id>" not in whole(request)


@pytest.mark.parametrize("folder", [None, "notes/plans"])
@pytest.mark.extended
def test_each_claude_code_fork_has_a_copy_of_the_plan(world, folder):
    settings = ["--settings", json.dumps({"plansDirectory": folder})] if folder else []
    parent = world.start("claude", "--permission-mode", "plan", *settings)
    pattern = r"/plans/[\w-]+\.md"
    plan = told(parent.ask("hello there"), pattern)
    use(parent, "Write", file_path=str(plan), content="the parent's")

    def fork_with_plan(verb, source, name, inherited):
        fork = world.fork(verb, source, "--name", name, "--prompt", f"I am {name}")
        own = told(world.request(f"I am {name}"), pattern)
        assert inherited in use(fork, "Read", file_path=str(own))
        use(fork, "Write", file_path=str(own), content=f"of {name}")  # with no dialog
        return fork, own

    side, sides = fork_with_plan("fork", parent, "side", "the parent's")
    _, deeps = fork_with_plan("branch", side, "deep", "of side")
    assert [path.read_text() for path in (plan, sides, deeps)] == [
        "the parent's",
        "of side",
        "of deep",
    ]
    if folder:
        assert sides.parent == deeps.parent == Path(side.row["cwd"], folder)
        return
    world.forkmux("rm", "side", "--yes")
    assert list(plan.parent.iterdir()) == [plan]
    world.forkmux("undo")
    assert [sides.read_text(), deeps.read_text()] == ["of side", "of deep"]


@pytest.mark.extended
def test_a_claude_code_fork_reads_long_output_without_asking_and_without_its_parent(world):
    parent = world.start("claude", "--allowedTools=Bash")
    pattern = r"/tool-results/\w+\.txt"
    original = told(parent.ask(LONG_OUTPUT), pattern)
    side = world.fork("fork", parent, "--name", "side")
    original.unlink()

    deep = world.fork("fork", side, "--name", "deep", "--prompt", "where is it")

    copy = told(world.request("where is it"), "/tool-results") / original.name
    assert deep.row["agent_id"] in copy.parts
    assert "39999" in use(come_back(world, "deep"), "Read", file_path=str(copy), offset=39990)


def test_a_claude_code_fork_gets_only_the_output_of_calls_in_its_history(world):
    first = world.start("claude", "--allowedTools=Bash")
    inherited = told(first.ask(LONG_OUTPUT), r"/tool-results/\w+\.txt")
    foreign = world.home / ".claude/projects/-other/1111-2222/tool-results/secret.txt"
    foreign.parent.mkdir(parents=True)
    foreign.write_text("another project's")
    resuming = "--resume", first.now()["agent_id"], "--fork-session"
    parent = world.start("claude", "--allowedTools=Bash", *resuming)
    parent.ask(f"RUN: echo {foreign}")

    side = world.fork("fork", parent, "--name", "side")

    copies = world.home.glob(f".claude/projects/*/{side.row['agent_id']}/tool-results/*")
    assert [copy.name for copy in copies] == [inherited.name]


@pytest.mark.extended
def test_a_gemini_fork_has_a_copy_of_the_plan_and_of_long_output(world):
    parent = world.start("gemini", "--approval-mode=yolo")
    output = told(parent.ask(LONG_OUTPUT), r"/tool-outputs/[\w/.-]+\.txt")
    parent.press_until("BTab", "auto-accept edits")
    parent.press_until("BTab", "to manual")
    plan = told(parent.ask("make a plan"), "/plans") / "work.md"
    use(parent, "write_file", file_path=str(plan), content="the parent's")

    world.fork("fork", parent, "--name", "side", "--prompt", "I am the fork")

    request = world.request("I am the fork")
    own = told(request, "/plans") / plan.name
    copy = told(request, "/outputs") / output.name
    world.forkmux("wait", "side")
    assert own.read_text() == "the parent's"
    use(world.chat("side"), "write_file", file_path=str(own), content="the fork's")
    world.forkmux("rm", "side", "--yes")
    assert not own.exists()
    assert not copy.exists()
    world.forkmux("undo")
    world.forkmux("jump", "side")
    side = world.chat("side")
    assert "39999" in use(side, "read_file", file_path=str(copy), start_line=39990)
    assert (plan.read_text(), own.read_text()) == ("the parent's", "the fork's")


@pytest.mark.extended
def test_an_opencode_fork_has_a_copy_of_the_plan(world):
    parent = world.start("opencode", "--agent=plan", env={"OPENCODE_EXPERIMENTAL_PLAN_MODE": "1"})
    pattern = r"/plans/[\w-]+\.md"
    plan = told(parent.ask("hello there"), pattern)
    use(parent, "write", filePath=str(plan), content="the parent's")

    world.fork("branch", parent, "--name", "side", "--prompt", "I am the fork")

    own = told(world.request("I am the fork"), pattern)
    assert own != plan
    assert own.read_text() == "the parent's"


def test_codexs_goal_and_queue_stay_with_the_parent(world):
    parent = world.start("codex")
    parent.ask("hello there")
    parent.enter("/goal all tests pass")
    parent.shows("Pursuing goal")
    parent.enter("/goal pause")
    parent.becomes("idle").say("think HOLD")
    world.run("codex", "queue", f"--thread={parent.now()['agent_id']}", "--message=queued words")

    side = world.fork("branch", parent, "--name", "side", "--prompt", "a task of its own")

    assert "goal stays with the original conversation" in whole(world.request("a task of its own"))
    world.forkmux("wait", "side")
    side.enter("/goal ")
    side.shows("No goal is currently set")
    assert "queued words" not in side.screen()


@pytest.mark.extended
def test_kimi_codes_jobs_and_background_tasks_stay_with_the_parent(world):
    parent = world.start("kimi", "--auto")
    parent.ask("hello there")
    use(parent, "CronCreate", **JOB)
    use(parent, "Bash", command="sleep 600", run_in_background=True, description="a server")

    side = world.fork("branch", parent, "--name", "side", "--prompt", "a task of its own")

    request = world.request("a task of its own")
    assert "deploy now" not in use(side, "CronList")
    assert "lost contact" not in whole(request)
    assert "stay with the original conversation" in whole(request)
    assert "deploy now" in use(parent, "CronList")
    assert world.commands("sleep 600")


@pytest.mark.extended
def test_a_narrowed_kimi_code_fork_has_none_of_its_parents_approvals(world):
    parent = world.start("kimi")
    parent.say("RUN: touch made")
    parent.becomes("waiting").answer("2")  # for this session
    eventually((world.project / "made").exists)
    parent.becomes("idle")
    maker = world.start("practice", "--mode", "edit")

    maker.ask(f"RUN: child --from {parent.id} --name kid")

    world.forkmux("send", "kid", "RUN: touch made")
    world.forkmux("wait", "kid", code=3)
