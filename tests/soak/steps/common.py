"""What the steps of several areas share."""

from rig import eventually
from rig.waiting import TIMEOUT
from soak import faults, state


class NotNow(Exception):
    """There is nothing to take this step on. Raise it before anything has changed."""


def message(episode):
    return f"message {episode.number};"


def new_rows(episode):
    return [row for key, row in episode.look().rows.items() if key not in episode.before.rows]


def newcomers(episode, outcome, count=1):
    """The rows that a command has made. One that failed may have made fewer."""
    new = new_rows(episode)
    assert len(new) == count or (outcome.code and len(new) < count), [row.name for row in new]
    episode.expected.rows |= {row.id for row in new}
    return new


def leavers(episode):
    gone = episode.before.rows.keys() - episode.look().rows.keys()
    episode.expected.rows -= gone
    return gone


def may_close_with_children(episode, row):
    """A child stays tied to an agent whose place in the tree has changed, so any may be its."""
    children = (
        key for key in episode.before.rows if (run := episode.app.runs.latest(key)) and run.tied
    )
    episode.expected.may_close |= {*episode.before.subtree(row.id), *children}


def await_answer(episode, row):
    episode.forkmux("wait", row.id, "--timeout", TIMEOUT)


def give_up_on_unsure_messages(episode):
    """After a fault, one may have been noted as sent and never typed, or typed with no Enter.

    forkmux would report that after a minute and a half. The user here is less patient.
    """

    def those(kind):
        found = state.query(episode.world, f"SELECT conversation FROM messages WHERE state {kind}")
        return {key for (key,) in found}

    def unsure():
        listed = faults.run("ls", "--json").json
        waiting = those("= 'queued'") - those("= 'sent'")
        return not any(row["id"] in waiting and row["pane"] for row in listed) and [listed]

    (listed,) = eventually(unsure)
    for row in listed:
        if row["id"] in those("!= 'arrived'"):
            episode.forkmux("send", row["id"], "--discard")
            if row["pane"]:
                episode.world.tmux("send-keys", "-t", row["pane"], "C-u", check=False)
