"""What tmux, git and a reviewing agent print is read rightly, and damage to it breaks nothing."""

import difflib
import json

from hypothesis import given, strategies as st

from forkmux.model import layout
from forkmux.model.changes import Change
from forkmux.model.diff import hunks
from forkmux.model.layout import Cell
from forkmux.model.review import findings
from rig import fuzzing
from rig.fuzzing import examples

# None is a pane. Anything else is a direction and the two halves of a split.
SPLITS = st.recursive(st.none(), lambda half: st.tuples(st.booleans(), half, half), max_leaves=6)


def laid_out(split, cells, size=(400, 200, 0, 0)):
    """A layout as tmux's text, and as its JSON. Its panes are added to `cells`."""
    width, height, left, top = size
    text, node = "{}x{},{},{}".format(*size), dict(zip("whxy", size, strict=True))
    if split is None:
        cells.append(Cell(f"%{len(cells)}", *size))
        return f"{text},{len(cells) - 1}", node | {"t": "p", "I": cells[-1].pane}
    is_row, *halves = split
    if is_row:
        sizes = [(width // 2, height, left + offset, top) for offset in (0, width // 2)]
    else:
        sizes = [(width, height // 2, left, top + offset) for offset in (0, height // 2)]
    (one, first), (other, second) = map(laid_out, halves, [cells] * 2, sizes)
    inner = f"{{{one},{other}}}" if is_row else f"[{one},{other}]"
    return text + inner, node | {"t": "h" if is_row else "v", "c": [first, second]}


def assert_usable(text):
    cells = layout.cells(text)
    chosen = layout.choose_split(cells, None)
    roomy = [cell.pane for cell in cells if cell.width > 40 or cell.height > 16]
    assert chosen[0] in roomy if roomy else chosen is None


@examples(100)
@given(SPLITS, st.data())
def test_a_layout(split, data):
    text, node = laid_out(split, cells := [])
    assert layout.cells(f"b25d,{text}") == layout.cells(json.dumps({"L": node})) == cells
    pieces = [*fuzzing.BYTES, b"0x0,0,0,0", b"99x0,0,0,", b"-", b"9" * 400]
    assert_usable(data.draw(fuzzing.spliced(text.encode(), pieces)).decode(errors="replace"))
    odd = fuzzing.changed({"L": node}, data.draw(fuzzing.changes({"L": node})))
    assert_usable(fuzzing.as_json(odd).decode())


ODD_LINES = [
    "",
    "a",
    "b\r",
    "@@ -1 +1 @@",
    "\\ odd",
    "--- a",
    "+++ b",
    "diff --git",
    "\0",
    "\udcff",
]
TEXTS = st.lists(st.sampled_from(ODD_LINES), max_size=12).map("\n".join)


def patch_between(old, new, context):
    """In git's form, from a program that shares no code with our reader."""
    sides = ([line + "\n" for line in text.split("\n")] for text in (old, new))
    sides = ([*lines[:-1], *filter(None, [lines[-1][:-1]])] for lines in sides)
    lines = difflib.unified_diff(*sides, n=context)
    return "".join(x if x.endswith("\n") else f"{x}\n\\ No newline at end of file\n" for x in lines)


def hunks_in(patch):
    side = hunks.Version("100644", "0")
    return hunks.FileDiff(Change("a", "modified", 0, 0), side, side, patch).hunks()


@examples(120)
@given(TEXTS, TEXTS, st.sampled_from([0, 1, 3]), st.data())
def test_a_patch(old, new, context, data):
    patch = patch_between(old, new, context)
    assert hunks.patched(old, hunks_in(patch)) == new
    pieces = [*fuzzing.BYTES, b"\n\\", b"\n@@ -1 +1 @@\n\\", b"\n@@ -9,0 +" + b"9" * 5000 + b" @@"]
    odd = data.draw(fuzzing.spliced(patch.encode(errors="replace"), pieces)).decode(
        errors="replace"
    )
    assert all(line.sign + line.text in odd for hunk in hunks_in(odd) for line in hunk.lines)


STARTS = ["", "- ", "1. **", "## ", "`", "```", " " * 1990, "[P1] ", "File: "]
PLACES = ["", "a.py", "a.py:3", "a.py:9-2", "a.py:0", "a.py:" + "9" * 50, "gone.py:1", "\0:1"]


@examples(80)
@given(st.lists(st.tuples(st.sampled_from(STARTS), st.sampled_from(PLACES)), max_size=6))
def test_no_finding_of_a_reviewer_is_lost(starts):
    answer = "\n".join(f"{start}{place}: fault{n}." for n, (start, place) in enumerate(starts))
    found = findings.read(f"I have read it.\n{answer}", {"a.py": "a.py"}.get)
    assert all(f"fault{n}." in " ".join(one.text for one in found) for n in range(len(starts)))
    assert all(0 <= one.place.first <= one.place.last for one in found)


def test_findings_past_the_limit_are_part_of_the_last():
    found = findings.read("\n".join(f"a.py:{n}: fault" for n in range(1, 301)), str)
    assert (len(found), found[-1].text.count("fault")) == (200, 101)
