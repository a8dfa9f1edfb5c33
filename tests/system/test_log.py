import json
import sys

from forkmux.system import log


def entries(world):
    return [json.loads(line) for line in (world.state / "forkmux.log").read_text().splitlines()]


def test_it_tells_what_happened_and_holds_none_of_the_users_words(world, root):
    quest = world.fork("branch", root, "--name", "hazelnut", "--ask", "walnut").becomes("idle")
    world.forkmux("send", "hazelnut", "chestnut")
    world.forkmux("stop", "hazelnut")
    logged = entries(world)
    assert "opening.PaneOpened" in [entry.get("step") for entry in logged]
    (ended,) = (entry for entry in logged if entry["event"] == "run ended")
    assert (ended["conversation"], ended["ending"]) == (quest.row["id"], "stopped")
    assert "nut" not in json.dumps(logged)
    assert (world.state / "forkmux.log").stat().st_mode & 0o777 == 0o600


def test_a_background_process_that_crashes_is_logged_and_doctor_says_so(world):
    assert "~/.local/state/forkmux/forkmux.log" in world.forkmux("doctor", code=None).out
    (world.state / "forkmux.db").write_text("this is not a database, and it has a walnut in it" * 9)
    world.run(sys.executable, "-m", "forkmux.runtime.courier", "0123456789ab", code=1)
    crash = entries(world)[-1]
    assert (crash["event"], crash["reason"]) == ("background failure", "SQLITE_NOTADB")
    assert any("courier.py" in frame for frame in crash["traceback"])
    assert "1 background task failed" in world.forkmux("doctor", code=1).out


def test_it_is_capped_and_keeps_one_earlier_file(monkeypatch):
    monkeypatch.setattr(log, "LARGEST", 2000)
    for number in range(500):
        log.write("tick", number=number)
    files = list(log.path().parent.iterdir())
    assert {file.name for file in files} <= {"forkmux.log", "forkmux.log.1"}
    assert all(file.stat().st_size < 2100 for file in files)
    assert 20 < log.count("tick", since=0) < 70
