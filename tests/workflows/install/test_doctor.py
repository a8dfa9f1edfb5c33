import os
import sqlite3
from contextlib import closing

import pytest

from forkmux.agents.registry import BUILT_IN
from forkmux.core import journal
from forkmux.model.conversation import Conversation, Delivery, Message, Worktree
from forkmux.store import database, salvage
from forkmux.store.conversations import Conversations


def findings(world, *flags, code=0):
    report = world.forkmux("doctor", "--json", *flags, code=code).json
    assert report["ok"] == (code == 0)
    return {f"{c['level']} {c['topic']}: {c['text']} {c['hint']}" for c in report["checks"]}


def has(found, start, *parts):
    return any(line.startswith(start) and all(part in line for part in parts) for line in found)


def conversation(number, **fields):
    return Conversation(f"id{number}", f"name{number}", "practice", None, "/", number, **fields)


def test_a_healthy_machine_has_nothing_but_ok(world):
    assert has(findings(world), "warning agents: No agent is installed.", "npm install")
    world.install("claude")
    assert has(findings(world), "warning set-up", "forkmux setup")
    world.forkmux("setup", "--yes")
    report = world.forkmux("doctor", "--json").json
    assert {check["level"] for check in report["checks"]} == {"ok"}
    claude = report["agents"][0]
    assert (claude["version"], claude["logged_in"]) == (claude["tested"], True)
    assert claude["abilities"]["fork"]


@pytest.mark.extended
def test_all_the_agents_fit_a_terminal_with_their_versions_and_what_they_lack(world):
    tested = {spec.name: spec.tested for spec in BUILT_IN if spec.tested}
    world.install(*tested)
    table = world.forkmux("doctor").out.partition("\n\n")[0].splitlines()
    rows = {line.split()[0]: line.split(maxsplit=3)[1:] for line in table if line[0].islower()}
    assert {name: row[0] for name, row in rows.items()} == tested
    assert (rows["pi"][2], rows["kimi"][2]) == ("all", "cannot fork from an earlier turn")
    assert max(map(len, table)) <= 80


def test_every_fault_is_reported_at_once_with_its_remedy(world, put):
    world.script("child", "echo agent-child")
    world.script("codex", "echo cannot find module >&2; exit 1")
    world.wrap_tmux("echo tmux 3.0a")
    world.configure("tidy = 'sometimes'\n")
    put(".tmux.conf", "\n# >>> lemux >>>\nbind B run 'lemux branch'\n")
    put(".claude/settings.json", '{"hooks": {"Stop": [\n{"command": "/opt/lemux hook"}]}}')
    put(".claude/commands/child.md", "Run child with $ARGUMENTS")
    found = findings(world, code=1)
    assert has(found, "fault older tools: `child` runs", "shadows", f"rename {world.bin}/child")
    assert has(found, "fault tmux: tmux 3.0a is too old", "3.2")
    assert has(found, "fault config", "line 1", '"branches"')
    assert has(found, "warning agents: codex", "cannot find module")
    assert has(found, "warning older tools: ~/.tmux.conf, line 2: lemux's keys")
    assert has(found, "warning older tools: ~/.claude/settings.json, line 2: lemux's hooks")
    assert has(found, "warning older tools: ~/.claude/commands/child.md is another tool's")


def test_fix_repairs_what_is_safe_and_leaves_the_rest(world, app, put):
    world.forkmux("setup", "--yes")
    gone = Worktree(str(world.home / "gone"), "forkmux/gone", "base", str(world.project))
    app.conversations.add(conversation(1, worktree=gone))
    app.messages.add(Message("m", "id1", "hello", 0, Delivery.FAILED, problem="It had closed."))
    app.operations.begin("fork", "the fork of api", "1:dead:boot")
    (world.home / ".tmux.conf").unlink()
    launch = put(".local/state/forkmux/launch/0123456789ab", "an environment")
    os.utime(launch, (0, 0))
    starting = put(".local/state/forkmux/launch/ba9876543210", "an environment")
    world.state.chmod(0o755)

    found = findings(world, code=1)
    assert has(found, "fault state", "open to other users")
    assert has(found, "warning set-up: Out of date: ~/.tmux.conf")
    assert has(found, "warning database: Interrupted: the fork of api")
    assert launch.exists()

    assert len([line for line in findings(world, "--fix") if line.startswith("fixed")]) == 4
    assert (launch.exists(), starting.exists()) == (False, True)
    assert world.state.stat().st_mode & 0o777 == 0o700
    left = {line for line in findings(world) if not line.startswith("ok") and "agents" not in line}
    assert len(left) == 2
    assert has(left, "warning database: 1 message to name1: It had closed.", "send name1 --retry")
    assert has(left, "warning database: The worktree of name1, ~/gone, is gone.", "forkmux/gone")


def test_a_damaged_database_is_kept_beside_a_working_one(world, put):
    world.forkmux("ls")
    path = put(".local/state/forkmux/forkmux.db", b"not a database" * 500)
    assert "doctor --fix" in world.forkmux("ls", code=1).err
    assert has(findings(world, code=1), "fault database", "is damaged")
    assert has(findings(world, "--fix"), "fixed database: Saved 0 conversations.")
    (kept,) = path.parent.glob("forkmux.damaged-*.db")
    assert kept.read_bytes() == b"not a database" * 500
    assert world.conversations() == []


@pytest.mark.parametrize("harm", ["a page is zeroed", "the end is cut off"])
def test_salvage_loses_only_the_rows_on_the_damaged_pages(tmp_path, harm):
    path = tmp_path / "forkmux.db"
    with closing(database.connect(path)) as connection:
        for number in range(300):
            Conversations(connection).add(conversation(number, excerpt=f"<{number}>" + "x" * 300))
    data = path.read_bytes()
    start = data.rindex(b"<150>") // 4096 * 4096
    rest = bytes(4096) + data[start + 4096 :] if harm == "a page is zeroed" else b""
    path.write_bytes(data := data[:start] + rest)
    assert salvage.damage(path, journal.read_step)

    count, kept, _ = salvage.rebuild(path, journal.read_step)
    assert kept.read_bytes() == data
    assert salvage.damage(path, journal.read_step) is None
    with closing(database.connect(path)) as connection:
        saved = [row.name for row in Conversations(connection).all()]
    assert saved == [f"name{n}" for n in range(300) if f"<{n}>".encode() in data]
    assert 100 < count == len(saved) < 300


def test_fix_leaves_a_database_from_a_newer_forkmux_untouched(world):
    world.forkmux("ls")
    path = world.state / "forkmux.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 999")
    before = path.read_bytes()
    assert has(findings(world, "--fix", code=1), "fault database", "newer", "forkmux update")
    assert path.read_bytes() == before


def test_the_selftest_forks_a_real_agent_and_touches_nothing_of_the_users(world, snapshot):
    world.install("claude")
    before = snapshot()
    (trial,) = world.forkmux("doctor", "--selftest", "--json").json
    assert (trial["agent"], trial["failed"]) == ("claude", None)
    assert "forks with its history" in trial["passed"]
    assert snapshot() == before
    assert (world.model.requests, world.panes()) == ([], [])


def test_the_selftest_names_the_step_that_failed_and_clears_up(world):
    world.script("claude", f'echo "$HOME" > {world.root}/used; echo no such flag; exit 1')
    printed = world.forkmux("doctor", "--selftest", "claude", code=1).out
    assert 'claude, at the step "starts"' in printed
    assert "no such flag" in printed
    assert "[exit code 1]" in printed
    assert not os.path.exists((world.root / "used").read_text().strip())
