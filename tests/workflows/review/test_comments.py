"""Comments from a script, and what has changed since a review."""

from pathlib import Path

import pytest

from rig import eventually
from rig.repositories import commit, edit, read, state, write

APP = "src/app.py"


@pytest.fixture
def side(world, project, root):
    """The folder of a fork with an agent, which has changed one line."""
    folder = Path(world.fork("fork", root, "--name", "side").row["cwd"])
    edit(folder, APP, "line 5", "wrong")
    return folder


def review(world, *arguments, name="side", **options):
    return world.forkmux("review", name, "--json", *arguments, **options).json


def places(found):
    return [(c["path"], c["line"], c["end_line"], c["outdated"]) for c in found["comments"]]


def news(world, name="side"):
    lines = world.forkmux("diff", name, "--since-review").out.splitlines()
    return [line for line in lines if line[:1] in "+-" and line[:3] not in ("+++", "---")]


def test_comments_follow_their_lines_and_go_as_one_message(world, side):
    write(side, {"staged.txt": None, "notes.md": "```sh\n$(touch ran)\n```\n"})
    review(
        world,
        "--comment",
        f"{APP}:6",
        "--why? #{pane_id};",
        "--comment",
        "notes.md:1-3",
        "two\nlines",
    )
    review(
        world,
        "--comment",
        "staged.txt:1",
        "keep this",
        "--comment",
        "app.py:9",
        "and this",
        cwd=side / "src",
    )
    write(side, {APP: "a new top\n" + read(side)[APP].replace("line 8", "line eight")})
    assert places(review(world)) == [
        ("notes.md", 1, 3, False),
        (APP, 7, 7, False),
        (APP, 10, 10, True),
        ("staged.txt", 1, 1, False),
    ]

    assert world.forkmux("review", "side", "--send").out == "Sent to side.\n"
    assert world.request("I reviewed").prompt.split("\n\n")[1:] == [
        "1. notes.md:1-3\n````\n```sh\n$(touch ran)\n```\n````\ntwo\nlines",
        f"2. {APP}:7\n```\nwrong\n```\n--why? #{{pane_id}};",
        f"3. {APP}:10 (these lines have changed since I wrote this)\n```\nline 8\n```\nand this",
        "4. staged.txt:1 (lines that you removed, by their old numbers)\n"
        "```\nstaged\n```\nkeep this",
    ]
    assert "no comment to send" in world.forkmux("review", "side", "--send", code=1).err
    assert len([r for r in world.model.requests if "I reviewed" in r.prompt]) == 1

    world.forkmux("wait", "side")
    again = review(world, "--comment", APP, "the whole file", "--send")
    assert [(c["text"], c["state"]) for c in again["comments"]] == [("the whole file", "sent")]
    assert "keep this" not in world.request("the whole file").prompt


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["nowhere.py:1", "text"], "has no file"),
        (["src:1", "text"], "has no file"),
        (["/etc/passwd:1", "text"], "has no file"),
        ([f"{APP}:22", "text"], "has 21 lines"),
        ([f"{APP}:1", " "], "is empty"),
        ([f"{APP}:1", "x" * 20_001], "longer than 20,000"),
        ([f"{APP}:1"], "a place and a text"),
    ],
)
def test_a_mistake_in_one_comment_stores_none(world, fork, words, cause):
    good = "--comment", f"{APP}:2", "fine"
    assert cause in world.forkmux("review", "side", *good, "--comment", *words, code=2).err
    assert review(world)["comments"] == []


def test_comments_outlast_git_gc_and_an_undone_rm_and_go_with_a_purge(world, app, side):
    review(world, "--comment", f"{APP}:6", "mend", "--viewed", APP)
    write(side, {APP: "a new top\n" + read(side)[APP]})
    world.git("gc", "--quiet", "--prune=now")
    assert places(review(world)) == [(APP, 7, 7, False)]
    assert "No review of side is on record" in world.forkmux("diff", "side", "--since-review").err

    world.forkmux("rm", "side", "--yes")
    world.forkmux("undo")
    assert places(review(world)) == [(APP, 7, 7, False)]
    world.forkmux("rm", "side", "--yes", "--purge")
    for table in ("comments", "review_marks"):
        assert app.database.execute(f"SELECT * FROM {table}").fetchall() == []


