"""Transcripts that are a tree, in which each record names the one before it."""

from collections.abc import Sequence

from forkmux.agents.kit.records import Record


def live_branch(found: Sequence[Record], id_key: str, parent_key: str) -> list[Record]:
    """From the root to the last record.

    A record whose parent is not above it, as after a line that a crash has cut short, is linked
    to the one just above. Otherwise that line would take all the earlier turns along.
    """
    places: dict[str, int] = {}
    parents = []
    for place, record in enumerate(found):
        parent = record.get(parent_key, "")
        is_root = parent is None and found[place - 1].get(id_key) is not None
        parents.append(-1 if is_root else places.get(str(parent), place - 1))
        if isinstance(name := record.get(id_key), str):
            places[name] = place
    branch, place = [], len(found) - 1
    while place >= 0:
        record, place = found[place], parents[place]
        if place >= 0 and parent_key in record and id_key in found[place]:
            record = record | {parent_key: found[place][id_key]}
        branch.append(record)
    return branch[::-1]
