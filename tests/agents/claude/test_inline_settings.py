"""Inline settings may hold a key, so their file lasts only while a conversation needs it."""

import json

import pytest

from forkmux.core.conversations.refs import resolve
from forkmux.core.conversations.settings import settings_of

INLINE = json.dumps({"env": {"MY_KEY": "hush"}, "permissions": {"deny": ["Write"]}})


@pytest.fixture
def parent(world):
    chat = world.start("claude", "--settings", INLINE)
    chat.ask("hello there")
    return chat


def kept(world):
    return sorted(path.read_text() for path in world.state.glob("options/*"))


def test_reading_settings_writes_nothing_and_a_failed_fork_leaves_nothing(world, app, parent):
    assert settings_of(app, resolve(app, parent.id)).values("--settings")
    assert kept(world) == []

    world.wrap_tmux('case "$*" in *supervisor*) echo no room >&2; exit 1;; esac; exec $real "$@"')
    assert "no room" in world.forkmux("branch", "--from", parent.id, code=1).err
    assert kept(world) == []


@pytest.mark.extended
def test_the_file_goes_with_the_last_conversation_that_names_it(world, parent):
    world.configure('[providers.other]\nargv = "claude --verbose"\n')
    for name in ("one", "two"):
        world.fork("branch", parent, "--name", name, "--to", "other")
    both = kept(world)
    assert [("hush" in text, "Write" in text) for text in both] == [(True, True), (False, True)]
    assert b"hush" not in b"".join(p.read_bytes() for p in world.state.glob("forkmux.db*"))

    world.forkmux("rm", "one", "--purge", "--yes")
    world.forkmux("rm", "two", "--yes")
    assert kept(world) == both  # `undo` could bring it back
    world.forkmux("rm", "two", "--purge", "--yes")
    assert kept(world) == [INLINE]
    world.forkmux("rm", "proj", "--purge", "--yes")
    assert kept(world) == []


def test_a_tracked_root_is_revived_with_them_and_doctor_removes_only_unused_files(world, parent):
    world.forkmux("rename", parent.id, "mine")
    (world.state / "options/0123456789abcdef.json").write_text("{}")
    assert "1 file in options/" in world.forkmux("doctor", code=None).out
    world.forkmux("doctor", "--fix", code=None)
    assert kept(world) == [INLINE]

    world.forkmux("stop", "mine")
    world.forkmux("send", "mine", "still there")
    assert "Write" not in {tool["name"] for tool in world.request_for("still there").body["tools"]}
