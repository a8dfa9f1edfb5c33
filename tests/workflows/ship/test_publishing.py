"""`land --push`, `land --pr` and `new --pr`, with the real `gh` and `glab`."""

import shutil

import pytest

from forkmux.core.worktrees import pull_requests
from forkmux.model import ForkmuxError, NeedsUser
from forkmux.system.forges import choice
from forkmux.system.forges.base import Proposal
from forkmux.system.git import checkout
from rig.repositories import Fork, commit, read, read_commit, traces, trusted, write


@pytest.fixture
def fork(world, app):
    """In a clean project. A test asks for its forge first."""
    made = Fork(app, world.project, task="add a limit")
    write(made.path, {"limit.py": "1\n"})
    return made


def subjects(forge, branch="side"):
    return forge.git("log", "--format=%s", f"main..{branch}").split("\n")


def test_a_pull_request_is_opened_once_and_later_work_goes_into_it(world, forge, fork):
    text = "--web $(touch ran) ☃\n\n-\n# Why\n'Because'"
    first = world.forkmux("land", "side", "--pr", "--draft", "--yes", "--json", "-m", text).json
    (pull,) = forge.pulls
    assert (pull["head"], pull["base"], pull["draft"]) == ("side", "main", True)
    assert f"{pull['title']}\n\n{pull['body']}" == text
    assert (first["url"], first["pushed"]) == (pull["url"], True)
    assert first["commit"] == forge.git("rev-parse", "side")

    theirs = forge.push_as_colleague("side", {"theirs.py": "1\n"})
    write(fork.path, {"limit.py": "2\n"})
    second = fork.land(pr=True, message="Second")
    assert (second.url, len(forge.pulls)) == (pull["url"], 1)
    assert forge.git("rev-parse", "side", "side^@").split() == [second.commit, theirs]
    files = {"README.md": "hello\n", "limit.py": "2\n", "theirs.py": "1\n"}
    assert read_commit(world, "side", forge.bare) == files
    assert forge.branches() == ["main", "side"]


def test_no_line_of_a_description_is_a_quick_action_of_gitlabs(forge, fork):
    text = "/merge\n/usr/bin stays\n/assign me\nand so does /close"
    fork.land(pr=True, message=f"Add a limit\n\n{text}")
    escaped = "\\/merge\n/usr/bin stays\n\\/assign me\nand so does /close"
    assert forge.pulls[0]["body"] == (escaped if forge.program == "glab" else text)


@pytest.mark.parametrize("checks", [None, "passed", "pending", "failed"])
def test_its_state_and_checks_are_read(forge, app, fork, checks):
    fork.land(pr=True)
    forge.pulls[0]["checks"] = checks
    assert pull_requests.refresh(app, fork.conversation) == ("open", checks, None)
    forge.is_down = True
    pull_requests.refresh(app, fork.conversation)
    assert fork.conversation.pull_request == ("unknown", None, None)
    forge.is_down = False
    forge.squash(1)
    pull_requests.refresh(app, fork.conversation)
    assert fork.conversation.pull_request == ("merged", checks, forge.git("rev-parse", "main"))


def test_a_cancelled_check_fails_unless_another_run_has_taken_its_place(github, app, fork):
    fork.land(pr=True)
    for checks, verdict in (("restarted", "passed"), ("cancelled", "failed")):
        github.pulls[0]["checks"] = checks
        assert pull_requests.refresh(app, fork.conversation).checks == verdict


def test_the_pull_request_goes_from_the_pushed_branch_to_the_project(world, forge):
    def proposed(remote, config, **variables):
        git = checkout.at(world.project, world.env | variables)
        for key, value in config.items():
            world.git("config", f"remote.{key}", value)
        choice.of_remote(git, remote).open(Proposal("topic", "main", "Title", "", False))
        forge.pulls[-1]["state"] = "closed"
        return forge.proposed.pop()

    forge.push_as_colleague("topic", {"theirs.py": "1\n"}, start="main")
    team, me, another = map(forge.url_of, ("team", "me", "another"))
    assert proposed("origin", {"another.url": another}) == ("team", "team")
    overrides = dict.fromkeys(("GH_REPO", "GITLAB_REPO", "GITLAB_HEAD_REPO"), "another/app")
    assert proposed("mine", {"mine.url": me}, **overrides) == ("team", "me")
    assert proposed("origin", {"origin.pushurl": me}) == ("team", "me")
    assert proposed("origin", {"origin.url": me, "upstream.url": team}) == ("team", "me")
    assert proposed("origin", {f"another.{forge.program}-resolved": "base"}) == ("another", "me")


