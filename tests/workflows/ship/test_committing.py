"""The commit that `land` makes is the user's: their message, hooks and signature."""

import signal

import pytest

from forkmux.api import shipping
from forkmux.model import Declined, ForkmuxError
from rig import eventually
from rig.repositories import Fork, read_commit, state, traces, trusted, write


def hook(folder, name, body):
    write(folder, {name: f"#!/bin/sh\n{body}\n"})
    (folder / name).chmod(0o755)


def message(world, revision="side"):
    return world.git("log", "-1", "--format=%B", revision).strip()


@pytest.fixture
def side(world):
    """A fork that has done a task, and is idle."""
    task = "add a limit. It is needed because one client takes all that the server has to give."
    flags = "--to", "practice", "--wait", "--json", "--prompt"
    prompt = f"{task}\n# Notes\nRUN: touch made; echo $PWD/made uses sk-ant-api03-{'a1B2' * 12}"
    return world.forkmux("new", "side", *flags, prompt).json


def test_the_message_is_the_task_and_the_conclusion_without_secrets_or_local_paths(world, side):
    world.forkmux("land", "side")
    subject, _, why, notes, _, _, conclusion = message(world).split("\n")
    assert (subject, notes) == ("Add a limit", "# Notes")
    assert why == "It is needed because one client takes all that the server has to give."
    assert conclusion == "DONE: made uses [masked]"
    assert "forkmux" not in message(world)

    world.forkmux("send", "side", "now rename it\nRUN: mv made limit; echo renamed")
    world.forkmux("wait", "side")
    world.forkmux("land", "side")
    assert message(world).split("\n")[::4] == ["Now rename it", "DONE: renamed"]


def test_on_a_terminal_the_message_opens_in_the_editor_and_outlasts_a_refusal(world, side):
    editor = world.script("my editor", 'cp "$1" ~/shown; sed -i.bak "1s/^Add/#12 Impose/" "$1"')
    world.git("config", "core.editor", f"'{editor}'")
    hook(world.project, ".git/hooks/pre-commit", "echo not today; exit 1")
    terminal = world.terminal("forkmux", "land", "side")
    assert terminal.exit_code() == 1
    assert "not today" in terminal.screen()
    assert "# added     +0 -0  made" in (world.home / "shown").read_text()
    assert world.terminal("forkmux", "land", "side", "--no-verify").exit_code() == 0
    assert (world.home / "shown").read_text().startswith("#12 Impose a limit\n")
    assert message(world).startswith("#12 Impose a limit\n")
    assert ">8" not in message(world)


def test_an_emptied_message_lands_nothing(world, side):
    world.git("config", "core.editor", "truncate -s0")
    before = traces(world)
    assert world.terminal("forkmux", "land", "side").exit_code() == 1
    assert traces(world) == before


def test_a_message_stays_text(world, fork):
    write(fork.path, {"made": "1\n"})
    text = "--amend $(touch ran) `x` #(y) ☃\n\n# A heading\n'quoted'"
    world.forkmux("land", "side", "-m", text)
    assert message(world) == text
    assert not list(world.root.rglob("ran"))


def test_the_commit_is_signed_with_the_users_key(world, fork):
    key = world.home / "key"
    world.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
    write(world.home, {"signers": f"user@example.com {key.with_suffix('.pub').read_text()}"})
    settings = {"commit.gpgSign": "true", "gpg.format": "ssh", "user.signingKey": key}
    for name, value in (settings | {"gpg.ssh.allowedSignersFile": world.home / "signers"}).items():
        world.git("config", name, value)
    write(fork.path, {"made": "1\n"})
    fork.land()
    assert world.git("log", "-1", "--format=%G? %an %cn", "side") == "G User User\n"


