"""Our quicker NamedTuple, held against the standard library's."""

import copy
import inspect
import pickle
import typing

import pytest

from forkmux import model
from forkmux.model.conversation import Conversation, Settings


def define(base):
    class Point(base):
        """A place."""

        x: int
        y: int = 2
        label: str | None = None

        @property
        def total(self):
            return self.x + self.y

        @classmethod
        def origin(cls):
            return cls(0, 0)

    return Point


def assign(point, name):
    setattr(point, name, 5)


def unpack(kind):
    match kind(1):
        case kind(x, y, label):
            return x, y, label


USES = [
    lambda kind: kind(1),
    lambda kind: kind(1, label="a"),
    lambda kind: kind(label="a", y=3, x=1),
    lambda kind: kind(),
    lambda kind: kind(1, 2, 3, 4),
    lambda kind: kind(1, x=1),
    lambda kind: kind(1, z=1),
    lambda kind: (kind(1).x, kind(1).label, kind(1).total, kind.origin()),
    lambda kind: (kind(1) == (1, 2, None), hash(kind(1)) == hash((1, 2, None)), kind(1) < kind(2)),
    lambda kind: kind(1)._replace(y=7, label="b"),
    lambda kind: kind(1)._asdict(),
    lambda kind: kind._make([4, 5, "c"]),
    lambda kind: (kind._fields, kind._field_defaults, kind.__doc__, kind.__qualname__),
    lambda kind: (kind.__module__, typing.get_type_hints(kind)),
    lambda kind: [(p.name, p.default) for p in inspect.signature(kind).parameters.values()],
    lambda kind: copy.deepcopy(kind(1, label="a")),
    lambda kind: assign(kind(1), "x"),
    lambda kind: assign(kind(1), "other"),
    unpack,
]


def outcome(use, base):
    try:
        return repr(use(define(base)))
    except (TypeError, AttributeError) as error:
        return type(error)


@pytest.mark.parametrize("use", USES)
def test_it_behaves_as_the_standard_one(use):
    assert outcome(use, model.NamedTuple) == outcome(use, typing.NamedTuple)


def test_classes_of_one_size_keep_their_own_names_and_defaults():
    class One(model.NamedTuple):
        a: int = 1

    class Other(model.NamedTuple):
        b: int = 2

    assert (One(a=3).a, One(), Other(b=4).b, Other()) == (3, (1,), 4, (2,))


def test_a_misspelt_field_is_refused():
    with pytest.raises(TypeError, match="Settings has no field modle"):
        Settings()._replace(modle="opus")


def test_a_default_cannot_slide_onto_another_field():
    with pytest.raises(TypeError, match="no default follows"):

        class Wrong(model.NamedTuple):
            a: int = 1
            b: int


def test_a_record_survives_pickling():
    conversation = Conversation("id", "name", "claude", None, "/", 0.0, settings=Settings("opus"))
    assert pickle.loads(pickle.dumps(conversation)).settings.model == "opus"
