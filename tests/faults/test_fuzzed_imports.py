"""A damaged file of lemux's or forklane's is imported as far as it is sound, or else is named."""

import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, strategies as st

from forkmux.api import attending
from forkmux.core import App, Call
from forkmux.present.install import imports
from forkmux.workflows.install.importing.plan import Import
from rig import fuzzing
from rig.fuzzing import examples

IDS = [f"00000000-0000-4000-a000-{number:012}" for number in range(2)]
TOPIC = {"name": "plums", "excerpt": "ripe", "question": "why?", "dir": "~", "created": 1}
SHOP = {"name": "shop", "cwd": "~/shop", "command": "claude", "description": "ours"}
SAMPLES = {
    ".lemux/tree.json": [{"id": IDS[0], **TOPIC}, {"id": IDS[1], "parent": IDS[0], **TOPIC}],
    ".config/forklane/workspaces.json": {
        "workspaces": [SHOP | {"aliases": ["s"]}, SHOP | {"name": "till"}],
        "scan_paths": ["~/src"],
        "descriptions": {"site": "The site"},
        "aliases": {"t": "till"},
    },
    ".config/forklane/providers.json": {
        "glm": {"argv": ["env", "TOKEN=$GLM", "claude"], "family": "claude"},
        "aider": {"argv": "aider", "prompt_flag": "--message", "resume": "aider --restore"},
    },
}


@pytest.fixture
def imported(monkeypatch, tmp_path):
    """Import one file into a new account."""

    def run(name, content):
        home = Path(tempfile.mkdtemp(dir=tmp_path))
        monkeypatch.setenv("HOME", str(home))
        transcripts = {f".claude/projects/-/{key}.jsonl": b'{"type":"user"}\n' for key in IDS}
        for path, data in {name: content, **transcripts}.items():
            (home / path).parent.mkdir(parents=True, exist_ok=True)
            (home / path).write_bytes(data)
        with closing(App(Call.current())) as app:
            (plan := Import(app, ())).carry_out()
        with closing(App(Call.current())) as app:
            assert len(attending.conversations(call=app)) == len(plan.conversations)
            assert app.config.workspaces.keys() == plan.workspaces.keys()
            assert app.config.providers.keys() == plan.providers.keys()
            assert not imports.summary(Import(app, ())), "a second import would add more"
        assert all(name in problem.cause for problem in plan.problems)
        return plan

    return run


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sound_file_is_imported_whole(imported, name):
    plan = imported(name, fuzzing.as_json(SAMPLES[name]))
    assert len([*plan.conversations, *plan.workspaces, *plan.providers]) == 2


@pytest.mark.parametrize("name", SAMPLES)
@examples(40)
@given(data=st.data())
def test_a_damaged_one_leaves_a_config_and_a_database_that_open(imported, name, data):
    changes = data.draw(fuzzing.changes(SAMPLES[name]))
    imported(name, fuzzing.as_json(fuzzing.changed(SAMPLES[name], changes)))
