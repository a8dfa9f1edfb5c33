"""A damaged file of settings gives the values that it holds, or an error that names the file."""

import os
import tomllib
from contextlib import contextmanager, suppress

from hypothesis import given, strategies as st

from forkmux.agents import project_files
from forkmux.agents.catalog import Catalog
from forkmux.model import ForkmuxError
from forkmux.model.formats import json_text
from forkmux.store import config, project_file
from forkmux.system.git import globs
from forkmux.workflows.project import detection
from rig import fuzzing
from rig.fuzzing import examples

PROJECT = """[worktree]
copy = [".env", "**/node_modules"]
link = ["data/*"]
setup = "npm ci"
check = "make test"
"""
CONFIG = """max_open = 4
host_timeout = 2.5
tidy = "off"
checkpoints = false
on_limit = ["codex", "wait"]
[keys]
tree = "T"
[labels]
app = "the shop"
[workspaces.shop]
folder = "~/shop"
[providers.work]
argv = "env CLAUDE_CONFIG_DIR=~/work claude --model 'a b'"
family = "claude"
history_budget = 9000
[hosts.big]
ssh_options = ["-p", "22"]
"""
PYPROJECT = """dependency-groups = {test = ["pytest"]}
tool = {uv = {}}
[project]
optional-dependencies = {dev = ["ruff"]}
"""
VALUES = [
    *("", "true", "0", "-7", "1.5", "nan", "inf", "1e300", "9" * 400, "9" * 5000),
    *("0x" + "f" * 5000, "1979-05-27", "07:32:00", "[]", "[[]]", "[1, 'a']", "{}", "{a.b = 1}"),
    *("[" * 200 + "]" * 200, "[" * 5000, "'''", '"', "''", f"'{'a b' * 5000}'"),
]
TEXTS = [
    *(
        r"a\u0000b",
        r"\ud83e",
        r"\u001b[2J",
        r"a\nb",
        " ",
        "'",
        "$",
        "${A",
        "env",
        "env A=",
        "~nobody",
    ),
    *("/", "../x", "a/../..", ".GIT/x", "./", "**/" * 40 + "x", "[", "a/" * 900),
]
VALUES += [form.format(text) for text in TEXTS for form in ('"{}"', '["{}"]')]
KEYS = ["''", "a.b", "Check", r'"\u0000"', "k" * 5000, "a." * 500 + "a", "[[worktree]]\ndev"]


@st.composite
def damaged(draw, text):
    lines = text.splitlines()
    for number in draw(st.lists(st.sampled_from(range(len(lines))), min_size=1, max_size=2)):
        key, equals, value = lines[number].partition(" = ")
        ways = {
            "value": st.sampled_from(VALUES).map(f"{key.strip('[]')} = ".__add__),
            "key": st.sampled_from([f"{k} = {value}" if equals else f"[{k}]" for k in KEYS]),
            "line": st.sampled_from(["", *lines]),
        }
        lines[number] = draw(ways[draw(st.sampled_from(["value"] * 4 + ["key", "line"]))])
    return "\n".join(lines).encode()


def damaged_or_spliced(text):
    return damaged(text) | damaged(text) | fuzzing.spliced(text.encode())


@contextmanager
def refusal_names(path):
    try:
        yield
    except ForkmuxError as error:
        if str(path) not in error.cause or len(error.cause + error.hint) > 1000:
            raise


def assert_has(record, values):
    """No value is lost or changed, but for a number that is too large."""
    if isinstance(values, dict):
        for key, value in values.items():
            assert_has(record[key] if isinstance(record, dict) else getattr(record, key), value)
    elif isinstance(values, int | float):
        assert record == min(values, 10**8)
    else:
        assert record == (tuple(values) if isinstance(values, list) else values)
        assert "\0" not in "".join(values)


def test_the_samples_are_valid(tmp_path):
    (tmp_path / project_file.NAME).write_text(PROJECT)
    assert_has(project_file.load(tmp_path), tomllib.loads(PROJECT))
    assert_has(config.read(CONFIG.encode(), tmp_path), tomllib.loads(CONFIG))


@examples(150)
@given(damaged_or_spliced(PROJECT))
def test_a_project_file(tmp_path, data):
    (path := tmp_path / project_file.NAME).write_bytes(data)
    with refusal_names(path):
        read = project_file.load(tmp_path).worktree
        written = tomllib.loads(data.decode()).get("worktree", {})
        assert (read.setup or "") == written.get("setup", "").strip()
        assert len(read.copy) == len(written.get("copy", ()))
        for glob in (*read.copy, *read.link):
            assert os.path.normpath(f"/top/{glob}").startswith("/top/")
            assert ".git" not in glob.lower().split("/")
            assert set(globs.matching(tmp_path, ["a/" * 12 + "x"], glob)) <= {"a/" * 12 + "x"}


@examples(200)
@given(damaged_or_spliced(CONFIG))
def test_the_config(tmp_path, data):
    with refusal_names(path := tmp_path / "config.toml"):
        read = config.read(data, path)
        assert_has(read, tomllib.loads(data.decode()))
        for name in read.providers:
            with suppress(ForkmuxError):
                assert Catalog(read.providers).get(name, {"HOME": str(tmp_path)}).command


PACKAGE = {"scripts": {"test": "jest", "dev": "vite"}, "packageManager": "pnpm@9", "workspaces": []}


@examples(60)
@given(damaged(PYPROJECT), fuzzing.changes(PACKAGE))
def test_a_manifest_stops_no_proposal(tmp_path, pyproject, changes):
    (tmp_path / "requirements.txt").write_text("pytest")
    (tmp_path / "pyproject.toml").write_bytes(pyproject)
    (tmp_path / "package.json").write_bytes(fuzzing.as_json(fuzzing.changed(PACKAGE, changes)))
    assert detection._python(tmp_path).config.check == "pytest -q"
    node = detection._node(tmp_path, [])
    assert node is None or node.config.setup.startswith(("npm ", "pnpm "))


RULES = {
    "permissions": {"allow": ["Read(/app/a)"], "deny": ["Bash"]},
    "hooks": {"Stop": [{"a": 1}]},
}


@examples(80)
@given(fuzzing.changes(RULES), st.data())
def test_an_agents_settings_are_edited_without_loss_or_left_alone(tmp_path, changes, data):
    saved = b"// mine\n" + fuzzing.as_json(fuzzing.changed(RULES, changes))
    (path := tmp_path / "settings.json").write_bytes(
        data.draw(st.just(saved) | fuzzing.spliced(saved))
    )
    if (moved := project_files.with_paths_moved(path, str)) is None:
        return
    rules, text = project_files.restrictions(path), path.read_text(errors="replace")
    path.write_text(moved)
    assert project_files.restrictions(path) == rules
    with suppress(ValueError):  # which `setup` words as a mistake in that file
        added, hollows = json_text.add(text, ("hooks", "Stop"), "ours")
        assert json_text.remove(added, ("hooks", "Stop"), "ours", hollows) == text