def test_comments_stay_pending_if_no_message_could_be_queued(world, project, root):
    world.fork("child", root, "--name", "side", "--cmd", "sleep 600")
    review(world, "--comment", f"{APP}:2", "mend")
    world.forkmux("review", "side", "--send", code=1)
    (comment,) = review(world)["comments"]
    assert comment["state"] == "pending"
    assert review(world, "--drop", comment["id"])["comments"] == []


def test_since_the_review_only_the_fix_shows_whatever_is_synced_or_applied(world, project, side):
    write(side, {"good.txt": "good\n", "needless.txt": "needless\n"})
    review(world, "--comment", f"{APP}:6", "mend", "--send")
    world.forkmux("wait", "side")
    assert news(world) == []

    edit(side, APP, "wrong", "right")
    write(side, {"needless.txt": None})
    fix = ["-needless", "-wrong", "+right"]
    assert news(world) == fix

    edit(project, APP, "line 15", "the parent's")
    write(project, {"parents.txt": "new\n"})
    world.forkmux("sync", "side")
    assert news(world) == fix
    world.forkmux("apply", "side", "--", "good.txt")
    assert news(world) == fix
    assert world.forkmux("diff", "side", "--since-review", "--", APP).out.count("diff --git") == 1
    world.forkmux("apply", "side")
    assert news(world) == ["-needless"]


def test_a_viewed_file_is_reviewed_until_it_changes_and_the_others_never_were(world, fork):
    write(fork.path, {"seen.txt": "one\n", "unseen.txt": "unseen\n"})
    (fork.path / APP).rename(fork.path / "moved.py")
    assert review(world, "--viewed", "seen.txt", "--viewed", APP)["viewed"] == [
        "moved.py",
        "seen.txt",
    ]
    assert news(world) == ["+unseen"]
    write(fork.path, {"seen.txt": "one\ntwo\n"})
    assert (review(world)["viewed"], news(world)) == (["moved.py"], ["+two", "+unseen"])


def test_comments_do_not_become_the_task(world, root, project):
    world.fork("branch", root, "--name", "side").ask("mend the big walrus")
    review(world, "--comment", "README.md:1", "why is this here?", "--send")
    world.forkmux("wait", "side")
    assert world.conversation("side")["task"] == "mend the big walrus"


def test_with_no_worktree_it_is_the_checkouts_uncommitted_changes(world, project, root):
    before = state(world, project), world.git("for-each-ref")
    found = review(world, "--comment", "README.md:1", "why?", name=root.id)
    changed = ["README.md", "gone.txt", "new/untracked.txt", "staged.txt"]
    assert [file["path"] for file in found["files"]] == changed
    review(world, "--send", name=root.id)
    assert "unstaged" in world.request("why?").prompt
    assert (state(world, project), world.git("for-each-ref")) == before

    commit(world, project)
    write(project, {"README.md": "mended\n"})
    assert news(world, root.id) == ["-unstaged", "+mended"]


def test_before_the_first_commit_and_outside_a_repository(world):
    write(world.home / "new", {"a.txt": "a\n"})
    chat = world.start(cwd=world.home / "new")
    assert "not in a git repository" in world.forkmux("review", chat.id, code=1).err
    world.git("init", "--quiet", cwd=world.home / "new")
    assert "added     +1 -0  a.txt" in world.forkmux("review", chat.id).out


def test_comments_wait_for_a_busy_agent_and_a_closed_one_is_revived(world, side):
    world.forkmux("send", "side", "think HOLD")
    world.request("think HOLD")
    assert review(world, "--comment", f"{APP}:6", "first", "--send")["message"]["state"] == "queued"
    world.model.release()
    world.request("first")
    world.forkmux("wait", "side")
    world.forkmux("stop", "side")
    review(world, "--comment", f"{APP}:6", "second", "--send")
    eventually(lambda: "second" in world.forkmux("read", "side").out)
