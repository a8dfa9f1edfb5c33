"""Messages, dialogs, the inbox, and opening and closing what is there."""

from soak import edits
from soak.steps.common import await_answer, may_close_with_children, message


def send(episode):
    row = episode.pick()
    command = "send", row.id, message(episode)
    outcome = episode.risky(*command, changes=24, remote=bool(row.host))
    if outcome.was_cut:  # as the error says
        outcome = episode.forkmux(*command)
    expect_message(episode, row, outcome)


def work(episode):
    """The agent makes an edit, in a turn that the steps of going back can use."""
    row = episode.pick(lambda row: row.is_open and row.live()["mode"] == "edit")
    text = f"{message(episode)} RUN: {edits.command(episode.number)}"
    expect_message(episode, row, episode.forkmux("send", row.id, text))
    await_answer(episode, row)
    episode.add_edit(row.folder)
    episode.turns[episode.number] = row.folder, episode.expected.files[row.folder]


def dialog(episode):
    row = episode.pick(lambda row: row.pane and not row.host and row.live()["mode"] == "ask")
    pane = episode.world.pane(row.pane)
    episode.forkmux("send", row.id, f"RUN: touch {episode.world.home}/approved")
    pane.shows("Run it?")
    queued = episode.forkmux("send", row.id, message(episode), "--json")
    assert queued.json["state"] == "queued"
    first = episode.forkmux("inbox", "--json").json[0]
    assert (first["id"], first["attention"]["reason"]) == (row.id, "waiting")
    pane.keys("Escape")
    pane.hides("Run it?")
    await_answer(episode, row)
    expect_message(episode, row, queued)


def inbox(episode):
    listed = episode.forkmux("inbox", "--json").json
    needy = {key for key, row in episode.before.rows.items() if row.listed["attention"]}
    assert {row["id"] for row in listed} == needy, [
        (row["name"], row["attention"]) for row in listed
    ]
    if done := [row for row in episode.rows() if _reason(row.listed) == "done"]:
        seen = episode.one_of(done)
        left = episode.forkmux("inbox", "--seen", seen.id, "--json").json
        assert {row["id"] for row in left} == needy - {seen.id}


def stop(episode):
    row = episode.pick(lambda row: row.is_open)
    may_close_with_children(episode, row)
    outcome = episode.risky("stop", row.id, changes=5, remote=bool(row.host))
    assert outcome.code or not episode.look().rows[row.id].is_open


def jump(episode):
    row = episode.pick(lambda row: not row.is_open and not row.host)
    outcome = episode.risky("jump", row.id, changes=22)
    assert not outcome.is_sure or episode.look().rows[row.id].is_open


def rename(episode):
    row, name = episode.pick(), f"named{episode.number}"
    episode.forkmux("rename", row.id, name)
    assert episode.look().rows[row.id].name == name


def expect_message(episode, row, outcome):
    """After a failure it may be missing, since forkmux would rather not double it."""
    had = episode.before.messages[row.id]
    if outcome.is_sure or episode.look().messages[row.id] != had:
        episode.expected.messages[row.id] = [*had, episode.number]


def _reason(listed):
    return listed["attention"] and listed["attention"]["reason"]


STEPS = {send: 4, work: 8, dialog: 1, inbox: 1, stop: 2, jump: 3, rename: 1}
