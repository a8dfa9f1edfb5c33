import os
import time

import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

from forkmux.agents.base import Handle, NewTranscript
from forkmux.agents.practice.adapter import History
from forkmux.model.conversation import Settings
from forkmux.model.errors import ForkmuxError, UsageError
from forkmux.model.turns import Turn
from forkmux.workflows.browse.search import past, search

AGENTS = ["claude", "codex", "gemini", "opencode"]


@pytest.fixture
def store(app):
    """Stores a conversation of prompts and answers, in turn, and returns its id."""

    def stored(*texts, agent="practice", cwd=None, environ=None):
        turns = [Turn(texts[n], texts[n + 1 : n + 2] or ("ok",)) for n in range(0, len(texts), 2)]
        seed = NewTranscript(str(cwd or os.getcwd()), Settings(), None, lambda _: None)
        return app.agents.get(agent, {**app.environ, **(environ or {})}).writer.create(turns, seed)

    return stored


def found(app, words, **filters):
    return [hit.handle.id for hit in search(app, words, **filters)]


@pytest.mark.extended
def test_every_agents_store_is_searched_and_a_hit_can_be_resumed_or_forked(world, app, store):
    world.install(*AGENTS)
    app.environ.update(world.env)
    ids = {
        agent: store("hello", "hi", "why?", f"A {agent} walrus.", agent=agent) for agent in AGENTS
    }
    first = world.forkmux("search", "walrus", "--json")
    assert "Indexing 4 conversations" in first.err
    rows = {row["agent"]: row for row in first.json}
    assert {agent: row["agent_id"] for agent, row in rows.items()} == ids
    for agent, row in rows.items():
        facts = [row[key] for key in ("match", "turn", "title", "cwd", "status")]
        assert facts == [f"A {agent} walrus.", 2, "hello", str(world.project), "closed"]
        assert row["date"].startswith(time.strftime("%Y-", time.gmtime()))

    again = world.forkmux("search", "walrus", "--agent", "codex")
    assert again.out.startswith(f"{ids['codex']}  codex  ~/proj  20")
    assert (again.out.count("walrus"), "Indexing" in again.err) == (1, False)

    resumed = world.forkmux("jump", rows["claude"]["ref"], "--json").json
    assert "A claude walrus." in world.chat(resumed).ready().ask("go on").texts("assistant")
    (row,) = world.forkmux("search", "claude", "walrus", "--json").json
    assert (row["ref"], row["pane"], row["status"]) == ("proj", resumed["pane"], "idle")
    world.forkmux("fork", ids["gemini"], "--to", "practice", "--context=history", "--prompt=go?")
    assert "A gemini walrus." in world.request("go?").texts("assistant")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Retrying the uploads", "upload RETRY"),
        ("Le café est fermé", "cafe ferme\u0301"),
        ("请修复数据库连接的问题", "数据库"),
        ("请修复数据库连接的问题", "连接"),
        ("Pythonでファイルを読む", "ファイル python"),
        ("데이터베이스를 고쳐줘", "데이터베이스"),
        ("call get_user(id) here", "get_user(id)"),
        ("this AND NOT that", "AND NOT"),
        ('say "hi', '"hi'),
        ("text: NEAR(a b) ^x -y", "text: NEAR(a ^x -y"),
        ("use a => b", "=>"),
        ("ship it 🚀", "🚀"),
        ("⚠️careful", "careful"),
        ("यह किताब है", "किताब"),
    ],
)
def test_any_query_is_words_in_any_script(app, store, text, words):
    wanted = store("Something else.", text)
    store("Something else.", "库据数 接连 = > ルイァフ कुतुब")
    (hit,) = search(app, words)
    assert (hit.handle.id, hit.match.text) == (wanted, text)
    assert any(hit.match.parts[1::2])


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.text(st.sampled_from('ab "*^():-{}+\0\u200b\u0301数\ud800') | st.characters(), max_size=12)
)
def test_whatever_was_said_can_be_searched_for(app, store, text):
    said = text.encode(errors="replace").decode()
    wanted = store(f"we said {said} once")
    assert wanted in found(app, f"once {said}", limit=1000)
    search(app, f"once {text}")


