"""What every adapter's `read_file` must survive, on transcripts that the real CLIs have written."""

import json
from random import Random

import pytest
from hypothesis import given, strategies as st

from forkmux.agents.catalog import Catalog
from forkmux.agents.registry import adapted
from forkmux.model.handover import brief, digest
from forkmux.model.turns import ActionKind
from rig import World
from rig.recording import record

AGENTS = ["practice", "claude", "codex", "gemini", "opencode"]
EXTENDED = [pytest.param(agent, marks=pytest.mark.extended) for agent in ("kimi", "pi", "copilot")]
PROMPTS = ["first 🦭 café", "RUN: cat README.md", "RUN: ls nowhere", "last words"]
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2)
    ),
    max_leaves=3,
)


class Sample:
    def __init__(self, recording, folder):
        self.agent, self.data = recording.agent, recording.data
        self.path = folder / recording.name
        self.turns = self.read(self.data)
        self.is_lines = recording.name.endswith(".jsonl")
        lines = self.data.splitlines() if self.is_lines else [self.data]
        self.records = [json.loads(line) for line in lines]

    def read(self, data):
        self.path.write_bytes(data)
        return self.agent.history.read_file(self.path)

    def read_records(self, records, **style):
        style = style or {"separators": (",", ":"), "ensure_ascii": False}
        return self.read("".join(json.dumps(r, **style) + "\n" for r in records).encode())


@pytest.fixture(scope="module", params=[*AGENTS, *EXTENDED])
def sample(request, tmp_path_factory):
    world = World()
    try:
        return Sample(record(world, request.param, PROMPTS), tmp_path_factory.mktemp("sample"))
    finally:
        world.close()


def places(value):
    """Each container inside a JSON value, with each of its keys."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def test_it_has_the_prompts_answers_commands_and_failures(sample):
    assert [turn.prompt for turn in sample.turns] == PROMPTS
    assert sample.turns[-1].answer == "ECHO: last words"
    good, bad = digest.actions(sample.turns)
    assert (good.failure, "README.md" in good.target) == (None, True)
    assert (bad.kind, bad.target, "No such file" in bad.failure) == (
        ActionKind.RUN,
        "ls nowhere",
        True,
    )


def test_no_other_adapter_takes_it_for_its_own(sample, tmp_path):
    sample.read(sample.data)
    agents = [Catalog({}).get(family.name, {"HOME": str(tmp_path)}) for family in adapted()]
    takers = [a.name for a in agents if a.history.read_file(sample.path) is not None]
    assert takers == [sample.agent.name]


@pytest.mark.parametrize(
    "saved",
    [
        pytest.param(lambda data: b"\xef\xbb\xbf" + data, id="bom"),
        pytest.param(lambda data: data.replace(b"\n", b"\r\n"), id="crlf"),
        pytest.param(lambda data: b"\n" + data.replace(b"\n", b"\n\n"), id="blank lines"),
        pytest.param(lambda data: data.rstrip(), id="no last newline"),
    ],
)
def test_it_reads_the_same_however_it_was_saved(sample, saved):
    assert sample.read(saved(sample.data)) == sample.turns


@pytest.mark.parametrize("style", [{"ensure_ascii": True}, {"sort_keys": True}], ids=str)
def test_it_reads_the_same_once_another_program_has_rewritten_it(sample, style):
    assert sample.read_records(sample.records, **style) == sample.turns


def test_it_reads_the_same_with_its_keys_in_reverse(sample):
    records = [dict(reversed(record.items())) for record in sample.records]
    assert sample.read_records(records) == sample.turns


@given(st.data())
def test_cut_anywhere_it_gives_the_turns_before_the_cut(sample, data):
    # Small numbers are drawn most, and the turns are at the end, behind what the agent injects.
    cut = len(sample.data) - data.draw(st.integers(0, len(sample.data)))
    turns = sample.read(sample.data[:cut]) or []
    assert turns[:-1] == sample.turns[: max(len(turns) - 1, 0)]
    assert [turn.prompt for turn in turns] == PROMPTS[: len(turns)]
    if sample.is_lines:
        whole_lines = sample.read(sample.data[: sample.data.rfind(b"\n", 0, cut) + 1]) or []
        assert len(turns) >= len(whole_lines)


@given(st.data(), values, st.sampled_from(["payload", "message", "content", "x"]))
def test_an_unknown_record_changes_nothing(sample, data, value, key):
    records = json.loads(json.dumps(sample.records))
    among = records if sample.is_lines else records[0]["messages"]
    untracked = [{"type": "from-the-future", key: value}, *[value] * sample.is_lines]
    untracked = data.draw(st.sampled_from(untracked))
    among.insert(data.draw(st.integers(1, len(among))), untracked)
    assert sample.read_records(records) == sample.turns


@given(st.integers(), values)
def test_fields_of_another_type_still_give_a_digest_and_a_brief(sample, seed, value):
    records = json.loads(json.dumps(sample.records))
    random = Random(seed)
    for container, key in list(places(records[1:] if sample.is_lines else records[0]["messages"])):
        is_renaming = key == "type" and isinstance(value, str)  # which makes an unknown form
        if random.random() < 0.03 and not is_renaming:
            container[key] = value
    turns = sample.read_records(records) or []
    assert "".join(digest.pieces(turns)).encode().startswith(b"# Digest")
    assert brief.extracted(turns, "").encode()


def test_half_an_emoji_is_ordinary(sample):
    torn = sample.data
    for word in (b"words", b"nowhere", b"such file"):
        torn = torn.replace(word, word + rb"\ud83e")
    turns = sample.read(torn)
    assert turns[-1].prompt.startswith("last words")
    assert len(turns) == len(PROMPTS)
    assert json.dumps(turns, ensure_ascii=False).encode()
