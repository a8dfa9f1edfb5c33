"""On the real Claude Code: which conversation is forked, and what the fork inherits."""

import json
import re
import shutil

import pytest

from forkmux.core.conversations.refs import resolve
from rig import eventually
from rig.commands import compact, take_back
from rig.world import REPOSITORY

MAY_FORK = "--allowedTools=Bash(child:*)"


def transcripts(world):
    return sorted((world.home / ".claude/projects").glob("*/*.jsonl"))


def fork_of(world, parent):
    """The pane of the parent's only open fork."""
    (row,) = eventually(
        lambda: [r for r in world.conversations() if r["parent"] and r["pane"] != parent.id],
        world.describe,
    )
    return world.chat(row)


def tools(request):
    return {tool["name"] for tool in request.body["tools"]}


def install_plugin(world):
    world.install("claude")
    world.run("claude", "plugin", "marketplace", "add", REPOSITORY)
    world.run("claude", "plugin", "install", "forkmux@forkmux")


@pytest.mark.parametrize("installed", ["setup", "plugin", "setup and plugin"])
def test_slash_child_forks_once_and_costs_the_parent_no_model_call(world, installed):
    world.install("claude")
    if "setup" in installed:
        world.set_up()
    if "plugin" in installed:
        install_plugin(world)
    parent = world.start("claude", "--permission-mode", "acceptEdits")
    parent.ask("the word is plum")

    parent.enter('/child --name helper fix Ann\'s "flaky" $(tests)')

    request = world.request("flaky")
    assert request.texts("user") == ["the word is plum", 'fix Ann\'s "flaky" $(tests)']
    assert request.texts("assistant") == ["ECHO: the word is plum"]
    world.chat("helper").shows("accept edits on")
    parent.ask("and now")
    assert [r.prompt for r in world.model.requests] == [*request.texts("user"), "and now"]
    assert len(world.panes()) == 2


def test_the_plugin_says_when_forkmux_is_missing(world):
    install_plugin(world)
    parent = world.start("claude", env={"PATH": f"{world.bin}:/usr/bin:/bin"})
    parent.enter("/child do the task")
    parent.shows("forkmux is not installed")
    assert world.model.requests == []


def test_the_hook_runs_for_slash_child_alone(world):
    world.install("claude")
    world.set_up()
    path, log = world.home / ".claude/settings.json", world.home / "hook calls"
    settings = json.loads(path.read_text())
    (group,) = settings["hooks"]["UserPromptExpansion"]
    group["hooks"][0]["command"] = f"(cat; echo) >> '{log}'"
    path.write_text(json.dumps(settings))
    (world.home / ".claude/commands/children.md").write_text("count the children")
    parent = world.start("claude")

    parent.ask("RUN: echo child")
    parent.enter("/children please")
    world.request("count the children")
    parent.becomes("idle").enter("/child task")

    # With no hook to answer it, the model is told not to take the task on.
    assert "no child was opened" in world.request("forkmux doctor").prompt
    assert [json.loads(line)["command_name"] for line in log.read_text().split("\n") if line] == [
        "child"
    ]


def test_a_tool_call_forks_its_caller_and_the_fork_does_the_task_without_forking_again(world):
    parent = world.start("claude", MAY_FORK)
    parent.ask("the word is plum")
    world.start("claude").ask("the word is kiwi")  # in the same folder, and it wrote last

    parent.enter("RUN: child count the plums")

    request = world.request_for("count the plums")
    assert request.texts("user") == [
        "the word is plum",
        "RUN: child count the plums",
        request.prompt,
    ]
    assert "Do not run it again" in request.texts("tool")[-1]
    assert "interrupted" not in " ".join(said.text for said in request.messages[-4:])
    child = fork_of(world, parent)
    child.shows("ECHO: count the plums")
    parent.shows("DONE:")
    assert child.get("window_id") == parent.get("window_id")
    assert len(world.panes()) == 3


