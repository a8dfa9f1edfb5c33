import random

import pytest

from forkmux.model import UsageError
from forkmux.model.diff.following import Place, followed
from forkmux.model.diff.hunks import Line, patched, split_lines, unchanged_between
from forkmux.model.diff.words import differing, paired
from forkmux.model.review import comments, findings
from forkmux.system.git import checkout, diffs, snapshots
from rig.repositories import write

ODD_LINES = (
    "@@ -1 +1 @@",
    "diff --git a/x b/x",
    "\\ odd",
    "",
    "--- a",
    "+++ b",
    "a\rb\f",
    "中\udcff",
)


@pytest.fixture
def diff_of(world):
    """git's own diff between two sets of files."""
    git = checkout.at(world.project, world.env)

    def diff(old, new, context=3):
        trees = []
        for files in (old, new):
            write(world.project, dict.fromkeys(old | new))
            write(world.project, {n: t.encode(errors="surrogateescape") for n, t in files.items()})
            trees.append(snapshots.take(git))
        return diffs.by_file(git, *trees, context=context)

    return diff


def numbered(count=40):
    return [f"this is line {number}" for number in range(1, count + 1)]


def text(lines):
    return "".join(f"{line}\n" for line in lines)


@pytest.mark.parametrize("seed", range(8))
def test_hunks_rebuild_the_new_file_in_any_order_of_applying(diff_of, seed):
    chance = random.Random(seed)
    ending = chance.choice(["\n", "\r\n"])
    lines = [
        chance.choice([*ODD_LINES, line]) if n % 5 == 0 else line
        for n, line in enumerate(numbered(80))
    ]
    edited = list(lines)
    for _ in range(5):
        start = chance.randrange(len(edited) + 1)
        edited[start : start + chance.randrange(3)] = chance.choices(
            ODD_LINES, k=chance.randrange(3)
        )
    old, new = (ending.join(side) + chance.choice([ending, ""]) for side in (lines, edited))
    (file,) = diff_of({"f": old}, {"f": new})
    hunks = file.hunks()
    assert (patched(old, hunks), patched(old, [])) == (new, old)

    half = patched(old, hunks[::2])
    rest = [hunk for file in diff_of({"f": half}, {"f": new}) for hunk in file.hunks()]
    assert (len(rest), patched(half, rest)) == (len(hunks[1::2]), new)

    shown = []
    for before, after in zip([None, *hunks], [*hunks, None], strict=True):
        shown += [
            *unchanged_between(before, after, split_lines(new)),
            *(after.lines if after else []),
        ]
    for side, whole in (("old", old), ("new", new)):
        found = [(getattr(line, side), line.text) for line in shown if getattr(line, side)]
        assert found == list(enumerate(split_lines(whole), 1))


def test_each_file_gets_its_own_patch_whatever_its_kind(world):
    git = checkout.at(world.project, world.env)
    write(
        world.project, {"a link": "text\n", "b\nin": b"\0", "moved": text(numbered()), "z": "1\n"}
    )
    before = snapshots.take(git)
    write(world.project, {"a link": None, "b\nin": b"\0\1", "empty": "", "z": "2\n"})
    (world.project / "a link").symlink_to("target")
    (world.project / "moved").rename(world.project / 'to "here"')
    world.git("config", "diff.suppressBlankEmpty", "true")
    files = diffs.by_file(git, before, snapshots.take(git))
    assert {f.path: [ln.sign + ln.text for h in f.hunks() for ln in h.lines] for f in files} == {
        "a link": ["-text", "+target"],
        "b\nin": [],
        "empty": [],
        'to "here"': [],
        "z": ["-1", "+2"],
    }


