"""`--host` on `fork`, `new` and `race`: what travels, and what does not."""

import os
import shutil
from pathlib import Path

import pytest

from rig import eventually
from rig.repositories import changed_paths, commit, make_dirty, read, state, traces, trusted, write

AWKWARD = (
    "run the tests; a\\; 'it' \"is\" $(touch ran) `touch ran` !x #(touch ran) 漢字 🙂\nsecond;"
)


def fork(world, root, *arguments, **options):
    return world.forkmux("fork", root.id, "--host", "big", "--json", *arguments, **options).json


def top(row):
    return Path(row["worktree"]["path"])


def test_the_history_and_the_files_arrive_and_the_parent_is_left_alone(world, root, big):
    make_dirty(world)
    before = state(world, world.project)
    row = fork(world, root, "--prompt", AWKWARD)
    request = big.request_for(AWKWARD)
    assert request.texts("user") == ["remember the plum", AWKWARD]
    (note,) = request.texts("system")
    assert "another machine, big" in note
    assert f"a path in {world.project}, use the same path in {top(row)}" in note
    assert top(row).is_relative_to(big.home)
    assert read(top(row)) == {k: v for k, v in before[0].items() if k != "debug.log"}
    assert big.git("log", "--format=%s", "main", cwd=top(row)).split() == ["Work", "Start"]
    assert (row["host"], row["parent"]) == ("big", root.now()["id"])
    assert state(world, world.project) == before
    assert [*world.home.rglob("ran"), *big.home.rglob("ran")] == []
    assert [request.prompt for request in world.model.requests] == ["remember the plum"]


def test_only_the_fork_is_left_in_the_agents_store_there(world, root, big):
    row = fork(world, root)
    parents = root.now()["agent_id"]
    assert list(big.home.rglob(f"*{parents}*")) == []
    assert list(big.home.rglob(f"*{row['agent_id']}*"))


def test_a_fork_starts_in_the_same_subfolder_and_at_a_chosen_turn(world, big):
    write(world.project, {"sub dir/é.txt": "x\n"})
    parent = world.start(cwd=world.project / "sub dir")
    parent.ask("first")
    parent.ask("second")
    row = fork(world, parent, "--at", "1", "--prompt", "third")
    assert Path(row["cwd"]) == top(row) / "sub dir"
    assert big.request("third").texts("user") == ["first", "third"]


def test_a_prompt_too_long_for_an_argument_arrives_whole(world, root, big):
    text = "start " + "word's $(x) " * 25_000 + "end"
    fork(world, root, "--prompt-file", "-", stdin=text)
    prompt = eventually(lambda: big.model.requests)[0].prompt
    saved = [path for path in big.home.rglob("*") if str(path) in prompt and path.is_file()]
    assert text in (saved[0].read_text() if saved else prompt)


@pytest.mark.extended
def test_a_later_fork_sends_only_what_the_host_lacks(world, root, big):
    write(world.project, {"committed": os.urandom(1_000_000)})
    commit(world, world.project)
    write(world.project, {"untracked": os.urandom(1_000_000)})
    fork(world, root)
    assert big.link.sent > 2_000_000
    write(world.project, {"README.md": "changed\n"})
    big.link.count_afresh()
    second = fork(world, root)
    assert big.link.sent < 50_000
    assert read(top(second)) == read(world.project)


