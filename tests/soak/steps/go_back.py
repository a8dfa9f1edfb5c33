"""The log of turns, finding the one that made an edit, rewinding, and `undo`."""

from soak import edits, state
from soak.steps.common import leavers, may_close_with_children, newcomers

_UNDO_REFUSALS = "has been deleted since|has been rewound since|has gone on in|is gone"


def log(episode):
    row = episode.pick(lambda row: not row.host and _turns(episode, row))
    listed = episode.forkmux("log", row.id, "--json").json
    assert len(listed) == len(row.prompts())
    for edit, turn in _turns(episode, row).items():
        assert listed[turn - 1]["files"] == [edits.path(edit)]


def blame(episode):
    row, edit, _ = _some_turn(episode, _lasting_turns)
    found = episode.forkmux("blame", row.folder / edits.place(edit), "--json").json
    assert state.messages_in([found["prompt"] or ""]) == [edit], found


def bisect(episode):
    row, edit, turn = _some_turn(episode, _lasting_turns)
    check = f"! grep -qx 'edit {edit}' {edits.path(edit)}"
    outcome = episode.risky("bisect", row.id, "--check", check, "--json", changes=200)
    assert outcome.code or outcome.json["turn"] == turn


def rewind(episode):
    episode.need_room()
    row, edit, turn = _some_turn(episode, _turns)
    may_close_with_children(episode, row)
    outcome = episode.risky("rewind", row.id, "--at", turn, "--yes", changes=190)
    for new in newcomers(episode, outcome):
        then = episode.turns[edit][1]
        episode.withdrawn |= episode.before.files[row.folder] ^ then
        episode.expected.files[row.folder] = then
        episode.expected.messages[new.id] = state.messages_in(row.prompts()[:turn])


def undo(episode):
    """It puts back just what that operation had changed, and keeps all that came later."""
    episode.one_of(sorted(episode.before.undoable))
    rows, expected = episode.before.rows, episode.expected
    is_remote = any(row.host for row in rows.values())
    outcome = episode.risky("undo", changes=60, remote=is_remote, refusals=_UNDO_REFUSALS)
    if outcome.code and not outcome.fault:
        episode.forkmux("undo", "--skip", "--yes")
        return
    undone = episode.before.undoable - episode.look().undoable
    assert len(undone) == 1 or (outcome.code and not undone)
    for old, new in map(episode.operations.pop, undone):
        for key in old.rows.keys() - new.rows.keys():
            expected.rows.add(key)
            expected.messages[key] = old.messages.get(key)
        for folder, files in old.files.items():
            if folder not in new.files:
                expected.files[folder] = files
            elif folder in expected.files:
                brought, taken = new.files[folder] - files, files - new.files[folder]
                expected.files[folder] = (expected.files[folder] - brought) | taken
                # For git, to take out what has been committed since is a change like any other.
                episode.withdrawn |= brought & episode.committed
        for key in new.rows.keys() & rows.keys() - old.rows.keys():  # a rewind made it
            may_close_with_children(episode, rows[key])
            if key not in episode.look().rows and episode.before.messages[key] == new.messages[key]:
                assert leavers(episode) == {key}


def _turns(episode, row):
    """The number of each turn in which it has made an edit in its present folder, by that edit."""
    found = {}
    for turn, prompt in enumerate(row.prompts(), 1):
        for edit in episode.turns.keys() & state.messages_in([prompt]):
            if episode.turns[edit][0] == row.folder:
                found[edit] = turn
    return found


def _lasting_turns(episode, row):
    lasting = episode.own_edits(row.folder)
    return {edit: turn for edit, turn in _turns(episode, row).items() if edit in lasting}


def _some_turn(episode, turns_of):
    row = episode.pick(lambda row: not row.host and turns_of(episode, row))
    return row, *episode.one_of(sorted(turns_of(episode, row).items()))


STEPS = {log: 1, blame: 2, bisect: 1, rewind: 2, undo: 5}
