"""Records as JSON values, and back. What comes from another machine must fit its annotations."""

import math
from collections.abc import Mapping, Sequence
from enum import Enum
from types import NoneType, UnionType
from typing import Any, TypeVar, get_args, get_origin

Record = TypeVar("Record")
_LARGEST = {int: 10**15, float: 10**11}  # a count, and a time that a calendar can show


class Misfit(ValueError):
    """The value is not of the type that was expected."""


def plain(value: object) -> Any:
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [plain(item) for item in value]
    return value


def typed(record: type[Record], value: object) -> Record:
    """Keys that the record lacks are dropped, so that a later release may add some."""
    converted: Record = _converted(record, value)
    return converted


def _converted(kind: Any, value: object) -> Any:
    if kind in (str, bool, NoneType) and type(value) is kind:
        return value
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is UnionType:
        return _one_of(arguments, value)
    if origin in (tuple, Sequence) and isinstance(value, list):
        return tuple(_converted(arguments[0], item) for item in value)
    if origin is Mapping and isinstance(value, dict):
        return {key: _converted(arguments[1], item) for key, item in value.items()}
    if origin is None and hasattr(kind, "_fields") and isinstance(value, dict):
        return _record(kind, value)
    if origin is None and issubclass(kind, Enum) and value in list(kind):
        return kind(value)
    if kind is bool and value in (False, True):  # SQLite gives them back as 0 and 1
        return bool(value)
    if kind in _LARGEST and type(value) in (int, kind):
        assert isinstance(value, int | float)
        if abs(value) < _LARGEST[kind] and not math.isnan(value):
            return value
    raise Misfit(f"expected {getattr(kind, '__name__', kind)}")


def _one_of(kinds: Sequence[Any], value: object) -> Any:
    if value is None and NoneType in kinds:
        return None
    for kind in kinds[:-1]:
        try:
            return _converted(kind, value)
        except Misfit:
            continue
    return _converted(kinds[-1], value)


def _record(kind: Any, values: Mapping[str, object]) -> Any:
    if lacking := set(kind._fields) - values.keys() - kind._field_defaults.keys():
        raise Misfit(f"{kind.__name__} has no {min(lacking)}")
    given = (field for field in kind._fields if field in values)
    return kind(**{key: _converted(kind.__annotations__[key], values[key]) for key in given})