def test_no_planted_secret_is_anywhere_on_the_host(world, hosts):
    planted = {
        place: f"planted-{place}-x7Kq9"
        for place in ("variable", "ignored", "login", "remote", "stash", "branch", "shown", "other")
    }
    world.env |= {"PRACTICE_KEY": planted["variable"], "DATABASE_NAME": planted["other"]}
    write(world.project, {".gitignore": ".env\n"})
    commit(world, world.project)
    world.git("remote", "add", "origin", f"https://me:{planted['remote']}@example.com/x.git")
    write(world.project, {"README.md": planted["stash"]})
    world.git("stash")
    world.git("switch", "--quiet", "-c", "private")
    write(world.project, {"private": planted["branch"]})
    commit(world, world.project)
    world.git("switch", "--quiet", "main")
    write(world.project, {".env": planted["ignored"], "sent": "planted-in-the-open"})
    write(world.home, {".netrc": planted["login"], "shown": f"API_TOKEN={planted['shown']}\n"})
    trusted(world, 'copy = [".env"]')
    parent = world.start("practice", "--mode", "bypass")
    parent.ask("RUN: echo $PRACTICE_KEY; cat ~/shown")
    big = hosts()
    with open(world.home / ".ssh/config", "a") as config:
        config.write("SendEnv DATABASE_* PRACTICE_KEY\n")
    assert planted["other"] in world.run("ssh", "big.test", "env").out
    big.add()

    for context in ("history", "brief"):
        options = "--context", context, "--wait", "--prompt", "RUN: env"
        done = world.forkmux("fork", parent.id, "--host", "big", "--name", context, *options)
        assert "These ignored files stay here: .env." in done.err
    world.forkmux("sync", "history")
    world.forkmux("exec", "history", "--", "true")
    assert big.holding("planted-in-the-open")
    assert {place: big.holding(text) for place, text in planted.items() if big.holding(text)} == {}
    assert big.holding((world.home / ".ssh/id").read_text().splitlines()[2]) == []
    assert "API_TOKEN=[masked]" in str(big.model.requests[0].messages)


def test_ignored_files_go_only_to_the_host_that_they_are_allowed_for(world, root, hosts):
    big, other = (
        hosts().add("--send-ignored", ".env.test", "--send-ignored", "data"),
        hosts("other"),
    )
    other.add()
    files = {".env": "private", ".env.test": "for-tests", "data/a/run.sh": "true"}
    write(world.project, {".gitignore": ".env*\ndata/\n", **files})
    (world.project / "data/a/run.sh").chmod(0o755)
    (world.project / "data/link").symlink_to(world.home / ".ssh/id")
    row = fork(world, root, "--name", "far")
    assert read(top(row)).keys() == {"README.md", ".gitignore", ".env.test", "data/a/run.sh"}
    assert os.access(top(row) / "data/a/run.sh", os.X_OK)
    assert world.forkmux("diff", "far").out == ""
    world.forkmux("fork", root.id, "--host", "other")
    assert other.holding("for-tests") == []
    assert big.holding("private") == []


def test_too_many_ignored_bytes_are_refused_before_anything_is_sent(world, root, hosts):
    big = hosts().add("--send-ignored", "*.bin")
    write(world.project, {".gitignore": "*.bin\n"})
    with open(world.project / "huge.bin", "wb") as file:
        file.truncate(101_000_000)
    assert "over 100 MB" in world.forkmux("fork", root.id, "--host", "big", code=1).err
    assert not (big.home / ".local/share/forkmux/projects").exists()


def test_the_first_fork_to_a_host_says_what_is_sent(world, root, big):
    first, second = (world.forkmux("fork", root.id, "--host", "big").err for _ in range(2))
    assert "It sends the conversation" in first
    assert "the files of ~/proj, committed or not" in first
    assert "no ignored file" in first
    assert "first fork" not in second


def test_rules_that_stay_here_are_warned_of(world, root, big):
    write(world.project, {".gitignore": "*.local.json\n", ".claude/settings.local.json": "{}"})
    warned = world.forkmux("fork", root.id, "--host", "big").err
    assert "git ignores .claude/settings.local.json, so the rules there do not bind" in warned


