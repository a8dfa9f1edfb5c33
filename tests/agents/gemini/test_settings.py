"""Gemini CLI's arguments, screen, trust and login, and which conversation a process shows."""

import json
import os
import time

import pytest

from forkmux.agents.base import LaunchRequest
from forkmux.agents.catalog import Catalog, without_conversation
from forkmux.agents.gemini import arguments, identity, screen, words
from forkmux.agents.gemini.store import Project
from forkmux.agents.kit import records
from forkmux.model.conversation import Permission, Settings, Status
from forkmux.system import files, processes

RULE = "─" * 60
HISTORY = " > earlier\n   and more\n\n✦ An answer\n\n"
FOOTER = (
    "\n\n workspace (/directory)      branch          /model\n ~/proj            gemini-fix{:>22}\n"
)


def composer(mode="Shift+Tab to accept edits", box=">   Type your message or @path", model="Auto"):
    return f"{HISTORY}{RULE}\n {mode}\n\n {box}{FOOTER.format(model)}"


def dialog(question):
    return f"{HISTORY} > do it\n\n╭{RULE}╮\n│ {question} │\n│ ● 1. Yes │\n╰{RULE}╯\n"


def tool_call(mark):
    """As it is drawn before the input box is."""
    return f"{HISTORY} > do it\n\n╭{RULE}╮\n│ {mark}  Shell ls │\n│ │\n╰{RULE}╯\n"


@pytest.fixture
def gemini(tmp_path):
    return Catalog({}).get("gemini", {"HOME": str(tmp_path)})


@pytest.mark.parametrize(
    ("shown", "title", "expected"),
    [
        (composer(), "◇  Ready", (Status.IDLE, "", "default", "auto")),
        (composer(), "✦  Working…", (Status.BUSY, "", "default", "auto")),
        (
            composer("plan Shift+Tab to manual", "> a\n   b", "gemini-2.5-pro"),
            "",
            (Status.IDLE, "a\nb", "plan", "gemini-2.5-pro"),
        ),
        (composer("YOLO Ctrl+Y", "* x", "gemini-2…"), "", (Status.IDLE, "x", "yolo", None)),
        (composer("shell mode enabled", "!   Type"), "", (Status.IDLE, None, None, "auto")),
        (f"{HISTORY} ● auto edit\n\n > x\n", "◇", (Status.IDLE, "x", "auto_edit", None)),
        (
            f" ⠦ Thinking... (esc to cancel, 3s)\n{RULE}\n ● plan\n{RULE}\n > x\n{RULE}",
            "host",
            (Status.BUSY, "x", "plan", None),
        ),
        (dialog("Allow execution of [Shell]?"), "✋", (Status.WAITING, None, "default", None)),
        (dialog("Do you trust the files?"), "◇  Ready", (Status.WAITING, None, None, None)),
        (
            f"{HISTORY} > /x\n\n{RULE}\n plan Shift+Tab to manual",
            "◇",
            (Status.UNKNOWN, None, None, None),
        ),
        (tool_call("✓"), "◇  Ready", (Status.UNKNOWN, None, None, None)),
        (f"{tool_call('⊶')}\n⠙ Thinking...", "✦  Working…", (Status.BUSY, None, None, None)),
        (tool_call("?"), "", (Status.WAITING, None, None, None)),
        (tool_call("✓") + dialog("Keep trying?"), "", (Status.WAITING, None, None, None)),
        (f"{tool_call('✓')} Chat Sessions (2 total)", "◇", (Status.WAITING, None, None, None)),
        ("$ gemini\n", "◇  Ready", (Status.UNKNOWN, None, None, None)),
    ],
)
def test_the_screen_gives_status_draft_mode_and_model(shown, title, expected):
    assert screen.read(shown, title)[:4] == expected


@pytest.mark.parametrize(
    ("line", "interactive"),
    [
        ("", True),
        ("-m mcp fix mcp", True),
        ("-i --version", True),
        ("-r", True),
        ("-yp hello", False),
        ("--prompt=hello", False),
        ("-d mcp list", False),
        ("--acp", False),
    ],
)
def test_only_some_arguments_open_a_conversation(line, interactive):
    argv = ["/usr/bin/node", "--no-warnings", "/bin/gemini", *line.split()]
    assert arguments.FLAGS.is_interactive(arguments.of_process(argv)) is interactive


def test_a_fork_repeats_restrictions_and_loses_allowances_when_narrowed():
    line = "-sy --policy rules,/etc/more -e none --allowed-tools run_shell_command -i hello"
    settings = arguments.inherited(line.split(), "/proj", "yolo", None)
    kept = ["--sandbox", "--policy=/proj/rules", "--policy=/etc/more", "--extensions=none"]
    allowed = ["--approval-mode=yolo", "--allowed-tools=run_shell_command"]
    assert arguments.FLAGS.for_settings(settings) == kept + allowed
    narrowed = settings.no_wider_than(Permission.READ_ONLY)
    assert arguments.FLAGS.for_settings(narrowed) == [*kept, "--approval-mode=plan"]


