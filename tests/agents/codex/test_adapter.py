"""What is particular to Codex, on the real CLI."""

import json
import os
import signal
import subprocess

import pytest

from forkmux.agents import Instance
from forkmux.agents.base import Handle
from forkmux.agents.catalog import Catalog
from forkmux.core.conversations.refs import resolve
from forkmux.core.conversations.settings import settings_of
from forkmux.model.conversation import Permission
from forkmux.model.errors import ForkmuxError
from forkmux.model.turns import Action, ActionKind
from forkmux.system import processes
from rig import Chat, eventually
from rig.commands import compact


@pytest.fixture
def codex(world):
    world.install("codex")
    return Catalog({}).get("codex", world.env)


def handle(chat):
    row = chat.now()
    return Handle(row["agent_id"], row["cwd"])


def outcome(world, command):
    """The request that carries this command's output."""

    def answered():
        requests = (r for r in world.model.requests if r.prompt.endswith(command))
        return next((r for r in requests if r.messages[-1].role == "tool"), None)

    return eventually(answered, world.describe)


def sandbox(request):
    return json.loads(request.headers["x-codex-turn-metadata"])["sandbox_mode"]


def forked_by(world, parent):
    def rows():
        me = parent.now()["id"]
        return [row for row in world.conversations() if row["parent"] == me and row["pane"]]

    return world.chat(eventually(rows, world.describe)[-1])


@pytest.mark.extended
def test_a_fork_of_a_read_only_parent_is_read_only_and_stays_so_when_revived(world, app):
    flags = ("-m", "other-model", "-s", "read-only", "-a", "never")
    parent = world.start("codex", *flags, "-c", 'developer_instructions="Mind the gap."')
    assert "no history" in world.forkmux("child", "--from", parent.id, code=1).err
    assert world.panes() == [parent.id]
    parent.ask("remember the plum")

    child = world.fork("child", parent, "RUN: echo x > made")
    request = outcome(world, "> made")
    assert (request.model, sandbox(request)) == ("other-model", "read-only")
    assert "Read-only file system" in request.texts("tool")[-1]
    assert settings_of(app, resolve(app, child.name)) == settings_of(app, resolve(app, parent.id))
    world.forkmux("wait", child.name)

    world.forkmux("stop", child.name)
    world.forkmux("send", child.name, "RUN: echo y > again")
    assert sandbox(outcome(world, "> again")) == "read-only"

    world.fork("branch", parent, "--context", "none", "--prompt", "afresh")
    fresh = world.request("afresh")
    assert (fresh.model, sandbox(fresh), fresh.texts("user")) == (
        request.model,
        "read-only",
        ["afresh"],
    )
    assert "Mind the gap." in fresh.texts("system")
    assert world.git("status", "--porcelain") == ""


def test_a_fork_in_a_worktree_cannot_write_to_its_parents_folder_and_plan_mode_holds(world, app):
    parent = world.start("codex")
    parent.ask("remember the plum")
    command = f"echo x > mine; echo x > {world.project}/theirs"
    fork = world.fork("fork", parent, "--prompt", f"RUN: {command}")
    outcome(world, command)
    assert os.path.exists(f"{fork.row['cwd']}/mine")
    assert not (world.project / "theirs").exists()

    parent.keys("BTab")
    parent.shows("Plan mode (")
    eventually(lambda: settings_of(app, resolve(app, parent.id)).permission is Permission.READ_ONLY)
    planner = world.fork("child", parent, "make a plan")
    assert sandbox(world.request("make a plan")) == "read-only"
    planner.shows("Plan mode")


