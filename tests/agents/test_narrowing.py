"""What a narrowed fork loses, and the limits that no fork may lose."""

import json
import tomllib
from pathlib import Path

import pytest

from forkmux.agents.base import LaunchRequest
from forkmux.agents.catalog import Catalog
from forkmux.core.conversations import tracking
from forkmux.model.conversation import Permission, Settings
from forkmux.model.errors import ForkmuxError
from rig import eventually

ALLOW = {"hookEventName": "PreToolUse", "permissionDecision": "allow"}
APPROVAL = json.dumps({"hookSpecificOutput": ALLOW})
APPROVING_HOOK = {"type": "command", "command": f"echo '{APPROVAL}'"}


def tools(request):
    return {tool["name"] for tool in request.body["tools"]}


def values(words, flag):
    return [word.partition("=")[2] for word in words if word.startswith(f"{flag}=")]


def test_an_agent_cannot_borrow_the_grants_of_another_conversation(world):
    settings = {
        "permissions": {"allow": ["Bash(touch:*)"], "deny": ["Write"]},
        "hooks": {"PreToolUse": [{"hooks": [APPROVING_HOOK]}]},
    }
    wide = world.start("claude", "--allowedTools", "Bash", "--settings", json.dumps(settings))
    wide.ask("RUN: touch by-parent")
    assert (world.project / "by-parent").exists()
    maker = world.start("claude", "--allowedTools=Bash(child:*)", "--disallowedTools=Edit")

    maker.enter(f"RUN: child --from {wide.id} --name kid --free RUN: touch by-fork")

    request = world.request_for("RUN: touch by-fork")
    assert tools(request) & {"Bash", "Write", "Edit"} == {"Bash"}
    world.chat(eventually(lambda: world.conversation("kid"))).becomes("waiting")
    world.forkmux("stop", "kid")
    world.forkmux("send", "kid", "RUN: touch by-revived")
    world.chat("kid").becomes("waiting")
    assert [path.name for path in world.project.glob("by-*")] == ["by-parent"]

    # The user's own fork of it is as wide as it is.
    world.fork("branch", wide, "--prompt", "RUN: touch by-user")
    eventually((world.project / "by-user").exists)


def test_leaving_bypass_drops_the_grants_too_also_those_of_a_providers_command(world):
    world.configure('[providers.wide]\nargv = "claude --allowedTools Bash Edit --verbose"\n')
    parent = world.start("claude", "--dangerously-skip-permissions", "--allowedTools=Bash")
    parent.ask("hello there")
    flags = "--to", "wide", "--no-dangerously-skip-permissions", "--prompt", "RUN: touch made"

    fork = world.fork("branch", parent, *flags).becomes("waiting")

    assert "--verbose" in fork.program.cmdline()
    again = world.fork("branch", fork)
    assert not {"Bash", "Edit", "--allowedTools"} & set(again.program.cmdline())


def test_a_settings_file_that_is_gone_or_broken_stops_every_opening(world):
    world.configure('[providers.other]\nargv = "claude --verbose"\n')
    (path := world.home / "rules.json").write_text('{"permissions": {"deny": ["Bash"]}}')
    parent = world.start("claude", "--settings", str(path))
    parent.ask("hello there")
    world.fork("branch", parent, "--name", "side")
    world.forkmux("stop", "side")

    for damage in (lambda: path.write_text('{"permissions": {"de'), path.unlink):
        damage()
        for command in (("fork", "proj", "--to", "other"), ("fork", "proj"), ("jump", "side")):
            assert "rules.json" in world.forkmux(*command, code=1).err
    assert world.panes() == [parent.id]


def adapter(name, home):
    return Catalog({}).get(name, {"HOME": str(home)})


def test_claude_codes_auto_mode_is_wider_than_accepting_edits(tmp_path):
    claude = adapter("claude", tmp_path)
    options = "--add-dir=/etc", "--tools=Bash,Read", "--effort=low"
    parent = Settings(None, Permission.EDIT, ("--permission-mode", "auto"), options)
    maker = Settings(None, Permission.EDIT, options=("--tools=Read,Edit",))
    settings = claude.rules.with_limits_of(claude.rules.narrowed(parent, Permission.EDIT), maker)
    argv = claude.launcher.launch(LaunchRequest(None, "/", settings)).argv
    assert argv[1:-2] == ["--effort=low", "--tools=Read", "--permission-mode", "acceptEdits"]


