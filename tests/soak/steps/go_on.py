"""Going on in another agent or on another machine, after tmux has ended, and what it costs."""

from soak.scene import HOST
from soak.steps.common import NotNow, may_close_with_children, message, newcomers


def continue_(episode):
    row = episode.pick(lambda row: not row.host and row.prompts())
    _continue(episode, row, "--to", "practice", "--model", f"model{episode.number}", changes=68)


def move(episode):
    row = episode.pick(lambda row: row.prompts())
    for new in _continue(episode, row, "--host", "local" if row.host else HOST, changes=140):
        episode.expected.files[new.folder] = episode.before.files[row.folder]
        if row.has_worktree and episode.look().rows[row.id].is_replaced:
            origins = {one.origin for one in episode.look().rows.values() if one.has_worktree}
            assert row.folder not in origins, "a fork's work would go to a worktree that was left"
            episode.has_had[new.folder] = episode.has_had[row.folder]
            moved = [edit for edit, folder in episode.made_in.items() if folder == row.folder]
            episode.made_in |= dict.fromkeys(moved, new.folder)


def usage(episode):
    """The practice agent has no tokens, so this only reads every conversation, on the host too."""
    row = episode.pick()
    assert row.id in [one["id"] for one in episode.forkmux("usage", row.id, "--json").json]


def restore(episode):
    if any(row.is_open and not row.host for row in episode.before.rows.values()):
        raise NotNow
    episode.one_of(episode.rows())
    episode.risky("restore", changes=60)


def host(episode):
    (listed,) = episode.forkmux("host", "list", "--json").json
    assert listed["reachable"]
    assert episode.forkmux("host", "doctor", "--json").json[0]["ok"]


def _continue(episode, row, *options, changes):
    episode.need_room()
    may_close_with_children(episode, row)
    command = "continue", row.id, "--name", f"heir{episode.number}", "--prompt", message(episode)
    is_move = "--host" in options
    refusals = "cannot move while it has forks" if is_move else None
    outcome = episode.risky(*command, *options, changes=changes, remote=is_move, refusals=refusals)
    rows, history = newcomers(episode, outcome), episode.before.messages[row.id]
    for new in rows:
        is_unread = not outcome.is_sure and episode.look().messages[new.id] == history
        episode.expected.messages[new.id] = history if is_unread else [*history, episode.number]
        assert outcome.code or not episode.look().rows[row.id].is_open, "both are at work"
    return rows


STEPS = {continue_: 2, move: 2, usage: 1, restore: 1, host: 1}
