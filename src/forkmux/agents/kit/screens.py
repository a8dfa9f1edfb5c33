"""Reading what an agent draws."""

import re

STYLE = r"\x1b\[[\d;:]*m"
_LINK = r"\x1b\]8;.*?\x1b\\"


def without_styles(styled: str) -> str:
    return re.sub(f"{STYLE}|{_LINK}", "", styled)


def without_faint(styled: str) -> str:
    """A styled capture as plain text, less the faint parts, which are hints and placeholders."""
    faint, kept = False, []
    for index, part in enumerate(re.split(r"\x1b\[([\d;:]*)m", styled)):
        if index % 2 == 0:
            kept.append(re.sub(r"[^\n]", " ", part) if faint else part)
            continue
        # The numbers inside a colour are not attributes.
        for code in re.sub(r"\b[345]8;(5;\d+|2;\d+;\d+;\d+)", "colour", part).split(";"):
            faint = code == "2" or (faint and code not in ("", "0", "22"))
    return re.sub(_LINK, "", "".join(kept))
