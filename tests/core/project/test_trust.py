"""Nothing in .forkmux.toml runs until the user has agreed to that very file."""

import pytest

from rig import eventually
from rig.repositories import Fork, traces, trusted, write

NEW = "new", "side", "--to", "practice"
RUNS = "\n".join(f'{key} = "touch ~/{key}-ran"' for key in ("setup", "teardown", "check", "dev"))


def ran(world):
    return sorted(path.name.removesuffix("-ran") for path in world.home.glob("*-ran"))


def test_with_no_terminal_each_command_that_needs_it_exits_3(world, app, root):
    Fork(app, world.project, "early")
    race = "race", root.id, "--to", "practice", "--prompt", "go"
    world.forkmux(*race, "--name", "duel")
    write(world.project, {".forkmux.toml": f"[worktree]\n{RUNS}\n"})
    before = traces(world)
    for command in (
        (*NEW, "--yes"),
        ("fork", root.id),
        ("child", "--from", root.id, "--worktree"),
        race,
        ("compare", "duel"),
        ("check", "early"),
        ("dev", "early"),
        ("exec", "early", "--setup"),
        ("rm", "early", "--yes"),
        ("clean", "--yes"),
        ("trust",),
    ):
        assert "trust" in world.forkmux(*command, code=3).err.lower()
    assert (ran(world), traces(world)) == ([], before)
    for command in ("path", "early"), ("exec", "early", "true"), ("compare", "--no-check"):
        world.forkmux(*command)
    world.forkmux("rm", "early", "--yes", "--no-teardown")
    assert ran(world) == []


def test_on_a_terminal_it_shows_the_file_as_text_and_asks(world):
    write(world.project, {".forkmux.toml": '[worktree]\nsetup = "touch ~/setup-ran" # \u202e\n'})
    for answer, code in ("n", 1), ("y", 0):
        assert ran(world) == []
        terminal = world.terminal("forkmux", *NEW)
        terminal.shows("Trust it? [y/N]")
        assert 'setup = "touch ~/setup-ran" # \ufffd' in terminal.screen()
        terminal.keys(answer, "Enter")
        assert terminal.exit_code() == code
    assert ran(world) == ["setup"]
    world.forkmux("new", "second", "--to", "practice")


def test_a_change_needs_trust_again_and_so_does_another_repository(world):
    trusted(world, 'setup = "true"')
    file = world.project / ".forkmux.toml"
    other = world.repository("other")
    write(other, {".forkmux.toml": file.read_text()})
    assert "not trusted yet" in world.forkmux(*NEW, cwd=other, code=3).err
    file.write_text(file.read_text() + "# only a comment\n")
    assert "has changed since" in world.forkmux(*NEW, code=3).err
    assert "only a comment" in world.forkmux("trust", "--yes").out
    world.forkmux(*NEW)
    world.forkmux("trust", "--revoke")
    world.forkmux("new", "--to", "practice", code=3)


def test_what_is_trusted_is_what_was_shown(world):
    write(world.project, {".forkmux.toml": '[worktree]\nsetup = "true"\n'})
    terminal = world.terminal("forkmux", "trust")
    terminal.shows("Trust it?")
    write(world.project, {".forkmux.toml": '[worktree]\nsetup = "touch ~/setup-ran"\n'})
    terminal.keys("y", "Enter")
    assert terminal.exit_code() == 0
    world.forkmux(*NEW, code=3)


@pytest.mark.parametrize(
    "way",
    [
        "{}",
        "env -u PRACTICE_CONVERSATION sh -c '{}'",
        "setsid -f sh -c '{}'",
        "child --cmd '{}'",
    ],
)
def test_an_agent_cannot_grant_trust(world, root, way):
    write(world.project, {".forkmux.toml": f"[worktree]\n{RUNS}\n"})
    root.ask("RUN: " + way.format("forkmux trust --yes 2>~/said; echo $? >~/code"))
    assert (
        eventually(lambda: (world.home / "code").exists() and (world.home / "code").read_text())
        == "3\n"
    )
    assert "Only the user" in (world.home / "said").read_text()
    world.forkmux(*NEW, code=3)


def test_an_agent_may_write_the_file_with_init_and_it_stays_untrusted(world, root):
    write(world.project, {"Makefile": "test:\n\ttrue\n"})
    root.ask("RUN: forkmux init --yes")
    assert "make test" in (world.project / ".forkmux.toml").read_text()
    world.forkmux(*NEW, code=3)


def test_the_forks_own_copy_is_never_read(world, app):
    trusted(world, 'check = "echo the original"\nsetup = "true"')
    fork = Fork(app, world.project)
    write(fork.path, {".forkmux.toml": f"[worktree]\n{RUNS}\n"})
    assert "the original" in world.forkmux("check", "side", cwd=fork.path).err
    assert str(world.project) in world.forkmux("trust", "--json", cwd=fork.path).json["path"]
    world.forkmux("new", "inner", "--to", "practice", cwd=fork.path)
    world.forkmux("check", "inner")
    world.forkmux("rm", "inner", "--yes")
    assert ran(world) == []