LINES = numbered()
MOVES = {
    "lines added above": ({"f": ["new", "new", *LINES]}, Place("f", 12, 14)),
    "lines removed above": ({"f": LINES[3:]}, Place("f", 7, 9)),
    "lines added right below": ({"f": [*LINES[:12], "new", *LINES[12:]]}, Place("f", 10, 12)),
    "lines added right above": ({"f": [*LINES[:9], "new", *LINES[9:]]}, Place("f", 11, 13)),
    "a rename": ({"g": ["new", *LINES]}, Place("g", 11, 13)),
    "a move down": ({"f": [*LINES[:9], *LINES[12:], *LINES[9:12]]}, Place("f", 38, 40)),
    "a move out": ({"f": LINES[:9] + LINES[12:], "g": ["x", *LINES[9:12]]}, Place("g", 2, 4)),
    "an indent": ({"f": ["if x:", *(f"  {line}" for line in LINES)]}, Place("f", 11, 13)),
    "an edit": ({"f": ["new", *LINES[:10], "edited", *LINES[11:]]}, Place("f", 11, 13, True)),
    "a rewrite, and their like in a new file": (
        {"f": [*LINES[:9], "a", "b", "c", *LINES[12:]], "g": LINES[9:12]},
        Place("f", 10, 12, True),
    ),
    "a line put inside": ({"f": [*LINES[:10], "new", *LINES[10:]]}, Place("f", 10, 13, True)),
    "their removal": ({"f": LINES[:9] + LINES[12:]}, Place("f", 10, 10, True)),
    "the file's removal": ({}, Place("f", 1, 1, True)),
}


@pytest.mark.parametrize("change", MOVES)
def test_a_place_follows_its_lines_through(diff_of, change):
    files, expected = MOVES[change]
    changes = diff_of({"f": text(LINES)}, {n: text(lines) for n, lines in files.items()}, 0)
    assert followed(Place("f", 10, 12), LINES[9:12], changes) == expected


@pytest.mark.parametrize(
    ("old", "new", "removed", "added"),
    [
        ("total = price * count", "total = cost * count + tax", ["price"], ["cost", " + tax"]),
        ("错误：文件不存在", "错误：目录不存在", ["文件"], ["目录"]),
        ("\treturn x", "    return x", ["\t"], ["    "]),
        ("import os", "for a in range(3):", [], []),
        ("a, " * 5000 + "b" + ", a" * 5000, "a, " * 5000 + "c" + ", a" * 5000, ["b"], ["c"]),
    ],
    ids=["words", "CJK", "white space", "another line", "a long line"],
)
def test_the_words_that_changed(old, new, removed, added):
    sides = zip((old, new), differing(old, new), strict=True)
    assert [[line[start:end] for start, end in spans] for line, spans in sides] == [removed, added]


def test_a_line_is_paired_with_the_one_that_is_most_like_it():
    old = Line("-", 1, 0, "return total + tax")
    new = [Line("+", 0, n, one) for n, one in enumerate(["if x:", "return total - tax", "pass"], 1)]
    assert list(paired([old, *new])) == [(None, new[0]), (old, new[1]), (None, new[2])]


@pytest.mark.parametrize(
    "start",
    [
        "src/a.py:12-14: ",
        "- src/a.py:12-14 - ",
        "1. **src/a.py:12-14**: ",
        "**1. `src/a.py:12–14`** — ",
        "**src/a.py:12-14:** ",
        "- [P1] `src/a.py:L12-L14`: ",
        "- [src/a.py:12-14](/w/src/a.py#L12): ",
        "### src/a.py:12-14\n",
        "**File:** `src/a.py:12-14`\n",
    ],
)
def test_findings_are_read_as_models_write_them(start):
    rest = "It leaks.\n```\nsrc/a.py:1: in a quote\n```\nSee http://host:80 at 10:30."
    answer = f"I found two:\n\n{start}{rest}\n\nsrc/a.py:3:7: Off by one."
    assert findings.read(answer, {"src/a.py": "src/a.py"}.get) == [
        (Place("src/a.py", 12, 14), rest),
        (Place("src/a.py", 3, 3), "Off by one."),
    ]


def test_no_finding_is_lost_for_want_of_a_line():
    answer = "The retry was never written.\n- `src/a.py`: It has no test.\nNote: see above."
    assert findings.read(answer, {"src/a.py": "src/a.py"}.get) == [
        (Place("", 0, 0), "The retry was never written."),
        (Place("src/a.py", 0, 0), "It has no test.\nNote: see above."),
    ]


def test_an_answer_with_no_place_is_kept_whole_unless_it_finds_nothing():
    assert findings.read("The design is wrong.", {}.get) == [
        (Place("", 0, 0), "The design is wrong.")
    ]
    assert findings.read("**No findings.**\n", {}.get) == []


def test_places_as_users_type_them():
    assert comments.parse_place("c:/a b.py:3-5") == Place("c:/a b.py", 3, 5)
    assert comments.parse_place("a.py") == Place("a.py", 0, 0)
    for wrong in ("a.py:0", "a.py:5-3"):
        with pytest.raises(UsageError, match="names no lines"):
            comments.parse_place(wrong)
