"""Files and git state as plain values, and worktree forks that have no agent."""

import os
import time
from pathlib import Path

from forkmux.api import shipping
from forkmux.core import journal
from forkmux.core.runs.steps import ConversationAdded
from forkmux.core.worktrees import changes, checkouts, creation, removal
from forkmux.model.conversation import Conversation, Kind
from forkmux.present import removals
from forkmux.system import files
from forkmux.workflows.fork import new, work_dir
from forkmux.workflows.fork.request import FORK
from forkmux.workflows.manage.trash import Hidden
from forkmux.workflows.review import apply, sync


def write(folder, contents):
    """Paths with their text or bytes. None deletes one."""
    for name, content in contents.items():
        path = Path(folder, name)
        if content is None:
            files.remove(path)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)


def read(folder):
    """Every file but git's own and our notes."""
    found = {}
    for place, subfolders, names in os.walk(folder):
        subfolders[:] = [name for name in subfolders if name != ".git"]
        for path in (Path(place, name) for name in names if name != ".git"):
            data = f"-> {path.readlink()}".encode() if path.is_symlink() else path.read_bytes()
            if not data.startswith(b"<!-- A note from forkmux"):
                found[str(path.relative_to(folder))] = data.decode(errors="surrogateescape")
    return found


def commit(world, folder, message="Work"):
    world.git("add", "--all", cwd=folder)
    world.git("commit", "--quiet", "--allow-empty", "-m", message, cwd=folder)


def read_commit(world, revision, folder=None):
    """As `read`, for a commit."""
    names = world.git("ls-tree", "-rz", "--name-only", revision, cwd=folder).split("\0")[:-1]
    return {name: world.git("show", f"{revision}:{name}", cwd=folder) for name in names}


def changed_paths(world, ref):
    return [file["path"] for file in world.forkmux("diff", ref, "--json").json["files"]]


def landed_changes(world, branch="side", since="main"):
    """The files that differ there, with None for one that is gone."""
    old, new = read_commit(world, since), read_commit(world, branch)
    return {name: new.get(name) for name in old | new if old.get(name) != new.get(name)}


def trusted(world, toml):
    """Give the project this [worktree] table, which git does not see, and trust it."""
    write(world.project, {".forkmux.toml": f"[worktree]\n{toml}\n"})
    with open(world.project / ".git/info/exclude", "a") as rules:
        rules.write("/.forkmux.toml\n")
    world.forkmux("trust", "--yes")


def git_state(world, folder):
    """What must not move when work is forked or applied."""
    queries = "rev-parse HEAD", "ls-files --stage", "stash list", "branch --show-current"
    return [world.git(*query.split(), cwd=folder) for query in queries]


def state(world, folder):
    status = world.git("status", "--porcelain", "--untracked-files=all", cwd=folder)
    return read(folder), status, git_state(world, folder)


def traces(world):
    """All that a worktree fork leaves in and beside the repository."""
    return {
        "worktrees": world.git("worktree", "list", "--porcelain").count("worktree "),
        "refs": world.git("for-each-ref", "--format=%(refname)").split(),
        "config": sorted(world.git("config", "--local", "--list").splitlines()),
        "folders": sorted(path.name for path in world.home.glob(".forkmux-forks/*")),
        "attic": sorted(path.name for path in world.project.glob(".git/forkmux*/*")),
    }


def make_dirty(world):
    """Commit a few files, and leave the project with every kind of uncommitted change."""
    lines = "".join(f"line {number}\n" for number in range(1, 21))
    names = "src/app.py", "tests/test_app.py", "docs/guide.md", "gone.txt"
    write(world.project, {name: f"{name}\n{lines}" for name in names} | {".gitignore": "*.log\n"})
    commit(world, world.project)
    write(world.project, {"README.md": "stashed\n"})
    world.git("stash")
    write(world.project, {"README.md": "staged\n", "staged.txt": "staged\n"})
    world.git("add", "README.md", "staged.txt")
    write(
        world.project, {"README.md": "unstaged\n", "new/untracked.txt": "new\n", "gone.txt": None}
    )
    write(world.project, {"debug.log": "ignored\n"})


def edit(folder, name, old, new):
    path = Path(folder, name)
    assert f"{old}\n" in path.read_text()
    path.write_text(path.read_text().replace(f"{old}\n", f"{new}\n", 1))


class Fork:
    """A worktree with its row, driven in this process."""

    def __init__(self, app, cwd, name="side", lane=(), base=None, task=None):
        self.app = app
        start = new.with_start(app, FORK, base, None).start if base else None
        start = start or creation.snapshot(app, str(cwd))
        fork = Conversation(files.new_id(), name, "practice", None, str(cwd), 0, lane=lane)
        fork = fork._replace(question=task)
        with journal.begin(app, "fork", "a fork") as steps:
            steps.record(ConversationAdded(fork.id))
            app.conversations.add(fork._replace(created=time.time(), kind=Kind.FORK))
            self.place = work_dir.prepare(app, steps, FORK._replace(start=start), fork)
        self.id = fork.id
        self.path = Path(self.place.worktree.path)
        self.branch = self.place.worktree.branch

    @property
    def conversation(self):
        return self.app.conversations.get(self.id, deleted=True)

    def hand_over(self, brief):
        """Returns the fork's first prompt."""
        return work_dir.kickoff(self.app, self.place, None, brief, "the task")

    def work(self):
        return changes.work_of(self.app, self.conversation)

    def changed(self):
        return [file.path for file in self.work().files]

    def sync(self, ref=None):
        """`ref` is a full one."""
        pair = checkouts.checkouts_of(self.app, self.conversation)
        return sync.merge_parent(self.app, pair, ref=ref or pair.worktree.start)

    def land(self, **options):
        return shipping.land(self.id, yes=True, call=self.app, **options)

    def apply(self):
        return [file.path for file in apply.apply(self.app, self.conversation).files]

    def losses(self):
        found = removal.losses(self.app, self.conversation.worktree)
        return "\n".join(removals.losses(self.conversation, found))

    def remove(self):
        with journal.begin(self.app, "rm", "a deletion", undoable=True) as steps:
            removal.remove(self.app, steps, self.conversation)
            steps.record(Hidden(self.conversation.id))
            self.app.conversations.update(self.conversation.id, deleted=time.time())
