"""Reading TOML, with one kind of error for all that is wrong with it."""

import re
import tomllib
from typing import Any

_MOST_DOTS = 100  # in a key. tomllib's time and memory grow with their square
_PART = r"""\.[ \t]*+(?:[\w-]++|"(?>(?:[^"\\\n]|\\.)*)"|'[^'\n]*+')[ \t]*+"""


def loads(text: str) -> dict[str, Any]:
    """A mistake raises ValueError."""
    has_many = text.count(".") > _MOST_DOTS  # most files are spared the search
    if has_many and re.search(f"(?:{_PART}){{{_MOST_DOTS}}}", text):
        raise ValueError(f"A key has more than {_MOST_DOTS} parts")
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        raise
    except RecursionError:
        raise ValueError("Its lists are nested too deeply") from None
    except ValueError:
        raise ValueError("A number is too long") from None
