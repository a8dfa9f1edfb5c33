"""Reading .forkmux.toml."""

import os
import re

import pytest

from forkmux.model import ForkmuxError
from forkmux.store import project_file

GOOD = """# For forks
[worktree]
copy = ["./.env", "node_modules/"]
link = ["données"]
setup = '''
uv sync
make assets
'''
check = ""
"""


def load(folder, content):
    (folder / ".forkmux.toml").write_bytes(
        content.encode() if isinstance(content, str) else content
    )
    return project_file.load(folder).worktree


@pytest.mark.parametrize("saved", [GOOD, GOOD.replace("\n", "\r\n").encode("utf-8-sig")])
def test_it_reads_the_same_however_it_was_saved(tmp_path, saved):
    paths = (".env", "node_modules"), ("données",)
    assert load(tmp_path, saved) == (*paths, "uv sync\nmake assets", None, None, None)


@pytest.mark.parametrize(
    ("line", "key", "hint"),
    [
        ('chek = "x"', "worktree.chek", "Did you mean `check`"),
        ('copy = ".env"', "worktree.copy", "a list"),
        ('setup = ["a", "b"]', "worktree.setup", "text in quotes"),
        ("setup = uv sync", "setup", "Correct"),
        ("setup = “uv sync”", "setup", "curly quotes"),
        ('setup\xa0= "uv sync"', "setup", "no-break space"),
        ('setup = "uv\xa0sync"', "worktree.setup", "ordinary space"),
        ('setup = """never closed', "setup", "Correct"),
        ('copy = [".env",\n  "a"', "copy", "Correct"),
        ('dev = "twice"', "dev", "Correct"),
        ('setup = "a\\u0000b"', "worktree.setup", "Take that out"),
        ('copy = ["a", "../other/.env"]', "worktree.copy", "from its top"),
        ('link = ["/etc"]', "worktree.link", "from its top"),
        ('link = ["~/.ssh"]', "worktree.link", "from its top"),
        ('copy = ["sub/.git/config"]', "worktree.copy", "Take it out"),
        ('link = ["./"]', "worktree.link", "Name a file"),
        ("copy = ['conf\\local']", "worktree.copy", "Put /"),
        ('copy = ["*", "!.env"]', "worktree.copy", "only what you want"),
    ],
)
def test_a_mistake_is_named_with_its_line_and_key(tmp_path, line, key, hint):
    with pytest.raises(ForkmuxError) as raised:
        load(tmp_path, f'[worktree]\ndev = "x"\n\n{line}\nteardown = "y"\n')
    assert f".forkmux.toml, line 4: `{key}`" in raised.value.cause
    assert hint in raised.value.hint


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('setup = "x"', r"line 1: `setup` is not a key.*under a line `\[worktree\]`"),
        ("[worktrees]\n", r"line 1.*Did you mean `worktree`"),
        (GOOD.encode("utf-16"), "not UTF-8"),
        (GOOD.replace("\n", "\r"), "CR alone"),
        (f"```toml\n{GOOD}```\n", "line 1.*Markdown"),
        ("#" * 100_001, "larger than 100 KB"),
        ("[worktree]\ncopy = " + "[" * 5000, "nested too deeply"),
    ],
    ids=["no table", "misspelt table", "utf-16", "cr", "fenced", "large", "nested"],
)
def test_a_file_that_is_wrong_as_a_whole_is_refused(tmp_path, content, words):
    with pytest.raises(ForkmuxError) as raised:
        load(tmp_path, content)
    assert re.search(words, f"{raised.value.cause} {raised.value.hint}")


def test_a_pipe_in_its_place_is_not_waited_for(tmp_path):
    assert project_file.load(tmp_path) is None
    os.mkfifo(tmp_path / ".forkmux.toml")
    with pytest.raises(ForkmuxError, match="not a file"):
        project_file.load(tmp_path)
