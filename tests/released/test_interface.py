"""Each flag, JSON key, exit code and config key of a release is still there. More may appear.

A release's interface is recorded in COMMIT.json, from that release itself, the first time that
these tests run with it in RELEASES.
"""

import json
import sys
from pathlib import Path

import pytest

from rig import releases
from rig.repositories import commit, write

HERE = Path(__file__).parent
TYPES = {str: "text", int: "number", float: "number", bool: "boolean", list: "list", dict: "object"}


def shape(value, path="$"):
    """The path and type of each value in a JSON document. A null may stand for any type."""
    found = {path} if value is None else {path, f"{path}: {TYPES[type(value)]}"}
    if isinstance(value, dict):
        for key, item in value.items():
            found |= shape(item, f"{path}.{key}")
    if isinstance(value, list):
        for item in value:
            found |= shape(item, f"{path}[]")
    return found


def tour(world, python):
    """Run every verb, and return the facts that a script could rely on, by command."""
    facts = json.loads(world.run(python, "-P", HERE / "describe_parsers.py").out)

    def run(*arguments, label=None):
        result = world.forkmux(*arguments, "--json", code=None)
        printed = shape(result.json) if result.out else set()
        facts[label or f"{arguments[0]} --json"] = [f"exits {result.code}", *printed]
        return result.json if result.out else None

    root = world.start()
    root.say("RUN: cat README.md")
    world.forkmux("wait", root.id)
    run("child", "--from", root.id, "--name", "kid", "--wait", "--prompt", "which fruit?")
    run("child", "--from", root.id, "--list", label="child --list --json")
    run("branch", root.id, "--name", "quest", "--ask", "why?")
    side = run("fork", root.id, "--name", "side", "--lane", "docs/")
    run("wait", "quest")
    run("send", "quest", "and then?")
    world.forkmux("wait", "quest")
    for verb in ("read", "digest", "brief", "jump", "tree"):
        run(verb, "quest")
    for verb in ("ls", "status", "next"):
        run(verb)
    run("search", "fruit")
    run("untie", "kid")
    run("rename", "kid", "grown")
    run("stop", "grown")
    run("restore", "--dry-run")

    write(side["cwd"], {"README.md": "the fork's\n"})
    commit(world, side["cwd"])
    write(world.project, {"news.txt": "the parent's\n"})
    commit(world, world.project)
    run("sync", "side")
    world.forkmux("wait", "side")
    for verb in ("diff", "return", "apply"):
        run(verb, "side")
    run("undo")
    write(world.project, {"README.md": "the parent's\n"})
    run("apply", "side", label="apply, on a conflict")
    run("sync", "side", label="sync, on a conflict")
    run("rm", "side", label="rm, with no terminal to ask on")
    run("rm", "side", "--yes")
    run("undo", "--skip", "--yes", label="undo --skip --json")
    run("undo", label="undo, with nothing to undo")

    task = "--prompt", "RUN: pwd >where.txt", "--check", "true"
    entrants = run("race", root.id, "--to", "practice,practice", *task)
    world.forkmux("wait", *(entrant["id"] for entrant in entrants))
    run("compare", "--judge", "practice")
    run("pick", entrants[0]["name"], "--yes")
    run("rm", "--purge", "--yes", label="rm --purge --json")

    world.forkmux("send", "quest", "RUN: sleep 60")
    run("wait", "quest", "--timeout", "0.1", label="wait, past its timeout")
    run("read", "nobody", label="read, of no conversation")
    run("ls", "--no-such-flag", label="ls, with bad usage")

    world.script("tool", "exec sleep 60")
    for group, action, *rest in (
        ("workspace", "add", "app", "--command", "tool", "--alias", "a"),
        ("workspace", "start", "app"),
        ("workspace", "list"),
        ("workspace", "remove", "app"),
        ("provider", "add", "tool", "--login", "tool", "--no-probe"),
        ("provider", "doctor", "tool"),
        ("provider", "list"),
        ("provider", "login", "tool"),
        ("provider", "remove", "tool"),
    ):
        run(group, action, *rest, label=f"{group} {action} --json")
    forklane = {"workspaces": {"old": {"cwd": str(world.project)}}, "scan_paths": ["~/code"]}
    write(world.home, {".config/forklane/workspaces.json": json.dumps(forklane)})
    run("import", "--yes")
    run("setup", "--yes")
    run("doctor")
    run("doctor", "--selftest", "practice", label="doctor --selftest --json")
    return {command: sorted(lines) for command, lines in facts.items()}


@pytest.mark.parametrize("release", releases.RELEASES)
def test_a_program_written_against_the_release_keeps_working(world, tmp_path, release):
    record = HERE / f"{release}.json"
    if not record.exists():
        installation = releases.Installation(world, releases.unpack(release, tmp_path))
        record.write_text(json.dumps(tour(world, installation.python), indent=1) + "\n")
        pytest.fail(f"Recorded {record.name}. Commit it, and run this again.")
    now = tour(world, sys.executable)
    lost = {
        command: missing
        for command, lines in json.loads(record.read_text()).items()
        if (missing := [line for line in lines if line not in now.get(command, ())])
    }
    assert lost == {}