def test_a_pane_means_the_outer_conversation_while_it_runs_claude_as_a_tool(world):
    parent = world.start("claude", "--allowedTools=Bash(claude:*)")
    parent.enter("RUN: claude -p 'inner HOLD' --tools=  </dev/null")
    world.request_for("inner HOLD")

    world.fork("child", parent, "which one")

    assert world.request("which one").texts("user")[0].startswith("RUN: claude -p")
    assert len(world.conversations()) == 2


def test_after_clear_the_new_conversation_is_forked_and_the_old_keeps_its_fork(world):
    parent = world.start("claude")
    parent.ask("before the clear")
    first = world.fork("branch", parent)
    old = parent.now()
    parent.enter("/clear")
    eventually(lambda: parent.now()["agent_id"] != old["agent_id"], parent.screen)
    parent.ask("after the clear")

    second = world.fork("child", parent, "the task")

    assert world.request("the task").texts("user") == ["after the clear", "the task"]
    assert first.now()["parent"] == old["id"] != second.row["parent"]


@pytest.mark.extended
def test_after_left_the_background_conversation_is_forked_beside_its_viewer(world, app):
    parent = world.start("claude", MAY_FORK, "--disallowedTools=Write")
    parent.ask("before left")
    world.fork("branch", parent, "--name", "early")
    old = parent.now()

    parent.keys("Left")
    parent.shows("moved to the background")
    eventually(lambda: parent.now()["agent_id"] not in (None, old["agent_id"]), parent.screen)
    # The list has an input box too, which would start another conversation.
    viewer = resolve(app, parent.becomes("idle").id)
    assert not viewer.agent.input.deliver(viewer.instance, "too early")
    parent.keys("Escape")
    parent.hides("moved to the background")
    # Claude Code can leave the screen half drawn here, until the pane's size changes.
    world.tmux("resize-window", "-t", parent.id, "-x", 199)
    world.forkmux("send", parent.id, "after left")
    world.request("after left")
    parent.becomes("idle").enter("RUN: child --name late the task")

    request = world.request_for("the task")
    assert request.texts("user")[:2] == ["before left", "after left"]
    assert "Write" not in tools(request)
    late = world.chat(eventually(lambda: world.conversation("late")))
    assert late.get("window_id") == parent.get("window_id")
    assert late.row["parent"] == world.conversation("early")["parent"] == parent.now()["id"]


@pytest.mark.extended
def test_a_viewer_stands_for_the_background_conversation_that_it_shows_now(world):
    viewer = world.start("claude", "--name", "plum")
    viewer.ask("the word is plum")
    viewer.keys("Left")
    viewer.shows(re.compile("(?m)^❯ . plum"))
    world.run("claude", "--bg", "--name", "kiwi", "the word is kiwi")
    world.request("kiwi")
    jobs = {row["name"]: row["sessionId"] for row in world.run("claude", "agents", "--json").json}

    def panes():
        return {row["agent_id"]: row["pane"] for row in world.conversations()}

    def cursor():
        return re.findall(r"(?m)^❯\W*(\w+)", viewer.screen())[:1]

    viewer.shows("kiwi")
    while (before := cursor()) != ["kiwi"]:
        viewer.keys("Up")
        eventually(lambda: cursor() != before, viewer.screen)
    viewer.keys("Enter")
    eventually(lambda: panes() == {jobs["kiwi"]: viewer.id, jobs["plum"]: None}, world.describe)
    attached = world.open("claude", "attach", jobs["plum"][:8])
    eventually(lambda: panes() == {jobs["kiwi"]: viewer.id, jobs["plum"]: attached.id}, panes)

    world.fork("branch", viewer, "--prompt", "which word")
    assert world.request("which word").texts("user") == ["the word is kiwi", "which word"]


def test_without_history_nothing_opens(world):
    parent = world.start("claude")
    assert "no history" in world.forkmux("child", "--from", parent.id, "task", code=1).err
    parent.ask("hello there")
    folder = transcripts(world)[0].parent
    folder.rename(world.root / "lost")
    folder.touch()  # or Claude Code's last records of the turn could start the file again
    assert "no history" in world.forkmux("child", "--from", parent.id, "task", code=1).err
    assert world.panes() == [parent.id]


