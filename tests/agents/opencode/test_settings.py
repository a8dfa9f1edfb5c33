"""OpenCode's arguments and permissions, and what its pane tells."""

import json

import pytest

from forkmux.agents.base import LaunchRequest
from forkmux.agents.catalog import Catalog
from forkmux.agents.opencode import arguments, screen
from forkmux.agents.opencode.arguments import Choice
from forkmux.model.conversation import Permission, Settings, Status


def launch(settings, **environ):
    return (
        Catalog({})
        .get("opencode", environ)
        .launcher.launch(LaunchRequest("ses_a", "/", settings, "hello"))
    )


def rules(*triples):
    keys = ("permission", "pattern", "action")
    return [dict(zip(keys, rule, strict=True)) for rule in [("*", "*", "allow"), *triples]]


@pytest.mark.parametrize(
    ("line", "interactive"),
    [
        ("", True),
        ("some/folder --prompt run", True),
        ("--agent debug -s ses_a", True),
        ("attach http://localhost:4096", True),
        ("run hello", False),
        ("--log-level INFO serve", False),
        ("-v", False),
    ],
)
def test_only_its_terminal_interface_is_a_conversation(line, interactive):
    assert arguments.FLAGS.is_interactive(line.split()) is interactive


@pytest.mark.parametrize(
    ("chosen", "level"),
    [
        (Choice("build", rules=rules()), Permission.EDIT),
        (Choice("build", rules=rules(("edit", "*.lock", "deny"))), Permission.ASK),
        (Choice("build", rules=rules(("*", "*", "ask"))), Permission.ASK),
        (Choice("build", rules=rules(("bash", "*", "deny")), auto=True), Permission.ASK),
        (Choice("build", rules=rules(("*", "*", "ask")), auto=True), Permission.BYPASS),
        (
            Choice(
                "plan", rules=rules(("edit", "*", "deny"), ("edit", "*.md", "allow")), auto=True
            ),
            Permission.READ_ONLY,
        ),
        (Choice("build"), Permission.ASK),
        (Choice("reviewer"), Permission.READ_ONLY),
    ],
)
def test_another_agent_is_given_no_more_than_the_rules_allow(chosen, level):
    assert arguments.as_settings(chosen, [], {}).permission is level


@pytest.mark.parametrize(
    ("permission", "flags", "edit", "bash"),
    [
        (Permission.READ_ONLY, ["--agent=plan"], {"*": "deny", "***": "deny"}, {"*": "ask"}),
        (Permission.ASK, [], "ask", {"*": "ask"}),
        (Permission.EDIT, [], None, {"*": "ask"}),
        (Permission.BYPASS, ["--auto"], None, None),
        (None, [], None, None),
    ],
)
def test_another_agents_level_becomes_flags_and_rules(permission, flags, edit, bash):
    started = launch(Settings(permission=permission))
    assert started.argv == ["opencode", *flags, "--session=ses_a"]
    given = json.loads(started.env.get("OPENCODE_PERMISSION", "{}"))
    assert (given.get("edit"), given.get("bash")) == (edit, bash)


def test_narrowing_keeps_the_users_denials_and_drops_their_allowances():
    own = {"edit": "deny", "bash": {"rm *": "deny", "curl *": "allow"}, "read": "deny"}
    started = launch(Settings(permission=Permission.ASK), OPENCODE_PERMISSION=json.dumps(own))
    given = json.loads(started.env["OPENCODE_PERMISSION"])
    assert (given["edit"], given["read"]) == ("deny", "deny")
    assert list(given["bash"].items()) == [("*", "ask"), ("rm *", "deny")]


def test_rules_from_the_environment_outlive_it():
    environ = {"OPENCODE_PERMISSION": '{"edit": "deny"}'}
    started = launch(arguments.as_settings(Choice("build", "p/m"), ["--pure"], environ))
    assert started.argv[1:] == ["--pure", "--model=p/m", "--agent=build", "--session=ses_a"]
    assert started.env["OPENCODE_PERMISSION"] == '{"edit": "deny"}'


def test_the_users_own_interface_config_is_kept(tmp_path):
    assert "OPENCODE_TUI_CONFIG" not in launch(Settings(), OPENCODE_TUI_CONFIG="/mine.json").env
    (folder := tmp_path / "opencode").mkdir()
    (folder / "tui.json").write_text('{\n// dark, please\n"theme": "nord"}')
    (feature,) = (
        Catalog({})
        .get("opencode", {"XDG_CONFIG_HOME": str(tmp_path)})
        .integration.features(["hook"])
    )
    assert {edit.path.name for edit in feature.edits} == {"tui.jsonc"}


def pane(draft="", label="Plan auto · one scripted", footer="/work", above=""):
    return f"""
  ┃
  ┃  about plums                     Title
  ┃
     Permission required {above}

  ┃
  ┃  {draft:30}  LSP
  ┃
  ┃  {label}
  ╹▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀
   {footer}
"""


@pytest.mark.parametrize(
    ("capture", "status", "draft"),
    [
        (pane(), Status.IDLE, ""),
        (pane('Ask anything… "Fix it"'), Status.IDLE, ""),
        (pane("Allow once"), Status.IDLE, "Allow once"),
        (pane(footer="/work/esc interrupt"), Status.IDLE, ""),
        (pane(footer="⬝■■■■■■⬝  esc"), Status.BUSY, ""),
        (pane(label="Shell"), Status.IDLE, "!"),
        (pane(above="  Commands            esc"), Status.WAITING, ""),
        ("  ┃  Which?\n  ┃\n  ┃  ↑↓ select  enter submit  esc dismiss", Status.WAITING, None),
        ("  ┃  △ Permission required\n  ┃\n  ┃  $ echo a · b\n  ┃", Status.WAITING, None),
        ("  ┃  a subagent's page\n", Status.UNKNOWN, None),
        ("$ opencode\n", Status.UNKNOWN, None),
    ],
)
def test_the_pane_tells_status_and_draft_whatever_the_conversation_says(capture, status, draft):
    seen = screen.parse(capture)
    assert (seen.status, seen.draft) == (status, draft)


def test_the_pane_tells_the_selected_agent_and_the_prompts():
    seen = screen.parse(pane("a draft"))
    assert (seen.agent, seen.auto, seen.openings) == ("Plan", True, ("about plums",))


class Sessions(dict):
    """Prompts by session, all with one title."""

    def titled(self, start, whole):
        return list(self)

    prompts = dict.get

    def root(self, session):
        return session


@pytest.mark.parametrize(
    ("rows", "found"),
    [
        (("go on", "about pears"), "pears"),
        (("about pl", "$ a tool's block"), "plums"),
        (("go on",), None),
        (("about pears", "about plums"), None),
        ((), None),
    ],
)
def test_among_equal_titles_only_a_prompt_of_its_own_tells_a_session(rows, found):
    sessions = Sessions(plums=["about plums", "go on"], pears=["about pears", "go on"])
    assert screen.session_shown(sessions, "OC | Fruit", screen.Screen(openings=rows)) == found


@pytest.mark.parametrize("text", ["/status", " exit\n", "shot.png"])
def test_text_that_the_box_would_act_on_gets_an_invisible_first_character(text):
    assert Catalog({}).get("opencode", {}).input.as_words(None, text) == f"\u200b{text}"
