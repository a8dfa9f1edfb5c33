"""The manual is true: its examples parse, its tour runs, and its generated pages are current."""

import re
import runpy
import shlex

import pytest

from forkmux.cli import parser
from forkmux.model import verbs
from rig import eventually
from rig.manual import PAGES, commands, section
from rig.world import REPOSITORY


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_parse_and_links_lead_somewhere(page):
    for line in commands(page.read_text()):
        words = shlex.shlex(line, posix=True, punctuation_chars="|&;<>")
        words.whitespace_split = True
        for command in re.split(r"(?:^|\0)[|&;<>]+(?:\0|$)", "\0".join(words)):
            program, *arguments = command.split("\0")
            verb, *arguments = ["child", *arguments] if program == "child" else arguments or [""]
            if program in ("forkmux", "child") and verb not in ("run", "api"):  # api: a workspace
                assert verb in verbs.NAMES, line
                parser.for_verb(verb, line).read(arguments)
    for target, anchor in re.findall(r"\]\((?!\w+://)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]


def test_the_tests_that_are_named_as_proof_exist():
    named = re.findall(r"`(tests/\S+)`", (REPOSITORY / "docs/reliability.md").read_text())
    assert named
    assert [path for path in named if not (REPOSITORY / path).exists()] == []


def test_generated_pages_are_current():
    for path, text in runpy.run_path(REPOSITORY / "scripts/reference.py")["pages"]().items():
        assert path.read_text() == text, "run `make docs`"


def test_the_first_day_runs_as_written_on_claude_code_and_codex(world):
    world.project = world.repository("webapp")
    world.install("claude", "codex")
    dotfiles = set(world.home.glob(".*"))
    world.set_up()
    world.terminal("bash", "-ic", "claude", size=(200, 50))
    eventually(world.panes)
    world.chat(eventually(lambda: [row for row in world.conversations() if row["pane"]])[0]).ready()
    world.chat("webapp").ask("remember the plum")
    printed = {}
    page = "docs/getting-started.md"
    for line in commands(section(page, "A first day")):
        if line.startswith("forkmux sync"):
            (world.project / "later.txt").write_text("the parent moved on\n")
        if line.startswith("forkmux restore"):
            world.tmux("kill-server")
            eventually(lambda: not any(row["pane"] for row in world.conversations()))
        printed[line.split()[1]] = world.run("sh", "-c", line).out
    assert printed["read"] == "ECHO: fix the flaky tests\n"
    assert "later.txt" in printed["sync"]
    assert "retry--codex" in printed["restore"]
    assert "flaky" in printed["search"]
    (uninstall,) = commands(section(page, "Uninstall"))
    world.run("sh", "-c", f"{uninstall} --yes")
    assert {world.home / ".tmux.conf", world.home / ".bashrc"} & set(
        world.home.glob(".*")
    ) <= dotfiles


def test_the_help_lists_every_verb(world):
    listed = re.findall(r"(?m)^  (\w+)  +[A-Z]", world.forkmux("--help").out)
    modules = (REPOSITORY / "src/forkmux/cli/verbs").glob("*/[a-z]*.py")
    assert sorted(listed) == sorted(module.stem.rstrip("_") for module in modules)