def test_a_long_odd_folder_name_behind_a_symlink_is_no_obstacle(world):
    folder = world.home / ("v1.2 漢字 😀 " + "x" * 200)
    folder.mkdir()
    (world.home / "link").symlink_to(folder)
    parent = world.start("claude", cwd=world.home / "link", env={"PWD": world.home / "link"})
    parent.ask("the word is plum")

    child = world.fork("child", parent, "the task")

    assert world.request("the task").texts("user") == ["the word is plum", "the task"]
    assert child.row["cwd"] == str(folder)
    # Where Claude Code's own list of this folder's conversations looks.
    first, second = transcripts(world)
    assert first.parent == second.parent


def test_a_fork_has_the_mode_that_its_parent_shows_now(world):
    parent = world.start("claude", "--dangerously-skip-permissions")
    parent.ask("hello there")
    world.fork("branch", parent).shows("bypass permissions on")
    world.fork("branch", parent, "--no-dangerously-skip-permissions").shows("manual mode on")

    for mode in ("manual mode on", "accept edits on", "plan mode on"):
        parent.keys("BTab")
        parent.shows(mode)
    world.fork("branch", parent).shows("plan mode on")


def test_a_fork_keeps_restrictions_and_model_and_allowing_bypass_is_not_bypass(world):
    parent = world.start(
        *("claude", "--allow-dangerously-skip-permissions", "--model", "haiku"),
        *("--disallowedTools", "Write", "Edit"),
    )
    original = parent.ask("hello there")

    child = world.fork("child", parent, "RUN: touch made")

    request = world.request("touch made")
    assert "haiku" in request.model
    # Word for word, so that the parent's prompt cache serves the fork.
    assert request.body["tools"] == original.body["tools"]
    assert request.body["system"] == original.body["system"]
    assert tools(request) & {"Bash", "Write", "Edit"} == {"Bash"}
    child.becomes("waiting")
    assert not (world.project / "made").exists()

    parent.enter("/model sonnet")
    parent.answer("Enter", "Yes, switch")
    parent.shows("Set model to")
    world.fork("branch", parent, "--prompt", "just switched")
    assert "sonnet" in world.request("just switched").model
    parent.ask("hello again")
    world.fork("branch", parent, "--context", "none", "--prompt", "a turn later")
    assert "sonnet" in world.request("a turn later").model


def test_a_branch_with_no_message_revives_as_it_was_even_after_a_clean_out(world):
    parent = world.start("claude", "--permission-mode", "plan")
    parent.ask("the word is plum")
    branch = world.fork("branch", parent, "--name", "quiet").ready()
    parent.ask("said after the branch")
    world.forkmux("stop", "quiet")
    branch.closes()
    shutil.rmtree(world.home / ".claude/projects")

    world.forkmux("jump", "quiet")

    revived = world.chat("quiet").ready()
    revived.shows("plan mode on")
    assert revived.say("still there?").texts("user") == ["the word is plum", "still there?"]


def test_forks_and_reads_follow_a_rewind_and_cross_a_compaction(world):
    parent = world.start("claude")
    parent.ask("turn one")
    parent.ask("a wrong turn")
    take_back(parent, "a wrong turn")
    parent.ask("turn two")
    compact(parent)

    world.fork("branch", parent, "--prompt", "from the end")
    summary, *_, prompt = world.request("from the end").texts("user")
    assert ("summary" in summary, prompt) == (True, "from the end")
    parent.ask("turn three")
    for keep, kept in [(0, []), (1, ["turn one"])]:
        world.fork("branch", parent, "--at", keep, "--prompt", f"kept {keep}")
        assert world.request(f"kept {keep}").texts("user") == [*kept, f"kept {keep}"]
    digest = world.forkmux("digest", parent.id).out
    assert [turn in digest for turn in ("turn one", "turn two", "turn three")] == [True] * 3
    assert "wrong" not in digest


def test_an_empty_settings_file_stops_no_fork(world):
    (world.home / "empty.json").write_text("\n")
    parent = world.start("claude", "--settings", world.home / "empty.json")
    parent.ask("the word is plum")
    world.fork("child", parent, "which word?")
    assert world.request("which word?").texts("user")[0] == "the word is plum"
