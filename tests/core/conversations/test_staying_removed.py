"""A removed fork stays removed, and a command that fails records nothing."""

import shutil

import pytest

from forkmux.core.conversations import transcripts
from forkmux.core.conversations.refs import resolve
from forkmux.model.errors import NotFound


def transcript(world, row):
    return world.home / ".practice/conversations" / f"{row['agent_id']}.jsonl"


def names(world):
    return [row["name"] for row in world.conversations()]


def test_a_removed_fork_answers_to_none_of_its_names_even_if_its_transcript_stays(world, root):
    row = world.fork("fork", root, "--name", "side").row
    kept = transcript(world, row).read_bytes()
    world.forkmux("rm", "side", "--yes")
    transcript(world, row).write_bytes(kept)  # as with an agent that cannot delete one

    for ref in ("side", row["id"], row["id"][:6], row["agent_id"], row["agent_id"][:8]):
        assert "side has been deleted" in world.forkmux("jump", ref, code=1).err
    for verb, *rest in (("send", "hello"), ("rename", "back"), ("fork",), ("read",)):
        assert "side has been deleted" in world.forkmux(verb, row["agent_id"], *rest, code=1).err
    assert names(world) == ["proj"]

    world.forkmux("undo")
    assert world.forkmux("jump", row["agent_id"], "--json").json["name"] == "side"


def test_a_late_reader_does_not_bring_a_removed_transcript_back(world, root, app):
    row = world.fork("branch", root, "--name", "side").row
    world.forkmux("stop", "side")
    watched = resolve(app, "side")  # as `wait`, a screen or an announcement holds it
    world.forkmux("rm", "side", "--yes")

    with pytest.raises(NotFound):
        transcripts.turns(app, watched)
    assert not transcript(world, row).exists()


@pytest.mark.parametrize("command", [["jump"], ["send", "hello"], ["branch"]], ids=" ".join)
def test_a_conversation_that_cannot_be_opened_gets_no_row(world, command):
    (folder := world.home / "gone").mkdir()
    chat = world.start(cwd=folder)
    chat.ask("remember the plum")
    agent_id = chat.now()["agent_id"]
    world.forkmux("stop", chat.id)
    shutil.rmtree(folder)

    world.forkmux(command[0], agent_id, *command[1:], code=1)

    assert names(world) == []


def test_a_failed_fork_leaves_a_removed_topic_removed_and_undoable(world, root):
    world.fork("branch", root, "--name", "side")
    world.forkmux("rm", "proj", "--yes")
    agent_id = root.now()["agent_id"]
    world.forkmux("stop", root.id)

    world.forkmux("child", "--from", agent_id, "--cmd", "exit 7", code=1)

    assert names(world) == []
    world.forkmux("undo")
    assert names(world) == ["proj", "side"]