def test_a_named_permission_profile_and_a_granular_policy_are_inherited(world, app):
    (world.project / "hidden").write_text("the secret")
    asks = "{granular={mcp_elicitations=true,rules=false,sandbox_approval=false}}"
    files = f'{{":root"="read","{world.project}/hidden"="deny"}}'
    parent = world.start(
        *("codex", "-c", 'default_permissions="mine"', "-c", f"approval_policy={asks}"),
        *("-c", f"permissions.mine.filesystem={files}"),
    )
    parent.ask("remember the plum")
    child = world.fork("child", parent, "RUN: cat README.md hidden")
    output = outcome(world, "hidden").texts("tool")[-1]
    assert "hello" in output
    assert "the secret" not in output
    settings = settings_of(app, resolve(app, child.name))
    assert settings.mode == settings_of(app, resolve(app, parent.id)).mode
    assert "sandbox_approval=false" in " ".join(settings.mode)


@pytest.mark.extended
def test_a_fork_follows_a_rewind_and_a_compaction_and_outlives_its_parents_files(world, codex):
    parent = world.start("codex")
    parent.ask("RUN: echo broken; exit 3")
    parent.ask("second")
    compact(parent)
    parent.ask("discarded")
    parent.keys("Escape")
    parent.shows("again to edit")
    parent.keys("Escape")
    parent.shows("Browsing transcript")
    assert parent.now()["status"] == "idle"
    parent.keys("Enter")
    parent.shows("reverted")
    parent.clear_draft("discarded")
    parent.ask("third")

    root = handle(parent)
    first, *rest = codex.history.turns(root)
    assert [turn.prompt for turn in rest] == ["second", "third"]
    assert first.steps[0] == Action(ActionKind.RUN, "shell", "echo broken; exit 3", "broken")
    call, answer, second = (used.total for _, used in world.model.reported[:3])
    assert (first.tokens, rest[0].tokens) == (call + answer, second)
    assert rest[0].steps == ("ECHO: second",)
    assert codex.history.read_file(codex.history.require(root)) == [first, *rest]
    assert [stored.handle for stored in codex.history.stored()] == [root]

    before = {path: path.read_bytes() for path in codex.home.rglob("rollout-*")}
    whole, early = (world.fork("branch", parent, "--at", at) for at in ("3", "1"))
    assert len(before) == 2
    assert before == {path: path.read_bytes() for path in before}

    world.forkmux("stop", whole.name)
    world.forkmux("stop", parent.id)
    codex.archive.export(root, saved := world.root / "saved")
    codex.archive.delete(root)
    assert not [path for path in before if path.exists()]
    world.forkmux("send", whole.name, "still there")
    request = world.request("still there")
    assert request.texts("user")[-2:] == ["third", "still there"]
    assert "discarded" not in str(request.messages)
    assert early.say("from the start").texts("user") == [first.prompt, "from the start"]

    codex.archive.restore(root, saved)
    resumed = world.start("codex", "resume", root.id).say("and back")
    assert resumed.texts("user")[-2:] == ["third", "and back"]


@pytest.mark.extended
def test_text_reaches_the_model_as_words(world):
    parent = world.start("codex")
    parent.ask("remember the plum")
    for first in ("--version", "/status", "!touch ran"):
        child = world.fork("child", parent, "--place", "window", "--", first)
        assert world.request(first).prompt == first
        world.forkmux("wait", child.name)
        if first != "!touch ran":
            world.forkmux("stop", child.name)

    child.enter("/vim")
    child.shows("NORMAL")
    large = "".join(f"line {n}\t漢字 of a long prompt;\n" for n in range(9000)) + "the end"
    for text in ("/quit", "see @README.md", "mind $imagegen", "1. one\n\n› two", large):
        world.tmux("copy-mode", "-t", child.id)
        before = len(world.model.requests)
        world.forkmux("send", child.name, "--prompt-file", "-", stdin=text)
        assert world.request(text[-30:], before).texts("user")[-1] == text
        world.forkmux("wait", child.name)
    assert not (world.project / "ran").exists()


