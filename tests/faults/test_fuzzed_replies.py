"""Whatever a host answers, a command gives its result or an error that names the cause."""

import fcntl
import io
import json
import os
import re
import resource
import tempfile
import time
from contextlib import redirect_stderr, redirect_stdout, suppress

import pytest
from hypothesis import given, strategies as st

from forkmux.cli import main, output
from forkmux.core.hosts import sessions
from forkmux.model import ForkmuxError
from forkmux.model.conversation import Conversation, Kind
from forkmux.store.hosts.tables import Hosts, KnownHost, RemoteFork, RemoteForks
from forkmux.system.ssh import channel
from rig import fuzzing
from rig.fuzzing import examples
from rig.scripted_host import FORK, REPLIES, ScriptedSession, framed

# Each with the request that it is here for, and with words that a good reply makes it print.
COMMANDS = {
    "ls": ("Look", "big:/app"),
    "inbox": ("Look", "no quota"),
    "tree far": ("Look", "far"),
    "host list": ("Load", "4"),
    "read far --turns 2": ("Read", "picked"),
    "digest far": ("Read", "picked"),
    "brief far": ("Read", "ripe"),
    "send far hi": ("Send", "far"),
    "send far --pending": ("Undelivered", "a dialog"),
    "wait far --timeout 60": ("Follow", "at work"),
    "usage far": ("Spend", "900"),
    "usage --by day": ("Spend", "900"),
    "diff far --turn 1 --stat": ("TurnDiff", "a.py"),
    "log far": ("Log", "pick the plum"),
}


@pytest.fixture
def run(world, app, monkeypatch):
    """Run a command in this process, and return all that it printed."""
    world.configure("[hosts.big]\n")
    row = Conversation(FORK, "far", "practice", None, str(world.project), time.time())
    app.conversations.add(row._replace(kind=Kind.FORK, host="big"))
    Hosts(app.database).add(KnownHost("big", "big", "/bin/forkmux"))

    def run(command, replies, damage=bytes):
        RemoteForks(app.database).drop(FORK)
        RemoteForks(app.database).add(RemoteFork(FORK, "big"))
        Hosts(app.database).update("big", failed=None)
        monkeypatch.setattr(sessions, "start", lambda *_, **__: ScriptedSession(replies, damage))
        with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
            try:
                main.dispatch(command.split())
            except ForkmuxError as error:
                output.failure(error)
        if "--json" in command and out.getvalue():
            json.loads(out.getvalue(), parse_constant=pytest.fail)
        return out.getvalue() + err.getvalue()

    return run


def changes_for(command):
    own = {"results": {(request := COMMANDS[command][0]): REPLIES["results"][request]}}
    whole = REPLIES | own if request == "Look" else own
    inner = [place for place in fuzzing.places(whole) if len(place) > 1]
    return fuzzing.changes_at(inner, fuzzing.WAYS) | fuzzing.changes_at(inner, fuzzing.WELL_TYPED)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_good_reply_is_shown(run, command):
    printed = run(command, REPLIES)
    assert (COMMANDS[command][1] in printed, "forkmux:" in printed) == (True, False), printed


@examples(150)
@given(st.sampled_from(list(COMMANDS)), st.sampled_from(["", " --json"]), st.data())
def test_odd_fields(run, command, flag, data):
    printed = run(command + flag, fuzzing.changed(REPLIES, data.draw(changes_for(command))))
    assert not re.search(r"[\x00-\x08\x0b-\x1f]", printed)


@examples(30)
@given(st.data())
def test_odd_bytes_break_no_list(run, data):
    assert "far" in run("ls", REPLIES, lambda said: data.draw(fuzzing.spliced(said)))


def received(data):
    with tempfile.TemporaryFile() as file:
        os.pwrite(file.fileno(), data, 0)
        line = channel.Channel(file.fileno(), -1)
        with suppress(channel.Closed, channel.Garbled):
            while message := line.receive():
                contents = [one.read() for one in message.files]
                for one in message.files:
                    one.close()
                yield message.content, contents


def test_a_reply_is_read_in_a_process_with_many_open_files():
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(before[0], 2048), before[1]))
    reader, writer = os.pipe()
    high = fcntl.fcntl(reader, fcntl.F_DUPFD_CLOEXEC, 1024)
    line = channel.Channel(high, writer)
    line.send({"fruit": "plum"})
    assert line.receive(time.monotonic() + 60).content["fruit"] == "plum"
    for descriptor in (reader, writer, high):
        os.close(descriptor)


NOISE = st.binary().filter(lambda noise: b"forkmux-host " not in noise)
FILES = st.lists(st.binary() | st.just(framed({"sizes": []})), max_size=3)


@examples(60)
@given(st.lists(st.tuples(NOISE, st.text(), FILES), min_size=1, max_size=3), st.data())
def test_messages_arrive_whole_through_noise_and_up_to_a_cut(sent, data):
    expected = [({"text": text, "sizes": [*map(len, files)]}, files) for _, text, files in sent]
    pieces = zip(sent, expected, strict=True)
    stream = b"".join(
        noise + framed(head) + b"".join(files) for (noise, *_), (head, files) in pieces
    )
    assert list(received(stream)) == expected
    before_cut = list(received(stream[: data.draw(st.integers(0, len(stream) - 1))]))
    assert before_cut == expected[: min(len(before_cut), len(expected) - 1)]
