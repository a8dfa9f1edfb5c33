"""Keeping a prompt a prompt. Copilot CLI interprets pasted text and `--interactive` alike."""

import os
import re
from pathlib import Path

from forkmux.model.forkmux_words import JOINER

_COMMAND = r"\s*(?:[!/$&]|(?:exit|quit|\?)\s*\Z)"
_SKILL_FOLDERS = (".github/skills", ".agents/skills", ".claude/skills")
_COMMANDS = ".claude/commands"  # each of its files counts as a skill


def guarded(text: str, cwd: str, home: Path) -> str:
    """Text that runs no command or skill, and attaches no file. Most text comes back as it is."""
    above = (Path(cwd), *Path(cwd).parents, Path.home())
    skills = [home / "skills", *(folder / name for folder in above for name in _SKILL_FOLDERS)]

    def skill(word: re.Match[str]) -> str:
        is_known = any(os.path.isdir(folder / word[1]) for folder in skills)
        is_known |= any(os.path.isfile(folder / _COMMANDS / f"{word[1]}.md") for folder in above)
        return f"/{JOINER}" if is_known else "/"

    def mention(word: re.Match[str]) -> str:
        spellings = (word[1], re.split(r"""[,;:!?#)\]}'"`]|\.$""", word[1])[0])
        paths = (os.path.join(cwd, os.path.expanduser(name)) for name in spellings if name)
        return f"@{JOINER}" if any(map(os.path.exists, paths)) else "@"

    lead = JOINER if re.match(_COMMAND, text) else ""
    text = text.replace("<skill-context", f"<{JOINER}skill-context")  # or it could pass for /child
    text = re.sub(r"(?<!\S)/(?=([\w-]+))", skill, text)
    return lead + re.sub(r"""@(?="?([^\s\0]+))""", mention, text)


def unguarded(prompt: str) -> str:
    return re.sub(f"(^|[/@<]){JOINER}", r"\1", prompt)
