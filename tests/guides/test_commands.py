"""The commands of the README and the guides run as written, in the order of their page."""

import re

import pytest

from rig import manual
from rig.world import REPOSITORY

# tests/test_docs.py has the real parser read these too.
NOT_RUN = {
    r"^make |^\./install\.sh|forkmux update": "tests/workflows/install installs and tours",
    r"^pipx inject": "tests/examples installs the plugin",
    r"--selftest": "it starts every real agent",
    r"^claude plugin|^opencode |--to pi": "it is about one real agent",
    r"^childmux|^forkmux (api|exec rate-limit)$": "it needs a terminal",
    r"--keep \w+|…": "it has a made-up id",
    r"new --pr 128": "the forge has no such pull request",
}
# The first day runs on the real agents, and the reference repeats the examples of `--help`.
ELSEWHERE = ("getting-started.md", "reference.md")


def runnable(page):
    """A command that the page repeats is run once."""
    commands = [] if page.name in ELSEWHERE else dict.fromkeys(manual.commands(page.read_text()))
    return [line for line in commands if not any(re.search(pattern, line) for pattern in NOT_RUN)]


def as_case(page):
    marks = [pytest.mark.extended] if page.name == "hosts.md" else []
    return pytest.param(page, id=str(page.relative_to(REPOSITORY)), marks=marks)


@pytest.mark.parametrize("page", [as_case(page) for page in sorted(manual.PAGES) if runnable(page)])
def test_a_pages_commands_succeed(reader, page):
    for command in runnable(page):
        reader.type(command)
