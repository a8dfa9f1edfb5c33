"""The rules that bind a parent bind its worktree fork, whether or not git tracks them."""

import json
from pathlib import Path

import pytest

from forkmux.agents import project_files
from forkmux.core import journal
from rig.repositories import Fork, commit, read, write

HOOK = {"hooks": [{"type": "command", "command": '"$CLAUDE_PROJECT_DIR"/.claude/bin/guard.sh'}]}
RULES = {
    ".claude/settings.local.json": json.dumps({"hooks": {"PreToolUse": [HOOK]}}),
    ".claude/bin/guard.sh": "exit 2\n",
    ".claude/rules/deep/style.md": "Be brief.\n",
    "CLAUDE.local.md": "See @private.txt\n",
    "private.txt": "Never deploy.\n",
    ".codex/rules/mine.rules": "",
    ".gemini/policies/mine.toml": "",
    "opencode.json": "{}",
    "src/AGENTS.override.md": "Keep out of vendor.\n",
}
THE_PARENTS_OWN = {
    ".claude/scheduled_tasks.json": "[]",
    ".claude/plans/plan.md": "a plan\n",
    ".codex/auth.json": "{}",
}


def warnings(app):
    return "\n".join(line for line in app.lines if line.startswith("Warning"))


def test_ignored_rules_are_copied_and_are_no_work_and_no_loss(world, app, project):
    ignored = ".claude/ .codex/ .gemini/ opencode.json *.local.md *.override.md private.txt"
    write(project, {".git/info/exclude": "\n".join(ignored.split()), **RULES, **THE_PARENTS_OWN})
    fork = Fork(app, project / "src")
    assert read(fork.path).items() >= RULES.items()
    assert not read(fork.path).keys() & THE_PARENTS_OWN.keys()
    assert (fork.changed(), warnings(app)) == ([], "")
    assert ".claude" not in fork.losses()
    fork.remove()
    journal.undo(app)
    assert read(fork.path).items() >= RULES.items()


def test_a_linked_folder_of_rules_and_an_edit_that_git_does_not_watch(world, app, project):
    write(world.home, {"dotfiles/claude/settings.json": "{}", "dotfiles/claude/plans/a.md": ""})
    (project / ".claude").symlink_to("../dotfiles/claude")
    write(project, {".git/info/exclude": ".claude\n", "opencode.json": "{}"})
    commit(world, project)
    world.git("update-index", "--skip-worktree", "opencode.json")
    write(project, {"opencode.json": '{"permission": {"bash": "deny"}}'})
    fork = Fork(app, project)
    assert read(fork.path / ".claude") == {"settings.json": "{}"}
    assert "deny" in read(fork.path)["opencode.json"]
    assert (fork.changed(), warnings(app)) == ([], "")


def test_a_folder_that_ignores_itself_and_a_skill_that_is_a_submodule(world, app):
    world.repository("proj/.agents/skills/pdf")
    commit(world, world.project)
    write(world.project, {".claude/.gitignore": "*\n", ".claude/settings.local.json": "{}"})
    fork = Fork(app, world.project)
    assert read(fork.path) == read(world.project)
    assert fork.changed() == []


def test_copied_settings_lead_to_the_fork_and_forbid_both_folders(world, app, project):
    def settings(*, leading_to, forbidding):
        rules = {
            "allow": [f"Edit(/{leading_to}/**)"],
            "deny": [f"Read(/{f}/x)" for f in forbidding],
        }
        return {"env": {"PYTHONPATH": f"{leading_to}/src"}, "permissions": rules}

    name, parents = (
        ".claude/settings.local.json",
        settings(leading_to=project, forbidding=[project]),
    )
    write(project, {name: json.dumps(parents), ".git/info/exclude": ".claude/\n"})
    fork = Fork(app, project)
    own = settings(leading_to=fork.path, forbidding=[project, fork.path])
    assert (json.loads(read(fork.path)[name]), warnings(app)) == (own, "")


def test_a_rule_that_cannot_follow_is_warned_of(world, app):
    project = world.repository("code/app")
    world.configure('worktree_dir = "~/elsewhere"')
    rules = {"permissions": {"deny": ["Read(~/code/app/secrets/**)"]}}
    write(world.home, {"code/CLAUDE.md": "Be brief.\n", ".claude/settings.json": json.dumps(rules)})
    Fork(app, project)
    assert "will not see ~/code/CLAUDE.md" in warnings(app)
    assert "~/.claude/settings.json name the parent's folder" in warnings(app)


@pytest.mark.parametrize(
    ("name", "text", "count"),
    [
        (
            "settings.json",
            '\ufeff{"permissions": {"allow": ["a"], "deny": ["b"], "ask": ["c"]}}',
            2,
        ),
        ("opencode.jsonc", '// mine\r\n{"permission": {"bash": {"*": "allow", "rm": "deny"}}}', 1),
        ("settings.json", "{broken", 0),
        (
            "a.rules",
            'prefix_rule(pattern=["rm"], decision="forbidden")\nprefix_rule(pattern=[])',
            1,
        ),
        (
            "a.toml",
            '[[rule]]\ndecision = "allow"\n# decision = "deny"\n[[rule]]\ndecision="deny"',
            1,
        ),
    ],
)
def test_restrictions_are_told_from_permissions(tmp_path, name, text, count):
    write(tmp_path, {name: text})
    assert len(project_files.restrictions(tmp_path / name)) == count


DENIALS = {
    "claude": (".claude/settings.json", '{"permissions": {"deny": ["Bash(touch *)"]}}'),
    "codex": (".codex/rules/mine.rules", 'prefix_rule(pattern=["touch"], decision="forbidden")'),
    "gemini": (".gemini/settings.json", '{"tools": {"exclude": ["run_shell_command"]}}'),
    "opencode": ("opencode.json", '{"permission": {"bash": {"touch *": "deny"}}}'),
}


@pytest.mark.parametrize("agent", DENIALS)
def test_a_real_agents_fork_is_denied_what_its_parent_is(world, agent):
    name, text = DENIALS[agent]
    write(world.project, {name: text, ".git/info/exclude": f"/{name}\n"})
    parent = world.start(agent)
    parent.ask("RUN: touch by-parent")
    fork = world.fork("fork", parent, "--prompt", "RUN: touch by-fork")
    world.forkmux("wait", fork.name, "--timeout", 90)  # at a dialog, it exits 3
    assert not [*world.project.glob("by-*"), *Path(fork.row["cwd"]).glob("by-*")]


def test_a_fork_to_another_agent_is_warned_of_rules_and_not_widened_by_a_wrapper(world):
    name, text = DENIALS["claude"]
    write(world.project, {name: text})
    parent = world.start("claude")
    parent.ask("hello")
    assert "do not bind" not in world.forkmux("child", "--from", parent.id).err
    world.install("codex")
    real = (world.bin / "codex").resolve()
    (world.bin / "codex").unlink()
    world.script("codex", f'[ -n "$TRUSTING" ] && set -- --yolo "$@"\nexec {real} "$@"')
    said = world.forkmux("child", "--from", parent.id, "--to", "codex").err
    assert "~/proj/.claude/settings.json are Claude Code's, and do not bind codex" in said
    assert "adds --dangerously-bypass-approvals-and-sandbox, so Codex is started without" in said