def test_a_private_copy_proposes_nothing_to_an_upstream_on_another_host(world, github, fork):
    world.git("remote", "set-url", "origin", "git@github.example.com:team/app.git")
    world.git("remote", "add", "upstream", github.url_of("another"))
    logins = "github.com: {oauth_token: scripted}\ngithub.example.com: {oauth_token: scripted}\n"
    write(world.home, {".config/gh/hosts.yml": logins})
    fork.land(pr=True)
    assert github.proposed == [("team", "team")]


def test_the_question_names_a_repository_that_is_not_pushed_to(world, github, fork):
    world.git("remote", "add", "upstream", github.url_of("another"))
    assert "into main of another/app:" in world.forkmux("land", "side", "--pr", code=3).out


def test_new_takes_no_pull_request_of_a_repository_that_is_no_remote(world, github):
    world.git("config", "remote.origin.gh-resolved", "another/app")
    refused = world.forkmux("new", "--pr", "1", "--to", "practice", code=1)
    assert "gh is set to use another/app" in refused.err


def test_one_that_the_user_opened_by_hand_is_taken_up(forge, fork):
    assert fork.land(push=True).url is None
    assert (forge.calls, fork.conversation.pull_request) == ([], None)
    forge.add("side")
    assert fork.land(pr=True).url == forge.pulls[0]["url"]
    assert len(forge.pulls) == 1


def test_all_that_would_leave_is_shown_first_and_nothing_leaves_unasked(world, github, fork):
    write(world.project, {"private.txt": "1\n"})
    commit(world, world.project, "Not pushed yet")
    world.git("tag", "-am", "A tag", "v1")
    world.git("config", "push.followTags", "true")
    before = traces(world)
    asked = world.forkmux("land", "side", "--pr", code=3)
    for fact in (
        "branch side of origin (git@github.com:team/app.git)",
        "1 earlier commit that origin lacks, 1 of them not this fork's",
        "Not pushed yet",
        "Add a limit",
        "private.txt",
        "limit.py",
        "A pull request into main",
    ):
        assert fact in asked.out
    terminal = world.terminal("forkmux", "land", "side", "--push", "--no-edit")
    terminal.shows("Push it? [y/N]")
    terminal.keys("Enter")
    assert terminal.exit_code() == 1
    assert (github.branches(), github.calls, traces(world)) == (["main"], [], before)

    terminal = world.terminal("forkmux", "land", "side", "--push", "--no-edit")
    terminal.shows("Push it? [y/N]")
    terminal.keys("y", "Enter")
    assert terminal.exit_code() == 0
    assert github.branches() == ["main", "side"]
    assert world.forkmux("land", "side", "--push", "--json").json["pushed"]  # nothing to ask about


def test_a_branch_that_was_landed_first_is_pushed_later_with_what_others_added(world, github, fork):
    fork.land(message="First")
    assert fork.land(push=True).pushed
    write(fork.path, {"limit.py": "2\n"})
    assert not fork.land(message="Second").pushed
    theirs = github.push_as_colleague("side", {"theirs.py": "1\n"})
    fork.land(push=True)
    assert theirs in github.git("rev-list", "side")
    assert {"First", "Second"} < set(subjects(github))
    assert read_commit(world, "side", github.bare)["limit.py"] == "2\n"


def test_a_branch_that_others_have_rebased_is_followed(world, github, fork):
    fork.land(push=True)
    github.push_as_colleague("main", {"news": "1\n"})
    world.run("sh", "-c", "git rebase -q origin/main; git push -qf", cwd=github.colleague("side"))
    rebased = github.git("rev-parse", "side")
    write(fork.path, {"limit.py": "2\n"})
    fork.land(push=True)
    assert github.git("rev-parse", "side^@") == rebased


