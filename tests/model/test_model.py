import unicodedata

import pytest
from hypothesis import given, strategies as st

from forkmux.model import layout, names
from forkmux.model.conversation import Conversation, Permission, Settings, Tree
from forkmux.model.errors import UsageError
from forkmux.model.text import one_line, printable
from forkmux.model.turns import Action, ActionKind, Turn, turns_to_keep


@given(st.text(st.characters()))
def test_printable_text_holds_no_control_but_newline_and_tab(text):
    shown = printable(text)
    assert {c for c in shown if unicodedata.category(c) in ("Cc", "Cs")} <= {"\n", "\t"}
    assert printable(shown) == shown
    assert len(one_line(text, 10)) <= 10


@given(st.text())
def test_a_name_made_from_any_text_is_one_the_user_could_have_chosen(text):
    name = names.name_from(text, "fallback")
    assert names.checked(name) == name
    assert names.unique(name, {name, f"{name}-2"}) == f"{name}-3"


def test_a_deep_tree_needs_no_recursion():
    chain = [Conversation(str(n), str(n), "a", None, "/", n, str(n - 1)) for n in range(3000)]
    tree = Tree(chain)
    assert tree.subtree(chain[0]) == tree.lineage(chain[-1]) == chain


def test_cells_are_read_from_a_nested_layout():
    found = layout.cells("c4d2,200x50,0,0{100x50,0,0,7,99x50,101,0[99x25,101,0,8,99x24,101,26,12]}")
    assert found == [("%7", 100, 50, 0, 0), ("%8", 99, 25, 101, 0), ("%12", 99, 24, 101, 26)]


@pytest.mark.parametrize(("at", "kept"), [(0, 0), (2, 2), (3, 3), (-1, 2), (-3, 0)])
def test_at_counts_from_either_end(at, kept):
    assert turns_to_keep(at, 3) == kept


@pytest.mark.parametrize("at", [4, -4])
def test_at_past_either_end_is_refused(at):
    with pytest.raises(UsageError, match="has 3 turns"):
        turns_to_keep(at, 3)


def test_the_answer_is_what_was_said_after_the_last_action():
    action = Action(ActionKind.RUN, "shell", "ls")
    assert Turn("p", ("let me look", action, "one", "two")).answer == "one\n\ntwo"
    assert Turn("p", ("let me look", action)).answer == "let me look"


@given(st.none() | st.sampled_from(Permission), st.sampled_from(Permission))
def test_narrowed_settings_keep_no_argument_of_the_wider_mode(permission, limit):
    narrowed = Settings(permission=permission, mode=("--exact",)).no_wider_than(limit)
    assert narrowed.permission <= limit
    assert bool(narrowed.mode) == (narrowed.permission == permission)
