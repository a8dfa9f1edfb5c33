"""What `forkmux.model.NamedTuple` is when the program runs. A type checker sees `typing`'s.

`typing.NamedTuple` compiles a constructor for each class, which would be a tenth of the start of
`child`. Here, all classes with the same number of fields share the code of one.
"""

from __future__ import annotations

from collections import namedtuple
from functools import cache
from types import FunctionType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Self


class _Record(tuple["Any", ...]):
    __slots__ = ()
    _fields = ()  # each class has its own

    @classmethod
    def _make(cls, values: Any) -> Self:
        return cls(*values)

    def _replace(self, /, **changes: Any) -> Self:
        changed = tuple.__new__(type(self), map(changes.pop, self._fields, self))
        if changes:
            raise TypeError(f"{type(self).__name__} has no field {min(changes)}")
        return changed

    def _asdict(self) -> dict[str, Any]:
        return dict(zip(self._fields, self, strict=True))

    def __getnewargs__(self) -> tuple[Any, ...]:
        return tuple(self)

    def __repr__(self) -> str:
        values = ", ".join(f"{field}={value!r}" for field, value in self._asdict().items())
        return f"{type(self).__name__}({values})"


@cache
def _template(size: int) -> Any:
    return namedtuple("Template", [f"field{place}" for place in range(size)])


class _Definition(type):
    def __new__(cls, name: str, bases: tuple[type, ...], body: dict[str, Any]) -> Any:
        fields = tuple(type(name, (), body).__annotations__)
        defaults = {field: body[field] for field in fields if field in body}
        if tuple(defaults) != fields[len(fields) - len(defaults) :]:
            raise TypeError(f"In {name}, a field with no default follows one that has one")
        template = _template(len(fields))
        code = template.__new__.__code__.replace(co_varnames=("_cls", *fields))
        new = FunctionType(code, template.__new__.__globals__, name, tuple(defaults.values()))
        getters = {field: vars(template)[f"field{place}"] for place, field in enumerate(fields)}
        described = {"_fields": fields, "__match_args__": fields, "_field_defaults": defaults}
        own = {**getters, **described, "__new__": new, "__slots__": ()}
        return type(name, (_Record,), body | own)


NamedTuple = type.__new__(_Definition, "NamedTuple", (), {})
