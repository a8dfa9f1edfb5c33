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


def test_opencode_finds_one_copy_of_the_skill_whoever_else_is_set_up(world):
    own, claudes = (
        world.home / top / "skills/forkmux/SKILL.md" for top in (".config/opencode", ".claude")
    )

    def found(**env):
        listed = world.run("opencode", "debug", "skill", env=env).json
        return [one["location"] for one in listed if one["name"] == "forkmux"]

    world.install("opencode")
    world.set_up()
    assert own.exists()

    world.install("claude")
    world.set_up()
    assert (own.exists(), found()) == (False, [str(claudes)])

    apart = {"OPENCODE_DISABLE_CLAUDE_CODE": "1"}
    world.forkmux("setup", "--yes", env=apart)
    assert found(**apart) == [str(own)]
