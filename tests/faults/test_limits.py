"""Input past a stated limit is refused, under a cap on memory and on processor time."""

import os
import sys

import pytest

CAPPED = 'ulimit -v 600000 && ulimit -t 10 && exec forkmux "$@"'
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="macOS cannot cap memory")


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
        ("proj/talk.jsonl", "digest talk.jsonl", "100 MB"),
    ],
)
def test_a_huge_file_is_refused_with_its_limit(world, file, command, limit):
    huge(world.home / file)
    result = world.run("sh", "-c", CAPPED, "sh", *command.split(), code=None)
    assert (result.code in (1, 2), limit in result.err) == (True, True), result
    assert (world.home / file).stat().st_size == 8 << 30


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
