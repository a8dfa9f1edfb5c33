"""A damaged transcript gives sound turns, usage and copies, or an error that names the cause."""

import importlib
import json
import re
import sys
from contextlib import suppress

import pytest
from hypothesis import given, strategies as st

from forkmux.agents import registry
from forkmux.agents.agent import Agent
from forkmux.agents.opencode import store as opencode_store
from forkmux.agents.spec import load
from forkmux.model import ForkmuxError, UnknownForm, passages
from forkmux.model.conversation import Settings
from forkmux.model.go_on.spending import Origin, Reply, Standing
from forkmux.model.handover import brief, digest, history
from forkmux.model.hosts.records import plain, typed
from forkmux.model.turns import Turn
from rig import fuzzing
from rig.fuzzing import Change, examples
from rig.plugins import QWEN
from rig.samples import CWD, PROMPTS, SAMPLES
from rig.stores import store_of

# A rewind and what it takes back. Without either, the agent too has other turns.
REWINDS = r"rolled_back|\$rewindTo|\$patch|context\.undo|taken back"


@pytest.fixture
def store(name, tmp_path, monkeypatch):
    """The plugin's agent is not guarded here, which would turn any exception into an error."""
    monkeypatch.syspath_prepend(QWEN / "src")
    spec = registry.specs().get(name) or importlib.import_module("forkmux_qwen").SPEC
    yield store_of(Agent(name, spec, load(spec.adapter), [name], {"HOME": str(tmp_path)}))
    for module in [module for module in sys.modules if module.startswith("forkmux_qwen")]:
        del sys.modules[module]


def prompts(turns):
    return [turn.prompt for turn in turns]


def assert_sound(kind, record):
    """As strict as for a host's reply: each field has its type, and a size that can be shown."""
    typed(kind, json.loads(json.dumps(plain(record), ensure_ascii=False).encode()))


def read(store):
    turns = store.agent.history.turns(store.handle)
    for turn in turns:
        assert_sound(Turn, turn)
        assert all(count >= 0 for used in turn.usage for count in used[1:])
    assert len({turn.id for turn in turns}) == len(turns)
    texts = [*digest.pieces(turns), brief.extracted(turns, CWD), passages.document(turns)]
    assert "".join(texts).encode().startswith(b"# Digest")
    assert all(turn.answer for turn in history.portable(turns, 2000, mask=False).turns)
    return turns


def read_file(store):
    for turn in store.agent.history.read_file(store.path) or ():
        assert_sound(Turn, turn)


def list_it(store):
    for stored in store.agent.history.stored():
        assert_sound(type(stored.handle), stored.handle)


def count(store):
    meter, replies = store.agent.meter, []
    for name, _ in meter.sources({}):
        if origin := meter.identify(name):
            assert_sound(Origin, origin)
            reading = meter.read(name, origin, None)
            assert_sound(Standing, reading.standing)
            replies += reading.replies
    for reply in replies:
        assert_sound(Reply, reply._replace(variant=None))
    return replies


def inherit(store):
    settings = store.agent.settings.current(store.handle, None)
    assert_sound(Settings, settings)
    assert "\0" not in "".join(store.agent.command_for(settings))


def fork(store):
    own = prompts(store.agent.history.turns(store.handle))
    assert prompts(store.turns_of_a_fork(None)) == own


def fork_earlier(store):
    """Unless a later record has replaced the first prompt, which the fork then has as it was."""
    own = prompts(store.agent.history.turns(store.handle))
    if own[1:] and own[0] == PROMPTS[0]:
        assert prompts(store.turns_of_a_fork(1)) == own[:1]


USES = (read, read_file, list_it, count, inherit, fork, fork_earlier)


def use_it(store):
    before = store.path.read_bytes()
    for use in USES:
        with suppress(ForkmuxError):
            use(store)
    assert store.path.read_bytes() == before


@pytest.mark.parametrize("name", SAMPLES)
def test_the_sample_is_read_counted_and_copied(name, store):
    store.put(SAMPLES[name])
    for use in USES:
        use(store)
    turns = read(store)
    assert (prompts(turns), turns[0].answer) == (PROMPTS, "one")
    assert any(turn.error for turn in turns)
    assert any(action.failure for action in digest.actions(turns))
    assert sum(reply.usage.total for reply in count(store)) >= 11


@pytest.mark.parametrize("name", SAMPLES)
@examples(45)
@given(st.data())
def test_odd_fields(name, store, data):
    store.put(fuzzing.changed(SAMPLES[name], data.draw(fuzzing.changes(SAMPLES[name], most=4))))
    use_it(store)


@pytest.mark.parametrize("name", SAMPLES)
@examples(10)
@given(st.data())
def test_odd_bytes(name, store, data):
    store.put(SAMPLES[name])
    store.path.write_bytes(data.draw(fuzzing.spliced(store.path.read_bytes())))
    use_it(store)


@pytest.mark.parametrize("name", [name for name in SAMPLES if name != "opencode"])
def test_a_line_that_is_cut_short_costs_no_prompt_but_its_own(name, store):
    lines = store.as_bytes(SAMPLES[name]).splitlines(keepends=True)
    for number, line in list(enumerate(lines))[1:]:
        if not re.search(REWINDS, line.decode()):
            cut = line[: len(line) // 2] + b"\n"
            store.path.write_bytes(b"".join([*lines[:number], cut, *lines[number + 1 :]]))
            others = [one for one in PROMPTS if json.dumps(one).encode() not in line]
            with suppress(ForkmuxError):
                assert [one for one in prompts(read(store)) if one in others] == others, line
                fork(store)


@pytest.mark.parametrize("name", SAMPLES)
def test_whole_numbers_may_have_a_point(name, store):
    store.put(SAMPLES[name])
    clean = read(store)
    store.put(json.loads(json.dumps(SAMPLES[name]), parse_int=float))
    assert [(turn.prompt, turn.usage) for turn in read(store)] == [
        (t.prompt, t.usage) for t in clean
    ]


@pytest.mark.parametrize(("name", "key"), [("codex", "num_turns"), ("kimi", "count")])
@pytest.mark.parametrize("way", ["missing", "a word", "negative", "fraction"])
def test_a_rewind_that_cannot_be_read_brings_no_turn_back(name, store, key, way):
    (place,) = (place for place in fuzzing.places(SAMPLES[name]) if place[-1] == key)
    store.put(fuzzing.changed(SAMPLES[name], [Change(place, way)]))
    with pytest.raises(UnknownForm, match="a rewind that does not say how far it goes"):
        read(store)


@pytest.mark.parametrize("name", ["opencode"])
def test_sessions_that_are_each_others_parents_are_each_found_once(name, store):
    with store.database() as database, database:
        database.execute("INSERT INTO session (id, parent_id) VALUES ('a', 'b'), ('b', 'a')")
    with opencode_store.reading(store.agent.environ) as kept:
        assert (kept.family("a"), kept.root("a")) == (["a", "b"], "b")


@pytest.mark.parametrize("name", ["claude", "pi", "qwen"])
def test_a_cycle_of_parents_loses_no_turn(name, store):
    for number, record in list(enumerate(SAMPLES[name]))[2:-1]:
        (link,) = {"parentId", "parentUuid"} & record.keys()
        store.put(fuzzing.changed(SAMPLES[name], [Change((number, link), "as its neighbour")]))
        assert prompts(read(store)) == PROMPTS
