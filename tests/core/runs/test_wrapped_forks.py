"""A fork of a wrapped Claude Code is what it is said to be, or does not open."""

import os
import subprocess

import pytest

from forkmux.system import processes
from forkmux.testing.scripted import scripted_setup
from rig import Chat, eventually

SKIP, ASK = "--dangerously-skip-permissions", "--no-dangerously-skip-permissions"


@pytest.fixture
def real(world):
    """Claude Code's program, which is then no longer on PATH."""
    world.install("claude")
    world.script("jail", 'JAILED=yes exec "$@"')
    path = (world.bin / "claude").resolve()
    (world.bin / "claude").unlink()
    return path


def start(world, *argv):
    pane = world.open(*argv, "--", "remember the plum")
    pane.shows("ECHO: remember the plum")
    return Chat(world, "claude", pane.id).becomes("idle")


def agent_in(chat):
    below = processes.Table().descendants(chat.pid)
    return next(p for p in below if "claude-code" in (p.executable() or ""))


def refused(world, verb, root, *flags):
    before = world.panes()
    said = world.forkmux(verb, "--from", root.id, *flags, "--prompt", "a task", code=3).err
    eventually(lambda: world.panes() == before, world.describe)
    assert not [request for request in world.model.requests if "a task" in request.prompt]
    return said


def test_a_sandbox_of_any_name_is_kept_or_nothing_opens(world, real):
    root = start(world, world.script("claude", f'exec jail {real} {SKIP} "$@"'))
    assert agent_in(world.fork("child", root)).environ()["JAILED"] == "yes"
    assert f"adds {SKIP}" in refused(world, "child", root, ASK)

    world.install("codex")
    assert "may be a sandbox" in refused(world, "child", root, "--to", "codex")
    argv = "--family", "claude", "--argv", f"{real} --verbose"
    world.forkmux("provider", "add", "other", "--no-probe", *argv)
    assert "may be a sandbox" in refused(world, "child", root, "--to", "other")
    allowed = world.forkmux("child", "--from", root.id, "--to", "other", ASK)
    assert "other runs outside it" in allowed.err
    assert "Have the user" in str(root.ask("RUN: child --cmd 'touch out'").body)
    assert not (world.project / "out").exists()


def test_a_sandbox_that_no_script_shows_is_not_left_in_bypass(world, real):
    unshare = "unshare", "--map-current-user", "--mount"
    if subprocess.run(["env", *unshare, "true"], check=False).returncode:
        pytest.skip("this system makes no namespaces")
    root = start(world, world.script("boxed", f'exec {" ".join(unshare)} {real} {SKIP} "$@"'))
    assert "in a sandbox or container" in refused(world, "child", root)


def test_a_word_in_a_wrapper_does_not_make_it_a_sandbox(world, real):
    body = f'command -v docker sudo && export HAVE_DOCKER=1\n{real} {SKIP} "$@"\nexit'
    root = start(world, world.script("claude", body))
    done = world.forkmux("child", "--from", root.id, "--name", "kid", ASK, "RUN: touch unasked")
    assert "without that script" in done.err
    world.chat("kid").becomes("waiting")


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (f'set -- $(echo {SKIP}) "$@"', f"adds {SKIP}"),
        ('set -- "$@" --permission-mode acceptEdits', "adds --permission-mode"),
        ("cd ~", "changes folder"),
        ("export ANTHROPIC_MODEL=another", "sets ANTHROPIC_MODEL"),
    ],
)
def test_what_a_wrapper_does_only_to_the_fork_is_found_before_the_prompt(
    world, real, change, reason
):
    body = f'if [ -e ~/again ]; then {change}; fi\njail {real} "$@"\nexit'
    root = start(world, world.script("claude", body))
    (world.home / "again").touch()
    assert reason in refused(world, "child", root)


def test_a_forks_own_mode_overrides_one_that_a_sandbox_puts_first(world, real):
    wrapper = world.script("claude", f'jail {real} --permission-mode acceptEdits "$@"\nexit')
    child = world.fork("child", start(world, wrapper, "--permission-mode", "plan"))
    child.shows("plan mode on")
    assert agent_in(child).environ()["JAILED"] == "yes"


def test_a_narrowed_fork_gets_no_grant_from_a_wrapper(world, real):
    (other := world.home / "other").mkdir()
    scripted_setup("claude").trust(world.home, other)
    wrapper = world.script("claude", f'{real} --add-dir={other} "$@"\nexit')
    child = world.fork("child", start(world, wrapper, SKIP), ASK)
    assert str(other) not in " ".join(agent_in(child).argv)


def test_a_prompt_stays_whole_behind_an_unquoted_wrapper(world, real):
    root = Chat(world, "claude", world.open(world.script("claude", f"{real} $@; exit")).id).ready()
    root.ask("remember the plum")
    world.fork("child", root, "do not delete the tests")
    world.request_for("do not delete the tests")


def test_a_wrapper_on_path_that_was_not_used_is_left_alone(world, real):
    world.script("claude", f'export CLAUDE_CONFIG_DIR=~/.claude-work\nexec {real} "$@"')
    world.fork("child", start(world, real), "which fruit?")
    assert world.request("which fruit?").texts("user")[0] == "remember the plum"


def test_an_ordinary_wrapper_that_execs_is_used_with_nothing_said(world, real):
    key = 'export ANTHROPIC_CUSTOM_HEADERS="X-Team-Key: $(echo 123)"'
    world.script("claude", f'echo "$*" >>~/log\n{key}\nexec {real} --verbose "$@"')
    world.open()  # keeps tmux up
    root = start(world, "claude")
    assert world.forkmux("branch", "--from", root.id, "--name", "side").err == ""
    world.forkmux("stop", "side")
    world.forkmux("stop", "proj")
    world.forkmux("send", "side", "again")
    assert world.request("again").headers["x-team-key"] == "123"
    assert len((world.home / "log").read_text().splitlines()) == 3


@pytest.mark.parametrize(
    ("prefix", "is_copied", "venv", "said"),
    [
        ("", True, "own", None),
        ("", False, None, "runs without it"),
        ("jail", False, "parent's", "VIRTUAL_ENV into another checkout"),
    ],
)
def test_a_projects_wrapper_and_its_venv_in_a_worktree(world, real, prefix, is_copied, venv, said):
    (activate := world.project / ".venv/bin/activate").parent.mkdir(parents=True)
    activate.write_text('export VIRTUAL_ENV="$(cd "$(dirname "$0")/../.venv" && pwd)"\n')
    if not is_copied:
        (world.project / ".git/info/exclude").write_text(".venv\n")
    body = f'. "$(dirname "$0")/../.venv/bin/activate"\n{prefix} {real} "$@"\nexit'
    (world.project / "bin").mkdir()
    wrapper = world.script("claude", body).rename(world.project / "bin/claude")
    done = world.forkmux("fork", "--from", start(world, wrapper).id, "--name", "apart")
    fork = world.chat("apart")
    homes = {"own": fork.row["cwd"], "parent's": world.project}
    expected = venv and os.path.join(homes[venv], ".venv")
    assert agent_in(fork).environ().get("VIRTUAL_ENV") == expected
    assert said in done.err if said else done.err == ""
    assert ("runs without it" in done.err) == (venv is None)
