"""Opening conversations: roots, children, side quests, worktree forks, `new` and races."""

from soak import edits, state
from soak.scene import HOST
from soak.steps.common import NotNow, message, new_rows, newcomers


def root(episode):
    if sum(row.is_root for row in episode.before.rows.values()) >= 2:
        raise NotNow
    pane = episode.world.start().id
    key = episode.forkmux("rename", pane, f"root{episode.number}", "--json").json["id"]
    episode.expected.rows.add(key)
    episode.expected.messages[key] = []


def child(episode):
    _fork(episode, "child", episode.pick(lambda row: row.pane and not row.host), changes=48)


def branch(episode):
    _fork(episode, "branch", episode.pick(lambda row: not row.host), changes=48)


def fork(episode):
    _fork(episode, "fork", episode.pick(lambda row: not row.host), changes=98)


def fork_on_host(episode):
    _fork(episode, "fork", episode.pick(lambda row: not row.host), "--host", HOST, changes=80)


def new(episode):
    episode.need_room()
    project = episode.world.project
    options = episode.chance.choice([(), (), ("--base", "main"), ("--host", HOST)])
    files = edits.in_commit(episode.world, "main") if "--base" in options else None
    command = "new", f"new{episode.number}", "--mode", "edit", *options
    _open(episode, command, [], episode.before.files[project] if files is None else files, 88)


def race(episode):
    episode.need_room(2)
    parent = episode.pick(lambda row: not row.host)
    hosts = episode.chance.choice([(), (), ("--host", f"local,{HOST}")])
    name = f"race{episode.number}"
    command = "race", parent.id, "--to", "practice,practice", "--name", name, "--mode", "edit"
    history, files = episode.before.messages[parent.id], episode.before.files[parent.folder]
    _open(episode, (*command, *hosts), history, files, 165, count=2)


def _fork(episode, verb, parent, *options, changes):
    episode.need_room()
    prompts = parent.prompts()
    keep = episode.chance.choice([len(prompts), episode.chance.randint(0, len(prompts))])
    mode = "ask" if verb == "branch" else "edit"
    command = verb, "--from", parent.id, "--name", f"{verb}{episode.number}", "--mode", mode
    history, files = state.messages_in(prompts[:keep]), episode.before.files[parent.folder]
    for row in _open(episode, (*command, "--at", keep, *options), history, files, changes):
        assert row.stored.parent == parent.id


def _open(episode, command, history, files, changes, count=1):
    command = *command, "--prompt", message(episode)
    is_remote = "--host" in command
    outcome = episode.risky(*command, changes=changes, remote=is_remote)
    if outcome.was_cut and count == 1:  # as the error says
        outcome = episode.forkmux(*command)
    if outcome.fault and outcome.code == 0:
        count -= outcome.err.count("the others race without it")
        is_unsure = "may or may not have made" in outcome.err  # a race goes on all the same
        if is_unsure and not any(row.host for row in new_rows(episode)):
            count -= 1
    rows = newcomers(episode, outcome, count)
    assert len(rows) >= outcome.started, "a conversation was lost, though its agent had started"
    for row in rows:
        had = episode.look().messages[row.id]
        # A pane may have gone with tmux before its agent had read the prompt.
        is_unread = outcome.fault == "tmux" and had == history
        episode.expected.messages[row.id] = history if is_unread else [*history, episode.number]
        if row.has_worktree:
            episode.expected.files[row.folder] = frozenset(files)
    return rows


STEPS = {root: 1, child: 2, branch: 2, fork: 4, fork_on_host: 2, new: 2, race: 1}
