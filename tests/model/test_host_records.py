"""What a host answers either fits its record, or is refused."""

import json
from contextlib import suppress

import pytest
from hypothesis import given, strategies as st

from forkmux.model.attention import Attention, Reason
from forkmux.model.conversation import Status
from forkmux.model.hosts.records import Misfit, plain, typed
from forkmux.model.hosts.reports import Presence, Report
from forkmux.model.turns import Action, ActionKind, Decided, Decision, Turn, Usage

REPORT = Report("a", Presence.THERE, Status.IDLE, attention=Attention(Reason.DONE, 1.5, "é"))
STEPS = "words", Action(ActionKind.RUN, "sh", "ls"), Decision(Decided.ANSWER, "which?", "that")
TURN = Turn("prompt", STEPS, usage=(Usage("model", 1, 2),))
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3)
    ),
    max_leaves=6,
)


@pytest.mark.parametrize("record", [REPORT, TURN])
def test_a_record_comes_back_as_it_went(record):
    assert repr(typed(type(record), json.loads(json.dumps(plain(record))))) == repr(record)


def test_a_later_release_may_add_keys_and_an_earlier_one_may_lack_them():
    assert typed(Report, {"id": "a", "presence": "gone", "new": 1}) == Report("a", Presence.GONE)


@pytest.mark.parametrize(
    "change",
    [
        {"id": None},
        {"status": "asleep"},
        {"port": "80"},
        {"port": True},
        {"port": 1.5},
        {"is_open": "no"},
        {"last_active": float("nan")},
        {"last_active": 1e300},
        {"attention": {"reason": "done"}},
    ],
)
def test_a_value_of_another_type_is_refused(change):
    with pytest.raises(Misfit):
        typed(Report, plain(REPORT) | change)


@given(st.sampled_from([REPORT, TURN]), st.integers(0, 99), JSON)
def test_any_value_fits_or_is_a_misfit(record, place, value):
    changed = plain(record) | {record._fields[place % len(record)]: value}
    with suppress(Misfit):
        fitted = typed(type(record), changed)
        assert typed(type(record), plain(fitted)) == fitted
