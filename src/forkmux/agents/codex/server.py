"""Questions for `codex app-server`, which knows what all the layers of config add up to."""

import os
import select
from collections.abc import Mapping, Sequence
from typing import IO

from forkmux import __version__
from forkmux.agents.codex.rollouts import SELFTEST
from forkmux.agents.kit import records
from forkmux.agents.kit.records import Record
from forkmux.model.errors import ForkmuxError, TimedOut
from forkmux.system import programs

_TIMEOUT = 60  # seconds


def ask(
    command: Sequence[str], environ: Mapping[str, str], *calls: tuple[str, Record]
) -> list[Record]:
    """The result of each call, given as a method and its parameters."""
    hello = ("initialize", {"clientInfo": {"name": "forkmux", "version": __version__}})
    results = []
    with programs.converse([*command, "app-server"], env=environ, cwd="/") as (requests, replies):
        for number, (method, parameters) in enumerate([hello, *calls]):
            request = records.line({"id": number, "method": method, "params": parameters})
            reply = _exchange(requests, replies, request, number)
            if "result" not in reply:
                problem = reply.get("error", {}).get("message", "It stopped without an answer.")
                hint = f"Check that `codex` starts. {SELFTEST}"
                raise ForkmuxError("Codex could not read its settings.", hint, detail=problem)
            results.append(reply["result"])
    return results[1:]


def _exchange(requests: IO[bytes], replies: IO[bytes], request: bytes, number: int) -> Record:
    try:
        os.write(requests.fileno(), request)
    except BrokenPipeError:
        return {}
    received = b""
    while select.select([replies], [], [], _TIMEOUT)[0]:
        if not (data := os.read(replies.fileno(), 1 << 16)):
            return {}
        *lines, received = (received + data).split(b"\n")
        for reply in map(records.parse, lines):
            if reply.get("id") == number and "method" not in reply:
                return reply
    raise TimedOut(f"`codex app-server` did not answer in {_TIMEOUT} s.", SELFTEST)
