"""A host in this process, which answers each request from a table. Only ssh is left out."""

import os
import tempfile
import time

from forkmux.core.hosts import requests
from forkmux.model import turns
from forkmux.model.attention import Attention, Reason
from forkmux.model.changes import Change
from forkmux.model.conversation import Delivery, Message, Status
from forkmux.model.go_on.spending import Quota, Standing, Tally
from forkmux.model.hosts import PROTOCOL
from forkmux.model.hosts.records import plain
from forkmux.model.hosts.reports import Presence, Report
from forkmux.present import work
from forkmux.present.go_back import log, remote_log
from forkmux.system.ssh.channel import Channel
from rig.fuzzing import as_json

FORK = "f" * 12
_NOW = time.time()
_REPORT = Report(
    FORK, Presence.THERE, Status.IDLE, True, False, "id", "/app", "/app", "far", 3000
)._replace(
    task="pick the plum",
    attention=Attention(Reason.LIMITED, _NOW, "no quota", _NOW + 3600),
    last_active=_NOW,
    made=_NOW,
)
_TURN = turns.Turn(
    "pick the plum",
    (
        turns.Action(turns.ActionKind.RUN, "sh", "ls", "no"),
        turns.Decision(turns.Decided.GOAL, words="ripe"),
        "picked",
    ),
    _NOW,
    _NOW,
    "t1",
    usage=(turns.Usage("gpt-5", 9, 2),),
    todos=(turns.Todo("wash", False),),
    error=turns.TurnError(turns.ErrorKind.USAGE_LIMIT, "no quota", _NOW + 3600),
)
_SPENDING = requests.Spending(
    (Tally(time.strftime("%Y-%m-%d"), "gpt-5", 1, 900, 20, 0, 0, 0.5, False, _NOW),),
    Standing(_NOW, "gpt-5", 920, 1000, quotas=(Quota(50, 300, _NOW + 3600, _NOW),)),
)
_RESULTS = {
    "Look": requests.Looked(()),
    "Load": requests.Busy(1, 4, ("practice",)),
    "Read": requests.History((_TURN,), ""),
    "Send": requests.Messages((Message("m", FORK, "hi", _NOW, Delivery.ARRIVED, sent=_NOW),)),
    "Undelivered": requests.Messages((Message("m", FORK, "hi", _NOW, problem="a dialog"),)),
    "Follow": requests.Followed(turns.Progress.DONE, "", "picked", False),
    "Spend": requests.Spent({FORK: _SPENDING}),
    "TurnDiff": work.Diff("far", (Change("a.py", "added", 1, 0),), 1, 0, (), (), False, "+plum\n"),
    "Log": remote_log.Logged(
        (log.Turn(1, "pick", ("a.py",), 1, 0, True, _NOW, None, None, None, ()),),
        ((remote_log.Span("pick the plum", "bold"),),),
        "a hint",
    ),
}
# The messages of a good reply, with the result of each kind of request.
REPLIES = {
    "heard": {"protocol": PROTOCOL, "version": "1.0", "sizes": []},
    "event": {"event": {"kind": "notice", "text": "at work"}, "sizes": []},
    "outcome": {"now": _NOW, "reports": plain([_REPORT]), "failure": None, "sizes": []},
    "results": plain(_RESULTS),
}


def framed(*messages):
    return b"".join(b"\nforkmux-host " + as_json(message) + b"\n" for message in messages)


class ScriptedSession(Channel):
    """Stands for a `Session`, and is its channel too."""

    has_ended = True  # so that none is used twice

    def __init__(self, replies, damage=bytes):
        self._replies, self._damage = replies, damage
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self.channel = self
        super().__init__(self._file.fileno(), -1)

    def send(self, content, files=()):
        replies = self._replies
        result = {"result": replies["results"].get(content["request"])}
        said = framed(replies["heard"], replies["event"], replies["outcome"] | result)
        os.pwrite(self._file.fileno(), self._damage(said), 0)

    def ending(self):
        return 0, ""

    def close(self):
        self._file.close()