def test_the_trusted_setup_runs_there_and_an_untrusted_one_nowhere(world, root, big):
    write(world.project, {".gitignore": "made\n.env\n"})
    trusted(world, 'setup = "echo $HOME $FORKMUX_PORT > made"\ncopy = [".env"]')
    row = fork(world, root)
    assert (top(row) / "made").read_text() == f"{big.home} {row['worktree']['port']}\n"
    write(big.copy_of_project(), {".env": "the host's own"})
    assert (top(fork(world, root)) / ".env").read_text() == "the host's own"

    write(world.project, {".forkmux.toml": '[worktree]\nsetup = "touch ~/ran"'})
    assert "forkmux trust" in world.forkmux("fork", root.id, "--host", "big", code=3).err
    assert not (big.home / "ran").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "On big: The set-up command exited with 7"),
        (["--to", "codex"], "On big: codex is not installed"),
    ],
)
def test_a_fork_that_fails_there_leaves_nothing_on_either_side(world, root, big, arguments, cause):
    trusted(world, 'setup = "exit 7"')
    before = traces(world)
    assert cause in world.forkmux("fork", root.id, "--host", "big", *arguments, code=1).err
    assert [row["host"] for row in world.conversations()] == [None]
    assert traces(world) == before
    assert big.conversations() == []
    assert list(big.home.glob(".local/share/forkmux/projects/*/.forkmux-forks/*")) == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--host", "bog"], "There is no host 'bog'.\nThe hosts are big."),
        (["--host", "big", "--no-worktree"], "needs a worktree"),
        (["--host", "big", "--tied"], "outlives its parent"),
        (["--host", ""], "--host is empty"),
    ],
)
def test_what_cannot_go_to_a_host_is_refused(world, root, big, arguments, cause):
    done = world.forkmux("fork", root.id, *arguments, code=None)
    assert done.code in (1, 2)
    assert cause in done.err
    assert len(world.conversations()) == 1


def test_a_folder_that_is_no_repository_cannot_go(world, big):
    (folder := world.home / "plain").mkdir()
    parent = world.start(cwd=folder)
    parent.ask("hello")
    assert "git init" in world.forkmux("fork", parent.id, "--host", "big", code=1).err


def test_host_local_is_this_machine(world, root):
    row = world.forkmux("fork", root.id, "--host", "local", "--json").json
    assert (row["host"], row["status"]) == (None, "idle")


def test_a_fork_there_is_no_wider_than_its_parent(world, big):
    parent = world.start("practice", "--mode", "read-only")
    parent.ask("hello")
    row = fork(world, parent, "--prompt", "RUN: touch new")
    world.forkmux("wait", row["id"], code=None)
    assert "read-only" in big.commands("practice.program")[0]
    assert not (top(row) / "new").exists()


@pytest.mark.extended
def test_new_starts_from_a_ref_and_follows_it(world, big, does):
    world.git("branch", "release")
    write(world.project, {"later": "on main\n"})
    commit(world, world.project)
    options = "--host", "big", "--base", "release", "--to", "practice", "--mode", "bypass"
    row = world.forkmux("new", "far", *options, "--json", "--prompt", "the task").json
    assert (row["parent"], read(top(row)).keys()) == (None, {"README.md"})
    assert "clean checkout of release" in big.request("the task").prompt
    world.git("switch", "--quiet", "release")
    write(world.project, {"fix": "on release\n"})
    commit(world, world.project)
    world.git("switch", "--quiet", "main")
    world.forkmux("sync", "far")
    does("far", "touch own")
    assert read(top(row)).keys() == {"README.md", "fix", "own"}
    assert changed_paths(world, "far") == ["own"]


def test_a_command_runs_there(world, root, big):
    fork(world, root, "--name", "job", "--cmd", "echo in $HOME; sleep 600")
    eventually(lambda: f"in {big.home}" in world.forkmux("read", "job").out)


@pytest.mark.extended
def test_an_empty_a_shallow_and_a_partial_repository_travel(world, big, does):
    for number in range(3):
        write(world.project, {"README.md": f"version {number}\n"})
        commit(world, world.project)
    world.git("config", "uploadpack.allowFilter", "true")
    world.git("init", "--quiet", world.home / "empty")
    for name, flag in (("shallow", "--depth=1"), ("partial", "--filter=blob:none")):
        world.git("clone", "--quiet", flag, f"file://{world.project}", world.home / name)
    shutil.move(world.project / ".git", world.home / "out of reach")
    world.git("init", "--quiet")
    for name in ("empty", "shallow", "partial"):
        write(folder := world.home / name, {"dirty": name})
        options = "--host", "big", "--to", "practice", "--mode", "bypass"
        world.forkmux("new", name, *options, cwd=folder)
        does(name, "git log --oneline > log; git add log; git commit -qm Log")
        world.forkmux("apply", name)
        assert "The parent's files" in (folder / "log").read_text()


