import json
import re
import shlex

from forkmux.workflows.install.setup.plan import skill


def test_an_agent_can_run_every_example_in_the_skill(world):
    """The practice agent runs each as a tool call, and plays every entrant of the race."""
    world.script("make", "exit 0")
    examples = re.findall(r"(?m)^(?:child|forkmux) .*", skill())
    parent, printed = world.start(), {}
    for example in examples:
        line = example.replace("claude,codex", "practice,practice")
        line = line.replace("--claude", "--practice").replace("--codex", "--practice-2")
        done = parent.ask(f"RUN: {line} > ../out 2> ../err; echo exit $?")
        assert done.texts("tool")[-1].strip() == "exit 0", (world.home / "err").read_text()
        printed[" ".join(shlex.split(example)[:2])] = (world.home / "out").read_text()

    assert "ECHO: list the callers of parse_date" in printed["child --wait"]
    assert "ECHO: add an example too" in printed["forkmux read"]
    keys, check_keys = (set(found.split(", ")) for found in re.findall(r"\{([\w, ]+)\}", skill()))
    assert json.loads(printed["forkmux fork"]).keys() >= keys
    rows = json.loads(printed["forkmux compare"])
    assert [row["check"]["passed"] for row in rows] == [True, True]
    assert rows[0]["check"].keys() >= check_keys
