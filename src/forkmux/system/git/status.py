"""How a checkout's files differ from its HEAD, read without writing anything."""

import os

from forkmux.model import NamedTuple
from forkmux.system.git import Git
from forkmux.system.spawning.git import STATUS

_ABSENT = "000000"


class Status(NamedTuple):
    head: str | None  # None before the first commit
    edited: list[str]  # tracked, and perhaps not as HEAD has them
    untracked: list[str]  # a repository inside this one ends in a slash
    deleted: list[str]  # one that was only taken out of the index may be untracked too
    committed: dict[str, str]  # for each edited file that HEAD has: its mode and its blob there


def of(git: Git) -> Status:
    return parse(git.run(*STATUS))


def parse(output: str | bytes) -> Status:
    head = None
    edited, untracked, deleted, committed = list[str](), list[str](), list[str](), {}
    for entry in os.fsdecode(output).split("\0"):
        if entry.startswith("# branch.oid ") and not entry.endswith("(initial)"):
            head = entry.rpartition(" ")[2]
        elif entry.startswith("? "):
            untracked.append(entry[2:])
        elif entry.startswith("1 "):
            _, _, _, old_mode, _, mode, old_blob, _, path = entry.split(" ", 8)
            (deleted if mode == _ABSENT else edited).append(path)
            if _ABSENT not in (mode, old_mode):
                committed[path] = f"{old_mode} {old_blob}"
        elif entry.startswith("u "):  # in conflict
            fields = entry.split(" ", 10)
            (deleted if fields[6] == _ABSENT else edited).append(fields[10])
    return Status(head, edited, untracked, deleted, committed)
