"""The example plugin as a package, as the manual's subject, and as a reader of transcripts."""

import ast
import fnmatch
import importlib.util
import json
import re
import shutil
import subprocess
import sys

import pytest

from forkmux.agents import Handle, registry
from forkmux.agents.catalog import Catalog
from forkmux.model import UnknownForm
from forkmux.model.conversation import Settings
from forkmux.model.turns import REFUSED, Action, ActionKind, ErrorKind, Usage
from rig.plugins import QWEN, Plugins, qwen_plugin
from rig.world import REPOSITORY

MANUAL = (REPOSITORY / "docs/adapters.md").read_text()
SOURCES = sorted(QWEN.rglob("*.py"))
PUBLIC = re.findall(r"`(forkmux[\w.*]+)`", MANUAL.split("| Public module |")[1].split("\n\n")[0])


def is_module(name):
    try:
        return importlib.util.find_spec(name) is not None
    except ModuleNotFoundError:
        return False


def modules_of_forkmux(source):
    for node in ast.walk(ast.parse(source.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names if alias.name.startswith("forkmux."))
        elif isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "forkmux":
            for name in (f"{node.module}.{alias.name}" for alias in node.names):
                yield name if is_module(name) else node.module


def test_it_imports_only_the_modules_that_the_manual_calls_public():
    imported = {module for source in SOURCES for module in modules_of_forkmux(source)}
    public = {module for pattern in PUBLIC for module in fnmatch.filter(imported, pattern)}
    assert "forkmux.agents.kit.records" in public
    assert imported - public == set()
    assert [name for name in PUBLIC if not is_module(name.removesuffix(".*"))] == []


def test_the_manuals_excerpts_are_in_its_source():
    def unindented(text):
        return re.sub(r"(?m)^ +", "", text)

    files = [unindented(path.read_text()) for path in [*SOURCES, QWEN / "pyproject.toml"]]
    excerpts = re.findall(r"(?s)```(?:python|toml)\n(.*?)```", MANUAL)
    assert len(excerpts) > 5
    assert [e for e in excerpts if not any(unindented(e) in file for file in files)] == []


@pytest.mark.extended
def test_pip_installs_it_with_its_entry_point_and_its_kit(world):
    if not (wheels := REPOSITORY / ".tools/wheels").is_dir():
        pytest.skip("run `make wheels`")
    plugins, copy = Plugins(world), shutil.copytree(QWEN, world.root / "package")
    options = "--no-index", "--no-deps", "--find-links", wheels, "--target", plugins.folder

    def install(kit):
        project = (QWEN / "pyproject.toml").read_text().replace("kit-1", f"kit-{kit}")
        (copy / "pyproject.toml").write_text(project)
        pip = sys.executable, "-m", "pip", "install", "--quiet", "--upgrade"
        subprocess.run([*pip, *options, copy], check=True, env=world.env)
        return world.forkmux("doctor", "--json", code=None).json

    (qwen,) = (agent for agent in install(1)["agents"] if agent["name"] == "qwen")
    assert all(qwen["abilities"].values())
    assert "forkmux-qwen was built for version 9" in str(install(9)["checks"])


def test_the_tests_own_process_has_it_only_on_request(world):
    with qwen_plugin(world):
        assert "qwen" in registry.specs()
    assert "qwen" not in registry.specs()
    assert not is_module("forkmux_qwen")


def message(kind, *parts, **more):
    return {"type": kind, "message": {"parts": list(parts)}, **more}


def call(name, **given):
    return message("assistant", {"functionCall": {"id": name, "name": name, "args": given}})


def failure(name, error):
    return message("tool_result", {"functionResponse": {"id": name, "response": {"error": error}}})


def api_error(prompt_id, status):
    event = {"event.name": "qwen-code.api_error", "prompt_id": prompt_id, "status_code": status}
    return {"type": "system", "subtype": "ui_telemetry", "systemPayload": {"uiEvent": event}}


@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n\r\n")])
def test_a_transcript_gives_its_calls_errors_and_tokens(world, plugins, put, start, newline):
    counts = {"promptTokenCount": 100, "cachedContentTokenCount": 60, "totalTokenCount": 107}
    answer = {"text": "hidden", "thought": True}, {"text": "done"}
    said = [
        message("user", {"text": "first"}, {"text": "an attached file"}),
        api_error("id########0", 500),
        call("run_shell_command", command="false"),
        failure("run_shell_command", "Exit Code: 1"),
        call("edit", file_path="a.py"),
        failure("edit", "[Operation Cancelled] Reason: User did not allow tool call"),
        message("assistant", *answer, model="one", usageMetadata=counts),
        api_error("prompt_suggestion", 500),
        message("user", {"text": "a job has ended"}, subtype="notification"),
        message("user", {"text": "second"}),
        api_error("id########1", 401),
    ]
    lines = [
        json.dumps({"uuid": f"u{n}", "parentUuid": f"u{n - 1}"} | r) for n, r in enumerate(said)
    ]
    path = put("saved.jsonl", start + newline.join([*lines, '{"uuid": "half wri']))

    first, second = Catalog({}).get("qwen", world.env).history.read_file(path)

    assert (first.prompt, first.error, first.usage) == ("first", None, (Usage("one", 40, 7, 60),))
    assert first.steps == (
        Action(ActionKind.RUN, "run_shell_command", "false", "Exit Code: 1"),
        Action(ActionKind.EDIT, "edit", "a.py", REFUSED),
        "done",
    )
    assert (second.prompt, second.error.kind) == ("second", ErrorKind.AUTH)


def test_a_transcript_that_is_just_begun_has_no_turns_and_a_foreign_one_is_refused(
    world, plugins, put
):
    handle = Handle("7fd074fa-b0a1-495c-b1a8-a91fc5a086ce", "/a")
    history = Catalog({}).get("qwen", world.env).history
    path = put(f".qwen/projects/-a/chats/{handle.id}.jsonl", "")
    assert history.turns(handle) == []

    path.write_text('{"uuid": "u", "type": "user", "message": {"content": "hello"}}\n')
    with pytest.raises(UnknownForm):
        history.turns(handle)


def test_restrictions_add_up_and_an_endpoint_stays_with_its_provider(world, plugins):
    rules = Catalog({}).get("qwen", world.env).rules
    own = Settings("one", options=("--core-tools=edit", "--openai-base-url=http://127.0.0.1"))
    other = Settings(options=("--core-tools=glob", "--exclude-tools=skill", "--sandbox"))

    combined = rules.for_other_provider(rules.with_limits_of(own, other))

    assert combined == Settings(options=("--core-tools=edit", "--exclude-tools=skill", "--sandbox"))


def test_a_login_is_known_only_by_its_key(world, plugins, put):
    put(".qwen/settings.json", '{"security": {"auth": {"selectedType": "openai"}}}')
    for variables, logged_in in (({}, None), ({"OPENAI_API_KEY": "scripted"}, True)):
        backend = Catalog({}).get("qwen", world.env | variables).backend
        assert backend.login_state() == (logged_in, "openai")
    for line, logged_in in (
        ("OPENAI_API_KEY=", None),
        ("\ufeffexport OPENAI_API_KEY='x'\r\n", True),
    ):
        put(".qwen/.env", line)
        assert Catalog({}).get("qwen", world.env).backend.login_state().logged_in is logged_in


@pytest.mark.parametrize("variable", ["QWEN_HOME", "QWEN_RUNTIME_DIR"])
def test_a_tilde_in_the_name_of_its_folder_is_the_home_folder(world, plugins, variable):
    history = Catalog({}).get("qwen", world.env | {variable: "~/moved"}).history
    assert history.place_for(Handle("id", "/a")) == world.home / "moved/projects/-a/chats/id.jsonl"