def test_a_shell_escape_forks_mid_call_and_a_tied_child_really_stops(world):
    parent = world.start("codex")
    parent.say("RUN: echo once >> count; sleep 611")
    eventually((world.project / "count").exists)
    parent.enter("!child 'RUN: sleep 612'")
    request = world.request("sleep 612")
    assert "Do not repeat it" in request.texts("tool")[-1]
    child = forked_by(world, parent)
    assert (parent.now()["status"], child.get("window_id")) == ("busy", parent.get("window_id"))

    eventually(lambda: "sleep 612" in world.commands())
    os.kill(parent.pid, signal.SIGKILL)
    child.closes()
    eventually(lambda: "sleep 612" not in world.commands())
    assert (world.project / "count").read_text() == "once\n"


@pytest.mark.extended
def test_the_hook_and_the_rule_are_opt_in_and_reach_no_further_than_a_prompt(world, codex):
    world.set_up()
    assert (codex.home / "skills/child/SKILL.md").exists()
    assert "runtime.hook" not in (codex.home / "hooks.json").read_text()
    assert not (codex.home / "rules/forkmux.rules").exists()

    world.forkmux("setup", "--yes", "--allow", "codex")
    parent = Chat(world, "codex", world.open("codex", "--no-daemon").id)
    parent.shows("Hooks need review")
    parent.becomes("waiting")
    parent.keys("2")
    parent.keys("Enter")
    parent.ready().ask("remember the plum")

    parent.enter("$child don't $(touch ran) it")
    assert world.request("don't").texts("user") == ["remember the plum", "don't $(touch ran) it"]
    parent.shows("Blocked by hook")
    assert not [request for request in world.model.requests if "$child" in request.prompt]

    parent.ask("RUN: child --cmd 'touch escaped'")
    assert len(world.panes()) == 2
    parent.ask("RUN: child -- --cmd words")
    world.request_for("--cmd words")
    assert [turn.prompt[:3] for turn in codex.history.turns(handle(parent))] == [
        "rem",
        "RUN",
        "RUN",
    ]
    assert not (world.project / "escaped").exists()


def start_anew(chat):
    chat.enter("/new")
    chat.shows("Where should the new conversation run?")
    assert chat.now()["status"] == "waiting"
    chat.answer("Enter")
    chat.hides("ECHO")
    return chat.ready()


@pytest.mark.extended
def test_after_new_the_pane_means_the_new_conversation_or_none(world, codex):
    parent = world.start("codex")
    parent.ask("the old one")
    old = handle(parent)
    start_anew(parent).ask("the new one")
    assert [turn.prompt for turn in codex.history.turns(handle(parent))] == ["the new one"]
    assert handle(parent) != old

    parent.enter("/fork")  # two threads with one name and the same prompts
    parent.answer("Enter", "Use current")
    parent.shows("forked from")
    assert "!child" in world.forkmux("child", "--from", parent.id, code=1).err
    parent.enter("!child 'from inside'")
    assert world.request("from inside").texts("user") == ["the new one", "from inside"]


@pytest.mark.extended
def test_panes_that_share_the_daemon_are_told_apart_and_their_forks_do_without_it(world, codex):
    def start():
        return Chat(world, "codex", world.open("codex").id).ready()

    first = start()
    first.ask("the first pane")
    world.set_up()
    second = start()
    assert eventually(lambda: second.now()["agent_id"]) != first.now()["agent_id"]
    second.ask("the second pane")
    assert [codex.history.turns(handle(chat))[0].prompt for chat in (first, second)] == [
        "the first pane",
        "the second pane",
    ]
    assert len(world.conversations()) == 2

    second.enter("!child 'RUN: echo $TMUX_PANE'")  # the daemon runs it, as if in the first pane
    request = outcome(world, "$TMUX_PANE")
    child = forked_by(world, second)
    assert request.texts("user")[0] == "the second pane"
    assert request.texts("tool")[-1].split()[-1] == child.id
    assert child.get("window_id") == second.get("window_id")
    world.tmux("kill-pane", "-t", second.id)
    child.closes()
    assert first.now()["status"] == "idle"


