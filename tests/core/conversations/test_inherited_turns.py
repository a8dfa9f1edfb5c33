"""Which turns are a fork's own."""

import json

from forkmux.core.conversations import transcripts
from forkmux.core.conversations.refs import resolve
from forkmux.model.turns import Turn


def own_prompts(app, name):
    return [turn.prompt for turn in transcripts.own_turns(app, resolve(app, name))]


def test_a_forks_turns_stay_its_own_when_the_clock_is_set_back(world, root, app):
    fork = world.fork("branch", root, "--name", "quest", "--prompt", "first")
    world.forkmux("wait", "quest")
    path = next(world.home.rglob(f"{fork.now()['agent_id']}.jsonl"))
    with path.open("a") as file:
        print(json.dumps({"role": "user", "text": "second", "time": 1.5}), file=file)
    app.database.execute("UPDATE runs SET started = started + 100")

    assert own_prompts(app, "quest") == ["first", "second"]


def test_a_row_that_names_no_turn_or_one_that_is_gone_falls_back_on_the_clock(world, root, app):
    world.fork("branch", root, "--name", "quest").ask("mine")
    state = resolve(app, "quest")
    assert state.conversation.last_inherited is None
    assert own_prompts(app, "quest") == ["mine"]
    assert resolve(app, "quest").conversation.last_inherited == transcripts.turns(app, state)[0].id

    app.conversations.update(state.conversation.id, last_inherited="rewound")
    assert own_prompts(app, "quest") == ["mine"]


def test_an_imported_forks_turns_are_its_own_though_its_first_run_is_later(world, root, app):
    world.fork("branch", root, "--name", "quest").ask("mine")
    app.database.execute("UPDATE runs SET started = started + 86400")
    assert own_prompts(app, "quest") == ["mine"]


def test_the_clock_rule_allows_for_an_agent_that_keeps_whole_seconds():
    began = [Turn("p", started=time).began_since(10.5) for time in (None, 9, 10, 10.4, 10.5)]
    assert began == [False, False, True, False, True]
