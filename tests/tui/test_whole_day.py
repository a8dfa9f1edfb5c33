"""From two tasks to a merged pull request, by keys alone and from the dashboard alone."""

import re
from pathlib import Path

import pytest

from rig import eventually
from rig.repositories import commit, read, read_commit, write

LINES = "".join(f"line {number}\n" for number in range(1, 31))
ASKS = {
    "claude": "Do you want to proceed?",
    "codex": "Would you like to run",
    "gemini": "Allow execution",
    "opencode": "Permission required",
}
PAIRS = [
    ("claude", "codex"),
    ("codex", "claude"),
    ("gemini", "opencode"),
    ("opencode", "gemini"),
]


def start_fork(dashboard, prompt, agent, name, mode):
    dashboard.go("proj")
    dashboard.keys("f")
    dashboard.shows("own worktree")
    dashboard.type(f"{prompt}\t")
    dashboard.shows(prompt.split()[-1])
    choose(dashboard, agent)
    dashboard.type(f"\t\t\t\t{name}\t\t")
    dashboard.shows(re.compile(rf"Name +{name}"))
    choose(dashboard, mode)
    dashboard.keys("Enter")
    dashboard.shows(re.compile(rf"Opened {name}|Any key closes"))
    if "Any key closes" in dashboard.screen():  # a remark on what the other agent is not given
        dashboard.keys("Enter")
    dashboard.row(name)


def choose(form, choice):
    """Its first letter goes from one choice that has it to the next."""
    while choice not in (before := chosen(form)):
        form.keys(choice[0])
        eventually(lambda: chosen(form) != before, form.screen)


def chosen(form):
    return re.findall(r"●\xa0(\S+)", form.screen())


@pytest.mark.parametrize(("asker", "author"), PAIRS)
def test_two_forks_are_answered_reviewed_landed_and_cleaned(world, github, screen, asker, author):
    world.install(asker, author)
    write(world.project, {"app.txt": LINES})
    commit(world, world.project)
    world.git("push", "--quiet", "origin", "main")
    world.start(asker).ask("remember the plum")
    dashboard = screen(size=(80, 24))

    edits = "sed -i -e 's/^line 3$/wrong/' -e 's/^line 25$/sloppy/' -e 's/^line 14$/fine/' app.txt"
    start_fork(dashboard, "RUN: touch approved", asker, "asks", "ask")
    start_fork(dashboard, f"RUN: {edits}", author, "writes", "bypass")
    dashboard.row("asks", "waiting")
    dashboard.row("writes", "done", r"\+3 -3")

    dashboard.go("asks")
    dashboard.keys("Space")
    dashboard.shows(ASKS[asker])
    dashboard.shows("Your keys go to")
    dashboard.keys("Enter")
    dashboard.shows("DONE:")
    assert Path(world.conversation("asks")["cwd"], "approved").exists()
    dashboard.keys("C-g")

    dashboard.go("writes")
    dashboard.keys("v")
    dashboard.shows("0 of 1 viewed")
    fix = "sed -i -e s/wrong/right/ -e s/sloppy/neat/ app.txt"
    dashboard.type(f"/wrong\rcThis is wrong.\r/sloppy\rcMend both. RUN: {fix}\rS")
    sent = world.request("I reviewed")
    assert sent.agent == author
    assert re.search(r"(?s)app.txt:3\n.*wrong.*This is wrong.*app.txt:25\n.*sloppy", sent.prompt)
    dashboard.shows(re.compile(r"since your review +1 file, \+2 -2"))

    dashboard.type("/right\ra")
    dashboard.shows("Apply 1 hunk of writes")
    dashboard.keys("y")
    dashboard.shows("Applied 1 file, +1 -1.")
    assert read(world.project)["app.txt"] == LINES.replace("line 3\n", "right\n")

    dashboard.type("L\t\t\tpp\r")
    dashboard.shows("Push it, and open the pull request?")
    dashboard.keys("y")
    dashboard.shows("Opened the pull request")
    landed = read_commit(world, "writes")["app.txt"].split("\n")
    assert [landed[number - 1] for number in (3, 14, 25)] == ["right", "fine", "neat"]
    dashboard.keys("Enter", "q")
    dashboard.row("writes", "PR")

    github.squash(1)
    folder = Path(world.conversation("writes")["cwd"])
    dashboard.keys("x")
    dashboard.shows("Stop writes")
    dashboard.keys("y")
    dashboard.shows("Stopped writes.")
    dashboard.keys("Z")
    dashboard.shows("Remove 1 fork")
    dashboard.keys("y")
    dashboard.shows("Removed 1 fork")
    assert not folder.exists()
    assert [row["name"] for row in world.conversations()] == ["proj", "asks"]
