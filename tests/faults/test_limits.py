"""Input past a stated limit is refused, under a cap on memory and on processor time."""

import json
import os
import sys

import pytest

from forkmux.core.conversations.snapshot import Snapshot
from forkmux.model import ForkmuxError
from forkmux.system.git import checkout, diffs, snapshots
from forkmux.workflows.fork.remote import transcript
from rig.records import chained, gives, said, uses

CAPPED = 'ulimit -v 600000 && ulimit -t 10 && exec forkmux "$@"'
AGENTS_FILES = """from pathlib import Path
from forkmux.agents import project_files
from forkmux.agents.gemini import trust
from forkmux.agents.kit import option_files, plans, records
from forkmux.model.conversation import Settings
"""
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="macOS cannot cap memory")


def capped_python(world, script, code):
    command = CAPPED.replace("forkmux", sys.executable)
    return world.run("sh", "-c", command, "sh", "-c", script, code=code)


def huge(path, start=b""):
    """8 GB, which takes no room on the disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(start)
    os.truncate(path, 8 << 30)


@pytest.mark.parametrize(
    ("file", "command", "limit"),
    [
        ("proj/task", "child --no-fork --prompt-file task", "2 MB"),
        ("proj/task", "send anyone --prompt-file task", "2 MB"),
        (".config/forkmux/config.toml", "ls", "1 MB"),
        ("proj/.forkmux.toml", "trust --yes", "100 KB"),
        (".tmux.conf", "setup --yes", "5 MB"),
        (".bashrc", "setup --yes", "5 MB"),
        (".lemux/tree.json", "import --yes", "20 MB"),
        ("proj/package.json", "init --yes", "5 MB"),
        ("proj/pyproject.toml", "init --yes", "5 MB"),
        ("proj/talk.jsonl", "digest talk.jsonl", "100 MB"),
    ],
)
def test_a_huge_file_is_refused_with_its_limit(world, file, command, limit):
    huge(world.home / file)
    result = world.run("sh", "-c", CAPPED, "sh", *command.split(), code=None)
    assert (result.code in (1, 2), limit in result.err) == (True, True), result
    assert (world.home / file).stat().st_size == 8 << 30


@pytest.mark.parametrize(
    ("file", "call", "limit"),
    [
        (".claude/settings.json", "project_files.restrictions(path)", "5 MB"),
        (".claude/settings.json", "records.load(path)", "100 MB"),
        (".codex/config.toml", "records.load_toml(path)", "5 MB"),
        (".gemini/settings.json", "trust.settings_in(path)", "5 MB"),
        ("rules.json", "option_files.read(Settings(), path, '--settings')", "5 MB"),
        ("plans/a.md", "plans.make_copy('id', path, path.with_name('b.md'))", "5 MB"),
    ],
)
def test_a_huge_file_of_an_agents_is_refused_with_its_limit(world, file, call, limit):
    huge(world.home / file)
    error = capped_python(world, f"{AGENTS_FILES}path = Path.home() / {file!r}\n{call}", code=1).err
    assert f"ForkmuxError: {world.home / file} is larger than {limit}." in error


def test_a_file_with_no_end_is_refused(world):
    error = capped_python(world, f"{AGENTS_FILES}records.load_toml(Path('/dev/zero'))", code=1).err
    assert "/dev/zero is larger than 5 MB" in error


@pytest.mark.parametrize("helper", ["checkpoint practice start", "hook claude"])
def test_a_huge_call_or_config_fails_no_hook(world, helper):
    huge(world.home / "call")
    huge(world.home / ".config/forkmux/config.toml")
    script = CAPPED.replace("forkmux", f"{sys.executable} -m forkmux.runtime.{helper} < ~/call")
    assert world.run("sh", "-c", script).err == ""


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a" + ".a" * 45_000 + " = 1", "A key has more than 100 parts"),
        ("worktree = {a" + ".'a' " * 19_000 + " = 1}", "A key has more than 100 parts"),
        ("[worktree]\ncopy = " + "[" * 90_000, "nested too deeply"),
        ("[worktree]\ndev = " + "9" * 90_000, "A number is too long"),
        ("[worktree]\ndev = 0x" + "f" * 90_000, "`worktree.dev` is too large to show"),
        ("[worktree]\ncopy = ['" + "*/" * 40_000 + "']", "is over 50 folders"),
        ("#\n" + " " * 95_000 + "\n'' = 1", "is not a key"),
    ],
    ids=["key", "inline key", "lists", "number", "hexadecimal", "glob", "spaces"],
)
def test_a_small_project_file_that_would_take_long_is_refused(world, text, cause):
    (world.project / ".forkmux.toml").write_text(text)
    assert cause in world.run("sh", "-c", CAPPED, "sh", "trust", "--yes", code=1).err


@pytest.mark.parametrize(
    ("start", "limit"),
    [
        (b"forkmux-host ", "100 MB"),
        (b"", "1 MB"),
        (b'forkmux-host {"sizes":[20000000001]}\n', "20 GB"),
    ],
)
def test_a_host_refuses_a_huge_request(world, start, limit):
    huge(world.home / "request", start)
    error = world.run("sh", "-c", f"{CAPPED} < ~/request", "sh", "host", "serve", code=1).err
    assert ("The request cannot be read" in error, limit in error) == (True, True)


def test_a_diff_past_its_limit_is_not_read(world, monkeypatch):
    monkeypatch.setattr(diffs, "_LARGEST_PATCH", 1_000_000)  # git would take long to write 100 MB
    git = checkout.at(world.project, world.env)
    (world.project / "long.txt").write_text("line\n" * 200_000)
    with pytest.raises(ForkmuxError, match="The diff is larger than 1 MB"):
        diffs.by_file(git, "HEAD", snapshots.take(git))


def test_a_history_past_its_limit_does_not_go_to_a_host_whole(app, root):
    parent = next(iter(Snapshot(app).open()))
    assert transcript.exported(app, parent).files
    parent.agent.archive.export = lambda handle, folder: huge(folder / "transcript.jsonl")
    assert transcript.exported(app, parent) is None


def test_tags_that_are_never_closed_are_read_as_text(world):
    prompts = [
        '<pasted_content id="a">\n' * 50_000,
        "<command-message><command-name>" * 50_000,
        "<command-name>/goal</command-name>" + "<command-args>" * 50_000,
    ]
    asked = uses("AskUserQuestion"), gives("AskUserQuestion", '"="' * 50_000)
    chain = chained(*(said("user", prompt) for prompt in prompts), *asked, said("user", "the end"))
    (world.project / "talk.jsonl").write_text("".join(json.dumps(one) + "\n" for one in chain))
    assert "the end" in world.run("sh", "-c", CAPPED, "sh", "digest", "talk.jsonl").out


def test_a_command_that_floods_its_output_is_shown_in_pieces_and_still_times_out(world):
    script = """from forkmux.system import programs
def show(line):
    assert len(line) <= 2_000_000
programs.stream(["sh", "-c", "truncate -s 8G log; sleep 999"], show, keep_in="log", timeout=0.5)"""
    assert "TimedOut: sh did not finish" in capped_python(world, script, code=1).err


@pytest.mark.parametrize(
    "start",
    [
        b'{"info": {"id": "ses_1"}, "messages": [{"parts": [{"text": "',
        b'{"messages": [{"info": {"sessionID": "ses_1", "text": "',
    ],
    ids=["as written", "with sorted keys"],
)
def test_an_opencode_export_with_a_huge_record_is_refused(world, start):
    huge(world.project / "export.json", start + b"x" * 101_000_000)
    assert "100 MB" in world.run("sh", "-c", CAPPED, "sh", "digest", "export.json", code=1).err


def test_a_huge_file_of_other_json_is_no_transcript(world):
    huge(world.project / "dump.json", b"{\n" + b'  "key": "value",\n' * 1000)
    assert (
        "not a transcript" in world.run("sh", "-c", CAPPED, "sh", "digest", "dump.json", code=1).err
    )
