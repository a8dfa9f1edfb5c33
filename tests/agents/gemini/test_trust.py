"""A Gemini CLI fork loads its project's settings exactly if its parent does."""

import json

import pytest

from forkmux.agents.base import LaunchRequest
from forkmux.agents.catalog import Catalog
from forkmux.agents.gemini.arguments import TRUST_VARIABLE, TRUSTING, UNTRUSTING
from forkmux.model.conversation import Permission, Settings
from forkmux.system import files
from rig.repositories import write

SKIP = "--skip-trust"
TRUST, DISTRUST = "TRUST_FOLDER", "DO_NOT_TRUST"


@pytest.mark.parametrize(
    ("rules", "options", "expected"),
    [
        ({"repo": TRUST}, (), "true"),
        ({"repo": TRUST}, (SKIP,), "true"),
        ({"repo/sub": TRUST}, (), "true"),
        ({"repo": TRUST, "repo/sub": DISTRUST}, (), None),
        ({}, (SKIP,), None),
        ({}, (SKIP, TRUSTING), "true"),
        ({".": TRUST, "repo": DISTRUST}, (), "false"),
        ({"trees": TRUST}, (SKIP,), "false"),
        ({".": TRUST}, (UNTRUSTING,), "false"),
        ({".": TRUST}, (), None),
    ],
)
def test_a_worktree_is_trusted_as_the_parents_folder_is(tmp_path, rules, options, expected):
    gemini = Catalog({}).get("gemini", {"HOME": str(tmp_path)})
    absolute = {str(tmp_path / folder): rule for folder, rule in rules.items()}
    files.write(gemini.home / "trustedFolders.json", json.dumps(absolute))
    files.write(tmp_path / "trees/one/.git", "")
    opening = LaunchRequest(None, str(tmp_path / "trees/one/sub"), Settings(options=options))
    launch = gemini.launcher.launch(opening._replace(trusted_like=str(tmp_path / "repo")))
    assert launch.env.get(TRUST_VARIABLE) == expected
    assert TRUST_VARIABLE not in " ".join(launch.argv)


@pytest.mark.parametrize(("option", "kept"), [(TRUSTING, ()), (UNTRUSTING, (UNTRUSTING,))])
def test_a_narrowed_fork_loses_trust_and_keeps_distrust(tmp_path, option, kept):
    gemini = Catalog({}).get("gemini", {"HOME": str(tmp_path)})
    assert gemini.rules.narrowed(Settings(options=(SKIP, option)), Permission.ASK).options == kept


def loads_settings(world, name):
    """The project's settings take the shell tool away."""
    prompt = f"which tools has {name} at request {len(world.model.requests)}"
    world.forkmux("send", name, prompt)
    tools = json.dumps(world.request(prompt).body["tools"])
    world.forkmux("wait", name)
    return '"name": "run_shell_command"' not in tools


@pytest.fixture
def project(world):
    world.install("gemini")
    settings = {"tools": {"exclude": ["run_shell_command"]}}
    write(world.project, {".gemini/settings.json": json.dumps(settings)})


@pytest.mark.extended
def test_skip_trust_in_an_untrusted_repository_loads_no_settings(world, project):
    (world.home / ".gemini/trustedFolders.json").write_text("{}")
    parent = world.start("gemini", SKIP)
    parent.ask("hello there")
    world.fork("fork", parent, "--name", "side")
    assert [loads_settings(world, name) for name in ("proj", "side")] == [False, False]


@pytest.mark.extended
def test_trust_reaches_the_descendants_of_a_worktree_fork_and_their_revivals(world, project):
    parent = world.start("gemini")
    parent.ask("hello there")
    world.fork("fork", parent, "--name", "side")
    world.fork("branch", "side", "--name", "kid")
    world.forkmux("stop", "side")
    world.fork("fork", "kid", "--name", "deep")
    assert loads_settings(world, "deep")
    world.forkmux("stop", "deep")
    world.forkmux("stop", "kid")
    world.forkmux("jump", "kid")
    assert loads_settings(world, "kid")