def test_the_match_is_the_line_with_most_of_the_words(app, store):
    store("the proxy", "ok", "and?", f"First this.\n{'far ' * 50}the proxy drops it {'on ' * 99}")
    (hit,) = search(app, "drops proxy")
    assert (hit.match.turn, hit.match.parts[1::2]) == (2, ("proxy", "drops"))
    assert hit.match.text[0] + hit.match.text[-1] == "……"


def test_only_what_changed_is_read_again(world, app, store, monkeypatch):
    store("one walrus")
    assert len(found(app, "walrus")) == 1
    chat = world.start()
    chat.ask("two walruses")
    read, turns = [], History.turns
    monkeypatch.setattr(History, "turns", lambda *call: read.append(call[1].id) or turns(*call))
    assert len(found(app, "walrus")) == len(found(app, "walrus")) == 2
    assert read == [changed := chat.now()["agent_id"]]
    chat.ask("a narwhal")
    read.clear()
    assert found(app, "narwhal") == read == [changed]


def test_neither_secrets_nor_deleted_words_are_in_the_private_index(world, app, store):
    to_delete = store("zqxwalrus")
    store("narwhal with DB_PASSWORD=hunter2222")
    index = world.state / "search.db"
    assert found(app, "zqxwalrus") == [to_delete]
    assert b"zqxwalrus" in index.read_bytes()
    app.agents.get("practice", app.environ).archive.delete(Handle(to_delete, ""))
    assert found(app, "zqxwalrus") == found(app, "hunter2222") == []
    assert not any(word in index.read_bytes() for word in (b"zqxwalrus", b"hunter2222"))
    assert index.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("keep", [0, 8192])
def test_a_damaged_index_is_rebuilt(world, app, store, keep):
    wanted = store("walrus")
    search(app, "walrus")
    data = (index := world.state / "search.db").read_bytes()
    index.write_bytes(data[:keep] + b"x" * (len(data) - keep))
    assert found(app, "walrus") == [wanted]


def test_a_transcript_that_cannot_be_read_is_named_and_tried_again(app, store, monkeypatch):
    wanted = store("walrus")
    with monkeypatch.context() as patch:
        patch.setattr(History, "turns", lambda *_: _raise(ForkmuxError("It changed.", "")))
        assert found(app, "walrus") == []
    assert f"{wanted}: It changed." in app.lines[-1]
    assert found(app, "walrus") == [wanted]


def _raise(error):
    raise error


def test_folders_and_providers_filter_and_a_shared_store_is_listed_once(world, app, store):
    world.configure(
        '[providers.twin]\nargv = "practice --model big"\nfamily = "practice"\n'
        f'[providers.apart]\nargv = "env PRACTICE_HOME={world.home}/p practice"\n'
        'family = "practice"\n'
    )
    (world.home / "link").symlink_to(world.project)
    top, below = store("walrus"), store("walrus", cwd=world.project / "src")
    apart = store("walrus", agent="apart")
    beside = store("walrus", cwd=f"{world.project}-two")
    os.utime(world.home / f".practice/conversations/{top}.jsonl", (0, 0))
    assert sorted(found(app, "walrus")) == sorted([top, below, apart, beside])
    assert set(found(app, "walrus", folder=str(world.home / "link"))) == {top, below, apart}
    assert found(app, "walrus", agent="apart") == [apart]
    assert [hit.handle.id for hit in past(app, str(world.project))] == [apart, top]


@pytest.mark.parametrize(
    "call", [{"words": " "}, {"words": "x" * 1001}, {"words": "x", "agent": "y"}]
)
def test_a_search_that_can_find_nothing_is_a_usage_error(app, call):
    with pytest.raises(UsageError):
        search(app, **call)
