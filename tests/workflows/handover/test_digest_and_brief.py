import json

import pytest

from forkmux.agents.practice.store import Store, entry

KEY = "ghp_" + "a1B2" * 9


@pytest.fixture
def transcript(world):
    said = [
        entry("user", f"Deploy with {KEY} \x1b[31mnow"),
        entry("tool", "noise " * 5000, command="make", code=0),
        entry("tool", "no such host", command="make deploy", code=2),
        entry("assistant", "It failed because the host is gone."),
    ]
    Store(world.env).begin("talk", str(world.project), said)
    return Store(world.env).transcript("talk")


def test_a_file_a_pipe_and_a_conversation_give_the_same_digest(world):
    chat = world.start()
    chat.ask("RUN: seq 5000; echo broken; false")
    path = Store(world.env).transcript(chat.now()["agent_id"])
    text = world.forkmux("digest", path).out
    assert "- Ran `seq 5000; echo broken; false`, which failed: ..." in text
    assert "\n17\n" not in text
    (world.project / "proj").write_text("A file that shares the conversation's name.")
    assert world.forkmux("digest", "proj").out == world.forkmux("digest").out == text
    assert world.forkmux("digest", "-", stdin=path.read_text()).out == text
    assert world.run("bash", "-c", f"forkmux digest <(cat {path})").out == text


def test_a_digest_is_safe_to_print_and_masks_on_request(world, transcript):
    assert f"Deploy with {KEY} ␛[31mnow" in world.forkmux("digest", transcript).out
    assert not world.state.exists()
    result = world.forkmux("digest", transcript, "--mask", "--json")
    assert (KEY in result.out, result.json["secrets"]) == (False, 1)
    assert result.err == "Masked 1 likely secret.\n"
    failures = [action["failure"] for action in result.json["turns"][0]["actions"]]
    assert failures == [None, "no such host"]


def test_a_budget_bounds_the_output(world):
    Store(world.env).begin("long", "/", [entry("user", f"ask {n} " * 99) for n in range(50)])
    path = Store(world.env).transcript("long")
    assert 1000 < len(world.forkmux("digest", path, "--budget", "2000").out) <= 2000
    assert "at least 500" in world.forkmux("digest", path, "--budget", "5", code=2).err


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"", "is not a transcript"),
        (b'{"name": "package", "type": "module"}\n', "is not a transcript"),
        (bytes(range(256)) * 9, "is not a transcript"),
        (None, "does not exist"),
    ],
)
def test_a_file_that_is_no_transcript_is_called_that(world, content, complaint):
    if content is not None:
        (world.project / "a.jsonl").write_bytes(content)
    assert f"a.jsonl {complaint}." in world.forkmux("digest", "a.jsonl", code=1).err


def test_a_brief_is_free_and_masked_unless_asked(world, transcript):
    result = world.forkmux("brief", transcript)
    assert "- It failed because the host is gone. (agent, turn 1)" in result.out
    assert (KEY in result.out, result.err) == (False, "Masked 1 likely secret.\n")
    assert KEY in world.forkmux("brief", transcript, "--no-mask").out
    world.configure('summarize = "practice"\n')
    assert world.forkmux("brief", transcript, "--no-summarize").out == result.out
    assert world.model.requests == []
    assert world.forkmux("brief", transcript, "--json").json["summarizer"] == "practice"


def test_a_summarizer_gets_one_masked_call_with_no_tools_and_saves_nothing(world, transcript):
    world.install("claude")
    result = world.forkmux("brief", transcript, "--summarize", "claude", "--no-mask")
    (request,) = world.model.requests
    assert "no such host" in request.prompt
    assert (KEY in request.prompt, request.has_tools) == (False, False)
    assert "ECHO: " in result.out
    assert result.err.startswith("Asking claude for a brief of 1 turn")
    assert list(world.home.glob(".claude/projects/*/*.jsonl")) == []


@pytest.mark.parametrize("script", [None, "echo out of credit >&2; exit 1", "cat > /dev/null"])
def test_a_summarizer_that_fails_gives_way_to_the_free_brief(world, transcript, script):
    if script:
        world.script("claude", script)
    result = world.forkmux("brief", transcript, "--summarize", "claude")
    assert result.out == world.forkmux("brief", transcript).out
    assert "claude wrote no brief, so this is the free one." in result.err


def test_a_summarized_brief_has_the_users_decisions_word_for_word(world):
    plan = "1. Dig.\n" * 100 + "2. Plant GUAVA."
    said = {"type": "user", "message": {"content": "Go."}, "planContent": plan}
    (world.project / "a.jsonl").write_text(json.dumps({"parentUuid": None, "uuid": "a", **said}))
    written = world.forkmux("brief", "a.jsonl", "--summarize", "practice", "--json").json
    assert (written["summarizer"], plan in written["text"]) == ("practice", True)


def test_summarize_may_come_before_the_source(world, root):
    world.fork("branch", root, "--name", "side").ask("a side quest")
    assert "of 2 turns" in world.forkmux("brief", "--summarize", "side", inside=root).err
