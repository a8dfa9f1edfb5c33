import pytest


def mode_of(pane):
    argv = pane.program.cmdline()
    return argv[argv.index("--mode") + 1]


def test_a_fork_has_its_parents_folder_model_and_start_up_environment(world):
    world.open()  # the server starts first, and so lacks the variable
    (folder := world.project / "sub dir").mkdir()
    root = world.start("practice", "--model", "expert", cwd=folder, env={"LATE": "exported"})
    root.ask("RUN: cd /; ONLY_IN_THE_CALL=1 child --name kid hello")
    assert world.request_for("hello").model == "expert"
    child = world.chat("kid")
    environ = child.program.environ()
    assert (environ["LATE"], environ["TMUX_PANE"]) == ("exported", child.id)
    assert not {"PRACTICE_CONVERSATION", "ONLY_IN_THE_CALL"} & environ.keys()
    assert child.now()["cwd"] == environ["PWD"] == str(folder)
    world.fork("child", root, "--model", "other", "again")
    assert world.request("again").model == "other"


def test_a_shell_adds_its_own_variables_but_not_its_own_account(world, root):
    shell = {"FROM_SHELL": "1", "PRACTICE_KEY": "another account", "PRACTICE_HOME": "/elsewhere"}
    environ = world.fork("child", root, env=shell).program.environ()
    assert shell.keys() & environ.keys() == {"FROM_SHELL"}


@pytest.mark.parametrize(
    ("parent", "flags", "expected"),
    [
        ("read-only", [], "read-only"),
        ("bypass", [], "bypass"),
        ("ask", ["--dangerously-skip-permissions"], "bypass"),
        ("bypass", ["--no-dangerously-skip-permissions"], "ask"),
        ("read-only", ["--no-dangerously-skip-permissions"], "read-only"),
    ],
)
def test_the_permission_mode_follows_the_parent_unless_the_user_asks(
    world, parent, flags, expected
):
    root = world.start("practice", "--mode", parent)
    assert mode_of(world.fork("child", root, *flags)) == expected


def test_a_fork_that_an_agent_makes_is_never_wider_than_that_agent(world, root):
    wide = world.start("practice", "--mode", "bypass")
    refused = root.ask("RUN: child --dangerously-skip-permissions").texts("tool")[-1]
    assert "more permission than it has" in refused
    root.ask(f"RUN: child --from {wide.id} --name kid")
    assert mode_of(world.chat("kid")) == "edit"
    root.enter("/child --name asked --dangerously-skip-permissions")
    root.shows("Opened asked")
    assert mode_of(world.chat("asked")) == "bypass"


def test_an_inherited_git_dir_does_not_follow_a_fork_into_its_worktree(world):
    root = world.start(env={"GIT_DIR": str(world.project / ".git")})
    fork = world.fork("fork", root)
    branch = fork.ask("RUN: git branch --show-current").texts("tool")[-1].strip()
    assert branch == fork.row["worktree"]["branch"]