@pytest.mark.parametrize(
    ("rules", "passes"),
    [
        ({"/a/repo": "TRUST_FOLDER"}, True),
        ({"/a/other": "TRUST_PARENT"}, True),
        ({"/a/rep": "TRUST_FOLDER"}, False),
        ({"/a": "TRUST_FOLDER", "/a/repo": "DO_NOT_TRUST"}, False),
        ({"/a/repo": "TRUST_FOLDER", "/trees": "DO_NOT_TRUST"}, False),
        ({}, False),
    ],
)
def test_trust_passes_only_from_a_trusted_repository(gemini, rules, passes):
    files.write(gemini.home / "trustedFolders.json", f"\ufeff// mine\r\n{json.dumps(rules)}")
    launch = gemini.launcher.launch(
        LaunchRequest(None, "/trees/one", Settings(), trusted_like="/a/repo")
    )
    assert ("--skip-trust" in launch.argv) is passes


@pytest.mark.parametrize(
    ("method", "key", "expected"),
    [(None, "k", False), ("gemini-api-key", "k", True), ("gemini-api-key", "", None)],
)
def test_login_state_is_unknown_where_a_keychain_may_hold_the_key(gemini, method, key, expected):
    settings = {"url": "http://x", "security": {"auth": {"selectedType": method}}}
    files.write(gemini.home / "settings.json", f"/* mine */{json.dumps(settings)}")
    gemini.environ["GEMINI_API_KEY"] = key
    assert gemini.backend.login_state().logged_in is expected


def test_what_its_shell_tool_sets_is_not_inherited():
    own = {"GIT_CONFIG_GLOBAL": "/mine", "GEMINI_CLI_HOME": "/home"}
    tool = {"GEMINI_CLI": "1", "GEMINI_CLI_IN_SHELL": "1", "GIT_CONFIG_KEY_0": "core.hooksPath"}
    assert without_conversation(own | tool) == own


@pytest.mark.parametrize(
    ("typed", "shown", "expected"),
    [
        ("a:one b:two", "two", "b"),
        ("a:one b:two a:go b:go", "one go", "a"),
        ("a:go b:go", "go", None),
        ("a:one", "", None),
        ("a:one b:two", "one resumed", None),
        ("a:one a:/resume", "one", "a"),
        ("a:one a:/clear", "one", None),
    ],
)
def test_a_process_is_named_only_if_its_screen_fits_one_log(tmp_path, typed, shown, expected):
    when = records.timestamp(time.time())
    pairs = (entry.split(":") for entry in typed.split())
    log = [{"sessionId": who, "message": text, "timestamp": when} for who, text in pairs]
    stale = {"sessionId": "old", "message": "two", "timestamp": "2020-01-01T00:00:00.000Z"}
    files.write(tmp_path / "logs.json", json.dumps([stale, *log], indent=2)[:-1])
    process = processes.find(os.getpid())
    assert identity.identify(process, Project(tmp_path), None, shown.split).id == expected


@pytest.mark.parametrize("word", ["word ", "字"])
def test_only_a_line_too_long_to_draw_is_broken(tmp_path, word):
    fits = word * (30_000 // len(word))
    lines = words.guarded(f"{fits}\n{fits * 10}", str(tmp_path)).split("\n")
    assert (lines[0], "".join(lines[1:])) == (fits, fits * 10)
    assert max(map(len, lines[1:])) <= 10_001


def test_what_was_drawn_before_a_restart_is_not_history():
    first = f" > the plum\n{dialog('Do you trust')}\n Gemini CLI is restarting to apply it...\n"
    assert screen.read(first, "").status is Status.UNKNOWN
    again = screen.read(first + composer(), "◇  Ready")
    assert again == screen.read("\n" + composer(), "◇  Ready")._replace(restarted=True)


@pytest.mark.parametrize(("platform", "passes"), [("darwin", True), ("linux", False)])
def test_only_on_macos_do_trusted_folders_ignore_letter_case(gemini, monkeypatch, platform, passes):
    files.write(gemini.home / "trustedFolders.json", '{"/users/änn/proj": "TRUST_FOLDER"}')
    monkeypatch.setattr("sys.platform", platform)
    opening = LaunchRequest(
        None, "/Users/Änn/trees/one", Settings(), trusted_like="/Users/Änn/Proj"
    )
    assert ("--skip-trust" in gemini.launcher.launch(opening).argv) is passes
