"""`usage` on small transcripts. The contract suite holds it against the real agents."""

import json
import re
import time
from datetime import UTC, datetime

import pytest

from forkmux.agents.kit.meters import TurnMeter
from forkmux.model.go_on.spending import Origin
from forkmux.model.turns import Turn
from rig.records import event

SONNET = "claude-sonnet-4-5"  # $3 for a million tokens sent, $0.30 from the cache, $15 said
THREAD = "019a0000-0000-7000-8000-000000000001"
DAY = 86400


def stamp(ago=0):
    return datetime.fromtimestamp(time.time() - ago, UTC).isoformat()


def reply(key, sent=100_000, said=10_000, model=SONNET, ago=0, **more):
    used = {"input_tokens": sent, "output_tokens": said, **more}
    message = {"id": key, "role": "assistant", "model": model, "content": [], "usage": used}
    return {"type": "assistant", "message": message, "timestamp": stamp(ago)}


def lines(records):
    return "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records)


def claude(world, session, *records, cwd=None):
    """Adds to the transcript, and returns its path."""
    path = world.home / f".claude/projects/some/{session}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    about = {"parentUuid": None, "cwd": str(cwd or world.project), "sessionId": session}
    with path.open("a") as file:
        file.write(lines(about | record for record in records))
    return path


def rows(world, *arguments):
    found = world.forkmux("usage", "--json", *arguments).json
    return {row.get("agent_id") or row["name"]: row for row in found}


def test_with_no_transcript_nothing_has_been_spent(world):
    assert world.forkmux("usage").out == "Nothing has been spent.\n"
    assert rows(world) == {}


def test_the_cost_has_each_kind_of_token_at_its_price(world):
    for_an_hour = {"ephemeral_1h_input_tokens": 4000}
    cache = {"cache_read_input_tokens": 50_000, "cache_creation_input_tokens": 10_000}
    claude(world, "one", reply("a", **cache, cache_creation=for_an_hour))
    row = rows(world)["one"]
    assert row["tokens"] == {"input": 110_000, "cached": 50_000, "output": 10_000}
    assert row["cost"] == pytest.approx(0.3 + 0.015 + 6000 * 3.75e-6 + 4000 * 6e-6 + 0.15)
    assert row["context"] == {"tokens": 170_000, "window": 200_000, "percent": 85}
    assert re.search(r"claude +110k +50.0k +10.0k +\$0.51 +85%", world.forkmux("usage").out)


def test_an_unknown_price_is_null_and_a_sum_says_what_it_leaves_out(world):
    claude(world, "known", reply("a"))
    claude(world, "unknown", reply("b", model="home-made"))
    found = rows(world)
    assert (found["known"]["cost"], found["unknown"]["cost"]) == (0.45, None)
    (total,) = rows(world, "--by=project").values()
    assert (total["cost"], total["billing"]["priced_cost"]) == (None, 0.45)
    shown = world.forkmux("usage").out
    assert re.search(r"Total .*\$0.45\+", shown)
    assert "Leaves out what has no known price: home-made." in shown


def test_a_reply_that_is_recorded_as_it_grows_counts_once_across_reports(world):
    claude(world, "one", reply("a", said=1), reply("a", said=5))
    assert rows(world)["one"]["tokens"]["output"] == 5
    path = claude(world, "one", reply("a", said=9))
    whole = lines([reply("b", said=100)])
    with path.open("a") as file:
        file.write(whole[:40])
        file.flush()
        assert rows(world)["one"]["tokens"]["output"] == 9
        file.write(whole[40:])
    row = rows(world)["one"]
    assert (row["tokens"]["output"], row["billing"]["replies"]) == (109, 2)


def test_a_transcript_that_was_replaced_or_deleted_is_not_counted_from_the_cache(world):
    path = claude(world, "one", reply("a", said=1))
    rows(world)
    path.write_text("")
    claude(world, "one", reply("b", said=20), reply("c", said=300))
    assert rows(world)["one"]["tokens"]["output"] == 320
    path.unlink()
    assert rows(world) == {}