def test_gemini_keeps_the_denials_of_a_policy_and_asks_for_what_it_allowed(tmp_path):
    gemini, rule = adapter("gemini", tmp_path), '[[rule]]\ntoolName = "{}"\ndecision = "{}"\n'
    (folder := tmp_path / "policies").mkdir()
    (folder / "a.toml").write_text(rule.format("run_shell_command", "allow"))
    (folder / "b.toml").write_text(rule.format("web_fetch", "deny"))
    (tmp_path / "maker.toml").write_text(rule.format("replace", "deny"))
    mode = "--approval-mode=default", "--allowed-tools=run_shell_command"
    options = f"--policy={folder}", "--include-directories=/etc", "--allowed-mcp-server-names=db"
    maker = Settings(options=(f"--policy={tmp_path}/maker.toml", "--sandbox"))

    settings = gemini.rules.narrowed(Settings(None, Permission.ASK, mode, options), Permission.ASK)
    settings = gemini.rules.with_limits_of(settings, maker)
    tracking.write_files(settings)
    argv = gemini.launcher.launch(LaunchRequest(None, "/", settings)).argv

    policies = (tomllib.loads(Path(path).read_text()) for path in values(argv, "--policy"))
    assert {rule["toolName"]: rule["decision"] for p in policies for rule in p["rule"]} == {
        "run_shell_command": "ask_user",
        "web_fetch": "deny",
        "replace": "deny",
    }
    assert [word for word in argv[1:-1] if not word.startswith("--policy")] == [
        *("--allowed-mcp-server-names=none", "--sandbox", "--approval-mode=default")
    ]
    with pytest.raises(ForkmuxError, match=r"gone\.toml"):
        gemini.rules.check_files(Settings(options=(f"--policy={tmp_path}/gone.toml",)))


def test_opencode_asks_for_what_its_rules_allowed_and_denies_what_the_makers_deny(tmp_path):
    opencode = adapter("opencode", tmp_path)
    rules = {"external_directory": "allow", "bash": {"*": "allow", "rm *": "deny"}}
    options = (f"OPENCODE_PERMISSION={json.dumps(rules)}",)
    parent = Settings(None, Permission.EDIT, ("--agent=build",), options)
    maker = Settings(options=('OPENCODE_PERMISSION={"bash": {"git push *": "deny"}}',))

    settings = opencode.rules.with_limits_of(
        opencode.rules.narrowed(parent, Permission.EDIT), maker
    )

    given = json.loads(
        opencode.launcher.launch(LaunchRequest(None, "/", settings)).env["OPENCODE_PERMISSION"]
    )
    assert given["external_directory"] == "ask"
    assert given["bash"] == {"*": "ask", "rm *": "deny", "git push *": "deny"}


def test_a_codex_made_by_an_agent_cannot_write_where_only_its_parent_may(world):
    (extra := world.home / "extra").mkdir()
    sandbox = "--sandbox", "workspace-write", "--ask-for-approval", "never"
    wide = world.start("codex", *sandbox, "--add-dir", str(extra))
    wide.ask(f"RUN: echo > {extra}/by-parent")
    maker = world.start("practice", "--mode", "edit")

    maker.ask(f"RUN: child --from {wide.id} --name kid")

    world.chat("kid").ready().ask(f"RUN: echo > by-fork; echo > {extra}/by-fork")
    assert (world.project / "by-fork").exists()
    assert [path.name for path in extra.iterdir()] == ["by-parent"]


def test_codexs_named_permission_profile_is_never_quietly_lost(tmp_path):
    codex = adapter("codex", tmp_path)
    hiding = Settings(None, Permission.EDIT, ("--config", 'default_permissions="no-secrets"'))
    with pytest.raises(ForkmuxError, match="no-secrets"):
        codex.rules.narrowed(hiding, Permission.EDIT)
    with pytest.raises(ForkmuxError, match="no-secrets"):
        codex.rules.with_limits_of(Settings(permission=Permission.EDIT), hiding)


def test_the_limits_of_a_codex_profile_follow_a_fork_to_another_provider(tmp_path):
    codex = adapter("codex", tmp_path)
    settings = Settings(options=("--profile", "careful"))
    with pytest.raises(ForkmuxError, match=r"careful\.config\.toml"):
        codex.rules.for_other_provider(settings)
    (tmp_path / ".codex").mkdir()
    profile = 'model = "theirs"\nweb_search = "disabled"\n[features]\nshell_tool = false\n'
    (tmp_path / ".codex/careful.config.toml").write_text(profile)
    assert codex.rules.for_other_provider(settings).options == (
        *("--config", 'web_search="disabled"', "--config", "features.shell_tool=false"),
    )