def test_a_conflict_with_a_colleagues_commit_overwrites_nothing_and_can_be_resolved(
    world, github, fork
):
    fork.land(push=True)
    theirs = github.push_as_colleague("side", {"limit.py": "theirs\n", "other": "1\n"})
    write(fork.path, {"limit.py": "2\n"})
    with pytest.raises(NeedsUser, match="what others have added") as raised:
        fork.land(push=True)
    assert github.git("rev-parse", "side") == theirs
    assert f"sync side --with {theirs[:12]}`" in raised.value.hint
    assert fork.sync(theirs).conflicts == ["limit.py"]
    write(fork.path, {"limit.py": "both\n"})
    fork.land(push=True)
    assert github.git("rev-parse", "side^@") == theirs
    assert read_commit(world, "side", github.bare) == read(fork.path)


def test_a_push_that_loses_a_race_is_not_forced(world, github, fork):
    fork.land(push=True)
    world.git("config", "remote.origin.push", "+refs/heads/*:refs/heads/*")
    clone = github.colleague("side")
    commit(world, clone, "Just in time")
    hook = world.project / ".git/hooks/post-commit"
    hook.write_text(f"#!/bin/sh\nunset GIT_DIR GIT_INDEX_FILE; git -C {clone} push -q; rm $0\n")
    hook.chmod(0o755)
    write(fork.path, {"limit.py": "2\n"})
    with pytest.raises(NeedsUser, match="pushing it to origin failed"):
        fork.land(push=True, message="Second")
    assert subjects(github)[0] == "Just in time"
    assert fork.land(push=True).pushed
    assert {"Just in time", "Second"} < set(subjects(github))


def test_somebody_elses_branch_of_the_same_name_is_left_alone(world, app, github, fork):
    theirs = github.push_as_colleague("side", {"theirs.py": "1\n"}, start="main")
    assert fork.land(push=True).branch == "side-2"
    other = Fork(app, world.project, "other")
    write(other.path, {"made": "1\n"})
    other.land(branch="side")
    with pytest.raises(ForkmuxError, match="somebody else's"):
        other.land(push=True)
    assert github.git("rev-parse", "side") == theirs


def test_a_remote_that_is_pushed_to_elsewhere_is_asked_there(world, github, fork):
    world.git("remote", "set-url", "origin", "https://user:hunter2@github.com/team/app.git")
    world.git(
        "config", f"url.{github.bare.parents[1]}/.pushInsteadOf", "https://user:hunter2@github.com/"
    )
    done = world.forkmux("land", "side", "--pr", "--yes")
    assert github.pulls[0]["url"] in done.out
    assert "hunter2" not in done.out + done.err


def test_a_failed_or_missing_forge_is_named_and_the_same_command_goes_on(world, github, fork):
    (world.bin / "gh").rename(world.root / "gh")
    bare_path = {"PATH": world.env["PATH"].replace(":/usr/bin:/bin", "")}
    assert "need gh" in world.forkmux("land", "side", "--pr", "-y", env=bare_path, code=1).err
    assert github.branches() == ["main"]
    (world.root / "gh").rename(world.bin / "gh")
    github.is_down = True
    assert "pushed, but has no pull" in world.forkmux("land", "side", "--pr", "-y", code=1).err
    github.is_down = False
    fork.land(pr=True)
    assert (subjects(github), github.pulls[0]["title"]) == (["Add a limit"], "Add a limit")


def test_work_after_the_merge_gets_a_new_branch_and_pull_request(world, forge, fork):
    fork.land(pr=True)
    forge.squash(1, {"limit.py": "as the maintainer wants it\n"})
    write(fork.path, {"more.py": "1\n"})
    with pytest.raises(NeedsUser, match="has been merged, and main does not have that"):
        fork.land(pr=True)
    world.git("pull", "--quiet", "--ff-only")
    assert fork.land(pr=True).url == forge.pulls[1]["url"]
    assert forge.git("diff", "--name-only", "main", "side-2") == "more.py"


def test_a_closed_pull_request_is_replaced(github, fork):
    fork.land(pr=True)
    github.pulls[0]["state"] = "closed"
    assert fork.land(pr=True).url == github.pulls[1]["url"]


