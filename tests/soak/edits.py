"""Edits that never conflict, so that the files of a checkout are just a set of numbers.

An edit has the number of its step. An even one adds a file, and an odd one changes a line of its
own in a file that all of them share.
"""

import re
from pathlib import Path

SHARED = "shared.txt"
MOST = 250  # steps that it has lines for, beside line 0


def shared_text(edits=()):
    # git merges changes only if there is a line between them.
    lines = (f"edit {n}" if n in edits else f"free {n}" for n in range(MOST + 1) if n % 2 or not n)
    return "".join(f"{line}\nbelow {place}\n" for place, line in enumerate(lines))


def path(edit):
    return SHARED if edit % 2 else f"added/{edit}.txt"


def place(edit):
    """As PATH:LINE."""
    return f"{path(edit)}:{edit + 2 if edit % 2 else 1}"


def command(edit):
    if edit % 2:
        return f"sed -i 's/^free {edit}$/edit {edit}/' {SHARED}"
    return f"mkdir -p added && echo edit {edit} > {path(edit)}"


def mark(folder, old, new):
    """Change line 0, which no step has."""
    file = Path(folder, SHARED)
    first, _, rest = file.read_text().partition("\n")
    assert first == f"{old} 0", f"an edit before the recovery was lost in {folder}"
    file.write_text(f"{new} 0\n{rest}")


def in_folder(folder):
    """It fails on a file that is not whole."""
    text = Path(folder, SHARED).read_text()
    found = _numbers(text)
    assert text == shared_text(found), f"{folder}/{SHARED} is damaged:\n{text[:300]}"
    for file in Path(folder).glob("added/*"):
        assert file.read_text() == f"edit {file.stem}\n", f"{file} is damaged"
        found.add(int(file.stem))
    return frozenset(found)


def in_commit(world, revision):
    return _numbers(world.git("grep", "-h", "^edit ", revision, "--", code=None))


def _numbers(text):
    return {int(number) for number in re.findall(r"(?m)^edit (\d+)$", text)}
