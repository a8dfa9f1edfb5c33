"""One row whose bytes have been overwritten costs at most that row."""

import pytest

from rig.repositories import Fork, read, write

DAMAGE = {
    "worktree": "UPDATE conversations SET worktree = '{\"b' WHERE name = 'hit'",
    "kind": "UPDATE conversations SET kind = 'fxrk' WHERE name = 'hit'",
    "settings": "UPDATE conversations SET settings = '{\"m0del\": 1}' WHERE name = 'hit'",
    "folder": "UPDATE conversations SET cwd = '/a' || char(0) || 'b' WHERE name = 'hit'",
    "not UTF-8": "UPDATE conversations SET agent = CAST(x'ff41' AS TEXT) WHERE name = 'hit'",
    "run": "INSERT INTO runs (id, conversation, place, socket, started, supervisor, tied)"
    " SELECT 'r', id, 'pane', 's', 1, '#12', 0 FROM conversations WHERE name = 'hit'",
    "message": "INSERT INTO messages (id, conversation, text, created, state, submit)"
    " SELECT 'm', id, 'hi', 1, 'qu##ed', 1 FROM conversations WHERE name = 'hit'",
    "step": "UPDATE steps SET data = replace(data, 'before', 'be####') WHERE operation = 4",
    "kind of step": "UPDATE steps SET kind = 'm#.Applied' WHERE id = (SELECT max(id) FROM steps)",
    "ref": "UPDATE steps SET data = replace(data, 'refs/forkmux/', '######') WHERE operation = 4",
    "operation": "UPDATE operations SET state = 'd##e' WHERE id = 4",
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_doctor_finds_it_and_saves_the_rest(world, app, damage):
    for name in ("whole", "hit"):
        fork = Fork(app, world.project, name)
        write(fork.path, {f"{name}.txt": "work\n"})
        fork.apply()
    assert app.database.execute(DAMAGE[damage]).rowcount
    app.database.close()

    assert "is damaged" in world.forkmux("doctor", code=1).out
    assert "Lost " in world.forkmux("doctor", "--fix").out
    listed = world.forkmux("ls", "--json")
    expected = ["whole"] if "UPDATE conversations" in DAMAGE[damage] else ["whole", "hit"]
    assert ([row["name"] for row in listed.json], listed.err) == (expected, "")
    world.forkmux("undo", "whole")
    assert read(world.project).keys() == {"README.md", "hit.txt"}


def test_until_then_other_commands_say_what_to_do(world, app):
    Fork(app, world.project, "hit")
    app.database.execute(DAMAGE["worktree"])
    assert "forkmux doctor --fix" in world.forkmux("ls", code=1).err
