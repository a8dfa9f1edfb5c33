"""Fields of a record, which a later version of its agent may have given another type."""

from forkmux.agents.kit.records import Record, whole


def inside(record: Record, key: str) -> Record:
    value = record.get(key)
    return value if isinstance(value, dict) else {}


def objects(value: object) -> list[Record]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def string(value: object) -> str:
    return "" if value is None else whole(str(value))


def counts(record: Record, *keys: str) -> list[int]:
    return [value if isinstance(value := record.get(key), int) else 0 for key in keys]
