"""Claude Code's command line and input syntax."""

import json
import stat
from pathlib import Path

import pytest
from hypothesis import given, strategies as st

from forkmux.agents.base import LaunchRequest
from forkmux.agents.catalog import Catalog
from forkmux.agents.claude import arguments, words
from forkmux.agents.claude.inheritance import Parent
from forkmux.agents.claude.screen import Box, box_in
from forkmux.core.conversations import tracking
from forkmux.model.conversation import Permission, Settings
from forkmux.system import paths
from rig.world import REPOSITORY

claude = Catalog({}).get("claude", {})


def started_with(*argv):
    return Parent(Path("/none"), None, list(argv), {}).options("/work/app")


def options(*argv):
    return started_with(*argv).options


@pytest.mark.parametrize(
    "line",
    [
        "",
        "hello",
        "--model mcp",
        "--resume",
        "-r doctor",
        "-c",
        "--append-system-prompt -p",
        "x mcp",
    ],
)
def test_arguments_that_open_a_conversation(line):
    assert claude.flags.is_interactive(line.split())


@pytest.mark.parametrize(
    "line",
    ["-p hi", "hi --print", "--version", "mcp list", "--model x doctor", "-- doctor", "--bg task"],
)
def test_arguments_that_open_none(line):
    assert not claude.flags.is_interactive(line.split())


def test_restrictions_are_repeated_and_what_picks_a_conversation_is_not():
    assert options(
        *("--resume", "abc", "--disallowedTools", "Bash(git push:*)", "Edit", "--tools", ""),
        *("--name", "--bare", "--effort=high", "--restricted", "-w", "--", "--safe-mode"),
    ) == (
        *("--disallowedTools=Bash(git push:*)", "--disallowedTools=Edit", "--tools="),
        *("--effort=high", "--restricted"),
    )


def test_paths_in_options_hold_in_another_folder():
    found = options("--add-dir", "../lib", "/opt", "--settings", "strict.json")
    assert found == ("--add-dir=/work/lib", "--add-dir=/opt", "--settings=/work/app/strict.json")


def test_inline_settings_go_to_a_private_file_as_they_may_hold_a_key():
    inline = '{"env": {"ANTHROPIC_AUTH_TOKEN": "hush"}}'
    settings = started_with("--settings", inline)
    (path,) = map(Path, settings.values("--settings"))
    assert not path.exists()
    tracking.write_files(settings)
    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == (inline, 0o600)


def test_another_provider_gets_the_restrictions_and_not_the_endpoint_key_or_model():
    denied = {"permissions": {"deny": ["Write"]}}
    inline = json.dumps({"env": {"ANTHROPIC_AUTH_TOKEN": "hush"}, "apiKeyHelper": "x", **denied})
    given = started_with("--settings", inline, "--fallback-model", "haiku", "--restricted")
    carried = claude.rules.for_other_provider(given._replace(model="opus"))
    tracking.write_files(carried)
    *others, file = carried.options
    assert [str(path) for path in paths.state_dir("options").iterdir()] == carried.values(
        "--settings"
    )
    assert json.loads(Path(file.removeprefix("--settings=")).read_text()) == denied
    assert (carried.model, others) == (None, ["--restricted"])


@pytest.mark.parametrize(
    ("permission", "mode"),
    list(zip(Permission, ["plan", "default", "acceptEdits", "bypassPermissions"], strict=True)),
)
def test_another_agents_permission_maps_to_a_mode(permission, mode):
    assert arguments.FLAGS.for_settings(Settings(permission=permission)) == [
        "--permission-mode",
        mode,
    ]


def test_a_mode_from_the_future_only_reads():
    assert arguments.in_mode("anythingGoes").permission is Permission.READ_ONLY


@pytest.mark.parametrize("prompt", ["doctor", "a-future-subcommand", "-p", "x " * 50_001])
def test_a_prompt_that_is_unsafe_as_an_argument_is_left_to_be_pasted(prompt):
    launch = claude.launcher.launch(LaunchRequest("id", "/", Settings(), prompt))
    assert (list(launch.argv), launch.took_text) == (["claude", "--resume", "id"], False)


@given(st.sampled_from(["", "/", " /", "!", "exit"]), st.text("ab /!\n", max_size=8))
def test_text_that_is_typed_is_no_command_and_reads_back_as_written(start, rest):
    typed = words.for_input_box(start + rest)
    assert not typed.lstrip().startswith("/")
    assert not typed.startswith("!")
    assert typed.strip() != "exit"
    assert words.as_written(typed) == start + rest


RULE = "─" * 30


@pytest.mark.parametrize(
    ("lines", "box"),
    [
        (["❯ old", RULE, "❯\xa0", RULE, "  ⏸ manual mode on"], Box("", False, "default")),
        ([f"{RULE} Title ─", "❯\xa0a", "  b", RULE, "  ⏸ plan mo…"], Box("a\nb", False, "plan")),
        ([RULE, "❯\xa0\x1b[7m\x1b[39mT\x1b[0;2mry this\x1b[0m", RULE], Box("", False, None)),
        ([RULE, "❯\xa0\x1b[7mT\x1b[0myped", RULE], Box("Typed", False, None)),
        ([f"─── ↑ 25 more {RULE}", "  end", RULE], Box("…end", False, None)),
        (["   draft stashed", RULE, "!\xa0ls", RULE], Box("!ls", True, None)),
        ([RULE, "❯\xa0", RULE, "  -- INSERT -- ⏵⏵ auto mode on"], Box("", False, "auto")),
        ([RULE, "❯\xa0⏵⏵ bypass", RULE, "⏵⏵ bypass", "⏸ plan"], Box("⏵⏵ bypass", False, "plan")),
        ([RULE, " Do you want to proceed?", " ❯ 1. Yes", "   2. No"], None),
        ([RULE, "❯ describe a task for a new session", RULE, "  ⏵⏵ accept edits"], None),
        ([RULE, "❯\xa0quoted", RULE, "", RULE, " Do you want to proceed?", " ❯ 1. Yes"], None),
    ],
)
def test_the_input_box_is_read_from_the_screen(lines, box):
    assert box_in("\n".join(lines) + "\n") == box


def test_the_plugin_and_setup_give_the_same_command():
    skill = REPOSITORY / "plugin/skills/child/SKILL.md"
    (feature,) = claude.integration.features(["hook"])
    assert skill.read_text() == feature.edits[0].content
