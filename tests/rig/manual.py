"""The manual's pages, and the commands that they show."""

import re

from rig.world import REPOSITORY

PAGES = [*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/**/*.md")]
# One line, unless it is continued or has a here-document.
_COMMAND = r"(?m)^(?:.*<<'END'\n(?s:.*?)^END|(?:.*\\\n)*.+)$"


def section(page, heading):
    return (REPOSITORY / page).read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]


def commands(text):
    """Those of its `sh` blocks, and those behind a `$` in its samples of output."""
    found = []
    for language, block in re.findall(r"(?sm)^```(\w*)\n(.*?)^```", text):
        if language != "sh":
            found += re.findall(r"(?m)^\$ (.*)", block)
        elif not block.startswith("#!"):
            found += re.findall(_COMMAND, block)
    return [re.sub(r"\s+# .*|\\\n *", "", command) for command in found]
