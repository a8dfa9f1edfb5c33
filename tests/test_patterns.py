"""Regular expressions that every supported Python matches alike."""

import re

from rig.world import REPOSITORY

# A repeat and a plus sign, after a group or after a pattern that an f-string puts in.
POSSESSIVE_GROUP = r"(?:\)|\{[A-Z_]+\})(?:[*+?]|\{+[\d,]+\}+)\+"


def test_no_group_is_repeated_possessively():
    """Before 3.11.5, what a failed repeat has read is not given back. An atomic group is right."""
    found = [
        f"{path.name}: {line.strip()}"
        for path in (REPOSITORY / "src").rglob("*.py")
        for line in path.read_text().splitlines()
        if re.search(POSSESSIVE_GROUP, line)
    ]
    assert found == []
