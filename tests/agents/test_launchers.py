"""Wrappers, shims and packagers' names, on Claude Code or on stand-ins for processes."""

import shutil

import pytest

from forkmux.agents.catalog import Catalog
from forkmux.agents.wrapping import launchers
from forkmux.system import processes
from rig import Chat, eventually


@pytest.fixture
def real(world):
    """Claude Code's program, which is then no longer on PATH."""
    world.install("claude")
    path = (world.bin / "claude").resolve()
    (world.bin / "claude").unlink()
    return path


def start(world, *argv, **options):
    root = Chat(world, "claude", world.open(*argv, **options).id).ready()
    root.ask("remember the plum")
    return root


def recognised(world, *argv):
    """What a process with these arguments is taken for."""
    pane = world.open("bash", "-c", 'exec -a "$0" python -c "print(0); input()"', *argv[:1])
    pane.shows("0")
    process = processes.Process(pane.pid)
    process.argv[:] = argv
    return Catalog({}).recognise(process)


def test_the_names_that_packagers_give_are_known(world):
    nix = "/nix/store/0a-agent-1.0/bin"
    expected = {
        (f"{nix}/.claude-wrapped",): "claude",
        (f"{nix}/..opencode-wrapped-wrapped",): "opencode",
        ("node", "--no-warnings", f"{nix}/.gemini-wrapped_"): "gemini",
        ("/opt/homebrew/Caskroom/codex/0.1/codex-aarch64-apple-darwin",): "codex",
        ("/home/a/.local/share/claude/versions/2.1.358",): "claude",
        ("bash", "-e", "/usr/local/bin/kimi"): "kimi",
        ("npm install @openai/codex",): None,
        ("vim", "claude"): None,
    }
    assert {argv: recognised(world, *argv) for argv in expected} == expected


def test_one_that_is_not_on_path_is_forked_and_revived(world, real):
    (link := world.home / "cc").symlink_to(real)
    root = start(world, link)
    world.fork("child", root, "--name", "kid", "which fruit?")
    assert world.request("which fruit?").texts("user")[0] == "remember the plum"
    world.forkmux("wait", "kid")
    world.forkmux("stop", "kid")
    world.forkmux("send", "kid", "again")
    assert world.request("again").texts("user")[0] == "remember the plum"


def test_one_that_only_its_own_path_leads_to_is_revived(world, real):
    """As under npx, or a version manager whose choice has changed since."""
    (world.project / ".git/info/exclude").write_text("node_modules\n")
    (folder := world.project / "node_modules/.bin").mkdir(parents=True)
    (folder / "claude").symlink_to(real)
    path = {"PATH": f"{folder}:{world.env['PATH']}"}
    root = start(world, "claude", env=path)
    world.fork("fork", root, env=path)
    world.forkmux("stop", "proj")
    world.forkmux("send", "proj", "again")
    assert world.request("again").texts("user")[0] == "remember the plum"


@pytest.mark.parametrize("how", ["exec", ""])
def test_a_wrapper_that_sets_the_mode_does_not_widen_a_fork(world, real, how):
    world.script("claude", f'{how} {real} --dangerously-skip-permissions "$@"\nexit')
    pane = world.open("claude", "--", "remember the plum")
    pane.shows("ECHO: remember the plum")
    child = world.fork("child", pane, "--no-dangerously-skip-permissions", "RUN: touch unasked")
    child.becomes("waiting")
    assert not (world.project / "unasked").exists()


def test_a_wrapper_gives_its_key_to_a_revival_and_nothing_else_takes_its_place(world, real):
    key = "X-Team-Key: 123"
    body = f'ANTHROPIC_CUSTOM_HEADERS="{key}" {real} --append-system-prompt Plums. "$@"\nexit'
    wrapper = world.script("claude", body).rename(world.home / "claude")
    (world.bin / "claude").symlink_to(real)
    world.fork("child", start(world, wrapper), "--cmd", "sleep 600")
    world.forkmux("stop", "proj")
    world.forkmux("send", "proj", "again")
    request = world.request("again")
    assert request.headers["x-team-key"] == "123"
    assert str(request.body).count("Plums.") == 1
    world.forkmux("stop", "proj")
    wrapper.unlink()
    assert f"{wrapper} is not installed" in world.forkmux("jump", "proj", code=1).err


@pytest.mark.parametrize(
    ("inner", "is_launcher"),
    [
        ("$inner", True),
        ("$inner mcp serve", False),
        ("CLAUDECODE=1 $inner", False),
        ("setsid -w $inner", False),
    ],
)
def test_a_compiled_shim_is_told_from_an_agent_that_runs_another(world, inner, is_launcher):
    """`timeout` waits for its command as Volta's shim does, and `yes` takes any arguments."""
    outer, program = world.home / "shims/claude", world.home / "claude"
    outer.parent.mkdir()
    shutil.copy(shutil.which("timeout"), outer)
    shutil.copy(shutil.which("yes"), program)
    command = f"inner={program}; exec env {inner} | sleep 600"
    pane = world.open(outer, "--foreground", "600", "sh", "-c", command)

    def below():
        table = processes.Table()
        return [p for p in table.descendants(pane.pid) if p.argv[:1] == [str(program)]]

    (agent,) = eventually(below)
    found = launchers.behind(Catalog({}), processes.Table(), processes.Process(pane.pid))
    assert found.pid == (agent.pid if is_launcher else pane.pid)


@pytest.mark.parametrize("arguments_are_read", ["before", "after"])
def test_a_helper_that_is_caught_before_its_exec_is_not_the_agent(world, arguments_are_read):
    """Until then it has the agent's name and arguments, as Claude Code's `git` does."""
    program = world.home / "claude"
    shutil.copy(shutil.which("bash"), program)
    pane = world.open(program, "-c", "(echo forked; read; exec sleep 600); :")
    pane.shows("forked")
    table = processes.Table()
    (helper,) = table.children(pane.pid)
    if arguments_are_read == "before":
        assert helper.argv[0] == str(program)
    pane.keys("Enter")
    eventually(lambda: processes.Process(helper.pid).argv == ["sleep", "600"])
    assert launchers.behind(Catalog({}), table, table.by_pid[pane.pid]).pid == pane.pid