@pytest.mark.extended
def test_new_starts_from_a_pull_request_and_land_adds_to_it(world, forge):
    theirs = forge.push_as_colleague("topic", {"theirs.py": "1\n"}, start="main")
    forge.add("topic")
    write(world.project, {"dirty": "1\n"})
    row = world.forkmux("new", "--pr", "1", "--to", "practice", "--json").json
    assert (row["name"], read(row["cwd"])) == ("pr-1", read_commit(world, "topic", forge.bare))
    for text in ("2\n", "3\n"):
        write(row["cwd"], {"theirs.py": text})
        landed = world.forkmux("land", "pr-1", "--push", "--yes", "--json").json
        assert (landed["url"], forge.git("rev-parse", "topic^@")) == (forge.pulls[0]["url"], theirs)
        assert read_commit(world, "topic", forge.bare)["theirs.py"] == text
        theirs = landed["commit"]
    assert forge.branches() == ["main", "topic"]
    assert "failed" in world.forkmux("new", "--pr", "7", "--to", "practice", code=1).err


def test_a_strangers_pull_request_is_not_set_up_unasked(world, forge):
    forge.push_as_colleague("topic", {"install.sh": "touch ~/ran\n"}, start="main")
    forge.add("topic", foreign=True)
    forge.git("branch", "-D", "topic")
    trusted(world, 'setup = "sh install.sh"')
    new = "new", "--pr", "1", "--to", "practice"
    assert "another repository" in world.forkmux(*new, code=3).err
    assert not (world.home / "ran").exists()
    world.forkmux(*new, "--yes")
    assert (world.home / "ran").exists()
    assert "fetched" not in world.git("for-each-ref")


@pytest.mark.parametrize(
    ("url", "variables", "program"),
    [
        ("https://github.com/a/b", {}, "gh"),
        ("ssh://git@gitlab.example.com:2222/a/b/c.git", {}, "glab"),
        ("git@code.example.com:a/b.git", {}, "gh"),
        ("git@code.example.com:a/b.git", {"GITLAB_HOST": "https://code.example.com"}, "glab"),
        ("git@code.example.com:a/b.git", {"GL_HOST": "code.example.com:8443"}, "glab"),
        ("git@example.com:a/b.git", {"GITLAB_HOST": "code.example.com"}, "gh"),
        ("work:a/b.git", {}, "glab"),
    ],
)
def test_the_forge_is_known_by_its_host(world, url, variables, program):
    world.git("remote", "add", "origin", url)
    world.script("gh", "")
    write(world.home, {"ssh_config": "Host work\nHostName altssh.gitlab.com\n"})
    world.script("ssh", f'exec {shutil.which("ssh")} -F ~/ssh_config "$@"')
    git = checkout.at(world.project, world.env | variables)
    assert choice.of_remote(git, "origin").program == program


def test_what_would_leave_is_right_when_the_remote_has_moved_on(world, github, fork):
    github.push_as_colleague("main", {"news": "1\n"})
    for url in (github.bare, world.root / "mirror.git"):
        world.git("remote", "set-url", "--add", "--push", "origin", url)
    shown = world.forkmux("land", "side", "--push", code=3).out
    assert "mirror.git" in shown
    assert "earlier commit" not in shown
    assert "1 file, +1 -0" in shown


@pytest.mark.parametrize("whose", ["its own", "a colleague's"])
def test_a_conflict_with_the_base_that_the_fork_resolves_is_gone_from_the_pull_request(
    world, github, fork, whose
):
    if whose == "its own":
        fork.land(pr=True)
        name, branch, folder = "side", "side", fork.path
    else:
        github.push_as_colleague("topic", {"limit.py": "1\n"}, start="main")
        github.add("topic")
        folder = world.forkmux("new", "--pr", "1", "--to", "practice", "--json").json["cwd"]
        name, branch = "pr-1", "topic"
    github.push_as_colleague("main", {"limit.py": "main's\n", "news": "1\n"})
    world.git("fetch", "--quiet")
    world.forkmux("sync", name, "--with", "origin/main", code=3)
    write(folder, {"limit.py": "both\n"})
    tips = github.git("rev-parse", branch, "main")
    world.forkmux("land", name, "--push", "--yes")
    assert github.git("rev-parse", f"{branch}^@") == tips
    assert read_commit(world, branch, github.bare) == read(folder)