def test_damage_in_a_transcript_or_in_the_cache_costs_no_sound_reply(world):
    path = claude(world, "one", reply("a", said=-5), reply("b", sent=10**30), reply("c", said="x"))
    with path.open("ab") as file:
        file.write(b'{"usage": \xff\x00\n\n')
    claude(world, "one", reply("d", said=7))
    before = rows(world)
    assert before["one"]["tokens"]["output"] == 7
    (world.state / "usage.db").write_bytes(b"no database" * 1000)
    assert rows(world) == before


def test_totals_by_day_and_by_project_and_only_the_last_days(world):
    other = world.repository("other")
    (other / "src").mkdir()
    claude(world, "one", reply("a", ago=3 * DAY), reply("b"))
    claude(world, "two", reply("c"), cwd=other / "src")
    days = rows(world, "--by=day")
    assert [(row["cost"], len(row["conversations"])) for row in days.values()] == [
        (0.45, 1),
        (0.9, 2),
    ]
    costs = {name: row["cost"] for name, row in rows(world, "--by=project").items()}
    assert costs == {str(world.project): 0.9, str(other): 0.45}
    assert rows(world, "--days=2")["one"]["cost"] == 0.45
    assert re.search(r"Total .*\$1.35 *\nToday .*\$0.90", world.forkmux("usage").out)
    assert "Give 1 for today" in world.forkmux("usage", "--days=0", code=2).err


def test_a_conversation_that_was_never_forked_answers_to_the_name_in_the_report(world):
    claude(world, "one", reply("a"))
    claude(world, "two", reply("b"))
    assert list(rows(world, rows(world)["two"]["name"])) == ["two"]
    assert "nowhere" in world.forkmux("usage", "nowhere", code=1).err


def test_on_a_subscription_the_cost_is_an_equivalent_and_the_quota_shows(world):
    def window(used, minutes, left):
        return {
            "used_percent": used,
            "window_minutes": minutes,
            "resets_at": int(time.time()) + left,
        }

    used = {"input_tokens": 80_000, "output_tokens": 10_000, "total_tokens": 90_000}
    info = {"total_token_usage": used, "last_token_usage": used, "model_context_window": 360_000}
    quotas = {"primary": window(90, 300, -60), "secondary": window(25, 10080, DAY)}
    records = [
        {"type": "session_meta", "payload": {"id": THREAD, "cwd": str(world.project)}},
        {"type": "turn_context", "payload": {"model": "gpt-5"}},
        event("token_count", info=info, rate_limits=quotas),
        event("token_count", info=info),  # which Codex repeats at a limit
    ]
    path = world.home / f".codex/sessions/rollout-2026-01-01T00-00-00-{THREAD}.jsonl"
    path.parent.mkdir(parents=True)
    path.write_text(lines({"timestamp": stamp()} | record for record in records))
    row = rows(world)[THREAD]
    assert (row["cost"], row["billing"]["equivalent"], row["context"]["percent"]) == (0.2, True, 25)
    assert [quota["used_percent"] for quota in row["quotas"]] == [25]
    shown = world.forkmux("usage").out
    assert "~$0.20" in shown
    assert "The API's equivalent, for work on a subscription." in shown
    assert "codex: 25% of the weekly quota used, until" in shown


def test_an_adapter_that_gives_only_a_sum_for_each_turn_is_counted(world, app, monkeypatch):
    chat = world.start()
    chat.ask("remember the plum")
    agent = app.agents.get("practice", world.env)
    monkeypatch.setattr(agent.history, "turns", lambda _: [Turn("hi", started=5, tokens=42)])
    meter = TurnMeter(agent)
    ((name, _),) = meter.sources({})
    (counted,) = meter.read(name, Origin("id", "/"), None).replies
    assert (counted.usage.total, counted.usage.model) == (42, None)