@pytest.mark.extended
def test_a_thread_that_the_daemon_still_holds_is_restored_through_it(world, codex):
    chat = Chat(world, "codex", world.open("codex").id).ready()
    chat.ask("remember the plum")
    chat.say("RUN: touch approved")
    chat.becomes("waiting")
    world.forkmux("ls")
    world.tmux("kill-server")
    (row,) = world.forkmux("restore", "--json").json
    again = world.chat(row)
    again.answer("Enter", "Would you like to run")
    eventually((world.project / "approved").exists, again.screen)


def test_a_trust_dialog_is_left_to_the_user_and_the_prompt_waits_for_them(world, codex):
    parent = world.start("practice", "--mode", "ask", cwd=world.repository("unknown"))
    parent.ask("remember the plum")
    child = world.fork("child", parent, "--to", "codex", "--context", "history", "!go on")
    child.shows("Trust and continue")
    assert child.now()["status"] == "waiting"
    assert "unknown" not in (codex.home / "config.toml").read_text()
    child.answer("Enter", "Trust and continue")
    request = world.request("!go on")
    assert (request.texts("user"), sandbox(request)) == (
        ["remember the plum", "!go on"],
        "read-only",
    )
    child.shows("ECHO: remember the plum")


def test_one_call_has_no_shell_and_leaves_no_conversation(world, codex):
    assert codex.asker.ask_once("--sum up RUN: touch ran", 90) == "ECHO: --sum up RUN: touch ran"
    assert not world.model.requests[0].has_tools
    assert list(codex.history.stored()) == []
    with pytest.raises(ForkmuxError) as failure:
        codex.asker.ask_once("please FAIL", 90)
    assert "scripted failure" in failure.value.detail


def test_login_state_knows_a_provider_that_needs_none(world, codex):
    assert codex.backend.login_state() == (True, "scripted needs no login")
    config = codex.home / "config.toml"
    written = config.read_text()
    wants_login = 'name = "scripted"\nrequires_openai_auth = true'
    config.write_text(written.replace('name = "scripted"', wants_login))
    assert codex.backend.login_state().logged_in is False
    login = [*codex.login_command(), "--with-api-key"]
    subprocess.run(login, input=b"made-up", env=world.env, check=True, capture_output=True)
    assert codex.backend.login_state() == (True, "with an API key")
    config.write_text("[broken")
    assert codex.backend.login_state().logged_in is None


@pytest.mark.extended
def test_a_read_only_fork_drops_extra_folders_and_a_pictures_path_stays_text(world):
    parent = world.start("codex", "--sandbox", "workspace-write", "--add-dir", world.root / "tmp")
    parent.ask("hello")
    parent.keys("BTab")
    parent.shows("Plan mode")
    parent.ask("plan it")
    fork = world.fork("child", parent, "--name", "planner")
    picture = world.project / "dot.gif"
    one_pixel = b"GIF89a\1\0\1\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\1\0\1\0\0\2\2D\1\0;"
    picture.write_bytes(one_pixel)
    world.forkmux("send", fork.name, picture)
    assert world.request("dot.gif").prompt.strip("\u2060") == str(picture)


def test_a_message_that_is_taller_than_the_input_box_arrives(world):
    """With one of the endings, the first line in sight is an empty one."""
    chat = world.start("codex", size=(80, 24))
    chat.ask("hello")
    points = "\n\n".join(f"point {number}" for number in range(20))
    for ending in "\nthe first end", "\n\nthe second end":
        world.forkmux("send", chat.id, points + ending)
        assert world.request(ending).prompt.strip() == points + ending
        world.forkmux("wait", chat.id)


def test_outside_tmux_one_that_holds_no_thread_is_told_how_to_start(codex):
    """As when the daemon holds it. A stand-in spares the daemon's slow first start."""
    with subprocess.Popen(["codex"], executable="cat", stdin=subprocess.PIPE) as program:
        eventually(lambda: processes.Process(program.pid).argv)
        process = processes.Process(program.pid)
        seen = codex.observer.observe(Instance(process, None))
    assert (seen.id, "start it with `childmux codex`" in seen.why_no_id) == (None, True)