def test_the_users_hooks_see_the_branch_the_staged_work_and_the_dependencies(world, app, project):
    """As husky has them: in an ignored folder that a relative core.hooksPath names."""
    write(project, {".git/info/exclude": ".hooks/\nnode_modules/\n", "node_modules/lint": "ok\n"})
    world.git("config", "core.hooksPath", ".hooks")
    seen = (
        "git branch --show-current; git diff --cached --name-only; cat node_modules/lint README.md"
    )
    hook(project, ".hooks/pre-commit", f"({seen}) >~/seen; echo formatted >made; git add -A")
    hook(project, ".hooks/commit-msg", 'printf "\\nSigned-off-by: User\\n" >>"$1"')
    trusted(world, 'copy = ["node_modules"]')
    fork = Fork(app, project)
    hook(fork.path, ".hooks/pre-commit", "touch ~/the-forks-hook-ran")
    write(fork.path, {"made": "1\n"})
    before = state(world, project), state(world, fork.path)
    fork.land(message="Work")
    assert (world.home / "seen").read_text() == "side\nmade\nok\nhello\n"
    assert read_commit(world, "side") == read_commit(world, "main") | {"made": "formatted\n"}
    assert message(world) == "Work\n\nSigned-off-by: User"
    assert (state(world, project), state(world, fork.path)) == before
    assert not (world.home / "the-forks-hook-ran").exists()

    hook(project, ".hooks/pre-commit", "true")
    write(fork.path, {"made": "2\n"})
    fork.land()
    assert read_commit(world, "side")["made"] == "2\n"


@pytest.mark.parametrize("fault", ["hook", "key", "name"])
def test_a_commit_that_git_refuses_leaves_nothing(world, project, fork, fault):
    write(fork.path, {"made": "1\n"})
    if fault == "hook":
        hook(project, ".git/hooks/commit-msg", "exit 1")
    elif fault == "key":
        write(world.home, {".gitconfig": "[user]\nname=U\nemail=u@x\n[commit]\ngpgSign=true\n"})
        world.git("config", "gpg.program", "false")
    else:
        write(world.home, {".gitconfig": "[user]\nuseConfigOnly = true\n"})
    before = traces(world)
    with pytest.raises(ForkmuxError, match=r"no commit|your name"):
        fork.land()
    assert traces(world) == before
    assert fork.conversation.landing is None


@pytest.mark.parametrize(("name", "commits"), [("pre-commit", 0), ("post-commit", 1)])
def test_after_a_kill_the_next_command_tidies_up_and_keeps_any_commit(
    world, project, fork, name, commits
):
    write(fork.path, {"made": "1\n"})
    hook(project, f".git/hooks/{name}", "kill -KILL $(cat ~/pid); sleep 600")
    world.run("sh", "-c", "echo $$ >~/pid; exec forkmux land side", code=-signal.SIGKILL)
    eventually(lambda: not world.commands("sleep"))
    world.git("gc", "--quiet", "--prune=now")
    assert "Could not" not in world.forkmux("ls").err
    assert world.git("for-each-ref", "refs/forkmux/undo") == ""
    assert traces(world)["worktrees"] == 2
    assert len(traces(world)["folders"]) == 1
    assert ("refs/heads/side" in traces(world)["refs"]) == bool(commits)
    (project / f".git/hooks/{name}").unlink()
    assert fork.land().branch == "side"
    assert world.git("rev-list", "--count", "main..side") == "1\n"


def test_a_commit_that_a_hook_adds_is_part_of_the_landing(world, project, fork):
    hook(project, ".git/hooks/post-commit", 'rm "$0"; git commit -q --allow-empty -m Stamp')
    write(fork.path, {"made": "1\n"})
    assert fork.land().commit == world.git("rev-parse", "side").strip()
    assert fork.land().files == ()


def test_what_a_hook_adds_is_shown_before_it_is_pushed(world, github, fork):
    hook(world.project, ".git/hooks/pre-commit", "touch generated; git add generated")
    write(fork.path, {"made": "1\n"})
    shown = []

    def agree_once(question):
        shown.append("generated" in "".join(question.lines))
        return len(shown) == 1

    with pytest.raises(Declined):
        shipping.land("side", push=True, confirm=agree_once, call=fork.app)
    assert (shown, github.branches()) == ([False, True], ["main"])


def test_the_push_hook_judges_the_landed_files(world, github, fork):
    hook(world.project, ".git/hooks/pre-push", "test ! -e bad")
    write(fork.path, {"bad": "1\n"})
    with pytest.raises(ForkmuxError, match="pushing it to origin failed"):
        fork.land(push=True, verify=False)
    assert (github.branches(), traces(world)["worktrees"]) == (["main"], 2)
    write(fork.path, {"bad": None, "good": "1\n"})
    assert fork.land(push=True).pushed