def test_files_that_a_filter_hides_stay_hidden(world, root, big):
    world.git("config", "filter.cipher.clean", "tr a-z n-za-m")
    world.git("config", "filter.cipher.smudge", "tr a-z n-za-m")
    write(world.project, {".gitattributes": "vault filter=cipher\n", "vault": "clear-words\n"})
    commit(world, world.project)
    done = world.forkmux("fork", root.id, "--host", "big", "--name", "far")
    assert "1 file as git stores them: vault" in done.err
    assert big.holding("clear-words") == []
    assert world.forkmux("diff", "far").out == ""


@pytest.mark.extended
def test_edits_to_the_hosts_copy_are_saved_before_it_is_overwritten(world, root, big):
    fork(world, root)
    write(big.copy_of_project(), {"README.md": "edited in the wrong place\n"})
    write(world.project, {"README.md": "news\n"})
    assert "refs/forkmux/overwritten/" in world.forkmux("fork", root.id, "--host", "big").err
    ref = big.git(
        "for-each-ref", "--format=%(refname)", "refs/forkmux/overwritten", cwd=big.copy_of_project()
    )
    saved = big.git("show", f"{ref.strip()}:README.md", cwd=big.copy_of_project())
    assert saved == "edited in the wrong place\n"


@pytest.mark.extended
def test_auto_takes_the_reachable_host_with_the_fewest_busy_agents(world, root, hosts):
    down, busy, free = (hosts(name).add() for name in ("down", "busy", "free"))
    down.link.cut()
    busy.start().say("HOLD")
    done = world.forkmux("fork", root.id, "--host", "auto", "--json")
    assert done.json["host"] == "free"
    assert "Chose free, which has 0 busy agents" in done.err
    assert "has codex" in world.forkmux("fork", root.id, "--host=auto", "--to=codex", code=1).err
    busy.link.cut()
    free.link.cut()
    assert "No host can be reached" in world.forkmux("fork", root.id, "--host=auto", code=1).err


@pytest.mark.extended
def test_a_race_runs_across_machines_and_ends_in_one_pick(world, root, big):
    write(world.project, {"large": os.urandom(500_000)})
    big.link.count_afresh()
    task = "--mode", "bypass", "--prompt", "RUN: echo $HOME > where"
    check = f"grep -qx {big.home} where"
    entrants = "--to", "practice,practice,practice", "--host", "big,big,local"
    rows = world.forkmux(
        "race", root.id, *entrants, *task, "--name=r", "--check", check, "--json"
    ).json
    assert [row["host"] for row in rows] == ["big", "big", None]
    assert big.link.sent < 900_000
    world.forkmux("wait", *(row["id"] for row in rows))
    compared = world.forkmux("compare", "r", "--json").json
    assert [one["check"]["passed"] for one in compared] == [True, True, False]

    world.forkmux("pick", rows[1]["id"], "--yes")
    assert (world.project / "where").read_text() == f"{big.home}\n"
    assert [row["id"] for row in big.conversations()] == [rows[1]["id"]]
    world.forkmux("undo")
    assert not (world.project / "where").exists()
    assert len(big.conversations()) == 2
    assert (
        "names 2 machines for 3"
        in world.forkmux("race", root.id, *entrants[:3], "big,local", *task, code=2).err
    )


@pytest.mark.extended
def test_git_describe_works_there(world, root, big):
    world.git("tag", "--annotate", "-m", "One", "v1")
    commit(world, world.project)
    assert big.git("describe", cwd=top(fork(world, root))) == world.git("describe")
    world.git("tag", "v2")  # on a commit that the host has, so that no object is sent
    assert big.git("describe", "--tags", cwd=top(fork(world, root))) == "v2\n"


def test_a_partial_clone_that_lacks_its_files_is_refused_with_the_reason(world, big):
    write(world.project, {"far away/file": "x"})
    commit(world, world.project)
    world.git("config", "uploadpack.allowFilter", "true")
    flags = "--quiet", "--filter=blob:none", "--sparse"
    world.git("clone", *flags, f"file://{world.project}", thin := world.home / "thin")
    refused = world.forkmux("new", "--host=big", "--to=practice", cwd=thin, code=1).err
    assert "~/thin is a partial clone, and lacks files" in refused
