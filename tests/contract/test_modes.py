"""`--mode` on each real agent, judged by what the fork can then do."""

import json
from pathlib import Path

import pytest

from forkmux.agents import Ability

# Each agent's own tool for writing a file: its name, and its argument for the path.
WRITING = {
    "claude": ("Write", "file_path"),
    "gemini": ("write_file", "file_path"),
    "opencode": ("write", "filePath"),
    "kimi": ("Write", "path"),
    "pi": ("write", "path"),
    "copilot": ("create", "path"),
}
# The modes that an agent lacks, with the narrower one that it gets.
INSTEAD = {("codex", "ask"): "read-only", ("kimi", "edit"): "ask"}
INSTEAD |= {("pi", "ask"): "read-only", ("pi", "edit"): "read-only"}
EDITS_ALL_THE_SAME = [("kimi", "ask")]  # inside a git checkout


def writes_unasked(world, agent, name):
    file = Path(world.conversation(name)["cwd"], f"{name}.txt")
    prompt = f"RUN: echo 1 >{file.name}"
    if agent in WRITING:
        tool, key = WRITING[agent]
        content = "file_text" if agent == "copilot" else "content"
        prompt = f"TOOL: {tool} {json.dumps({key: str(file), content: '1'})}"
    world.forkmux("send", name, prompt)
    assert world.forkmux("wait", name, code=None).code in (0, 3)
    return file.exists()


@pytest.mark.extended
def test_each_mode_holds_whether_it_is_wider_or_narrower_than_the_parents(
    world, agent, parent, can
):
    parent.ask("remember the plum")
    source, verb = parent.id, "fork" if can(Ability.FORK_ELSEWHERE) else "branch"
    for mode in ("read-only", "edit", "bypass", "ask"):
        opened = world.forkmux(verb, source, "--name", mode, "--mode", mode)
        given = INSTEAD.get((agent, mode), mode)
        assert f"Its mode is {given}" in opened.out + opened.err
        may_edit = given in ("edit", "bypass") or (agent, given) in EDITS_ALL_THE_SAME
        assert writes_unasked(world, agent, mode) == may_edit
        if source != parent.id:
            world.forkmux("stop", source)
        source = mode


@pytest.mark.parametrize("agent", ["practice"], indirect=True)
def test_only_the_user_can_widen(world, agent):
    maker = world.start("practice", "--mode", "edit")
    narrow = world.start("practice", "--mode", "read-only")
    for command, is_refused in (
        ("child --mode bypass", True),
        ("forkmux new --to practice --mode bypass", True),
        (f"child --from {narrow.id} --mode edit", True),
        ("child --mode edit", False),
        ("forkmux new --to practice --mode read-only", False),
    ):
        said = maker.ask(f"RUN: {command}").texts("tool")[-1]
        assert ("Only the user can widen" in said, "Opened" in said) == (is_refused, not is_refused)
    assert "Its mode is edit, as you" in world.forkmux("fork", narrow.id, "--mode", "edit").out
    world.script("tool", "exec sleep 600")
    assert "--mode" in world.forkmux("new", "--to", "tool", "--mode", "ask", code=1).err
