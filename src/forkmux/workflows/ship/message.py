"""The commit message: made from the task and the conclusion, and then the user's to change."""

import re
import textwrap
from collections.abc import Sequence
from pathlib import Path

from forkmux.core.conversations import transcripts
from forkmux.core.worktrees.checkouts import Checkouts
from forkmux.model import ForkmuxError, clipped, forkmux_words, printable, secrets
from forkmux.model.changes import Change, stat
from forkmux.model.turns import Turn
from forkmux.system import files
from forkmux.system.git import Git, as_user

_WIDTH = 72
_LONGEST_PART = 4000  # characters of the task, and of the conclusion
_SCISSORS = "# ------------------------ >8 ------------------------"


def default(checkouts: Checkouts, turns: Sequence[Turn], *, is_first: bool) -> str:
    """`turns` are those since the last landing."""
    fork = checkouts.conversation
    prompts = (forkmux_words.split(turn.prompt).users for turn in turns)
    asked = (prompt for prompt in prompts if transcripts.SYNC_NEWS not in prompt)
    task = next(filter(None, [fork.question if is_first else None, *asked]), "")
    subject, rest = _subject(_published(task, checkouts))
    subject = subject or f"{'Add' if is_first else 'Update'} the work of {fork.name}"
    conclusion = _published(transcripts.last_answer(list(turns)), checkouts)
    parts = (_wrapped(clipped(part, _LONGEST_PART)) for part in (rest, conclusion) if part)
    return "\n\n".join([subject, *parts]) + "\n"


def _published(text: str, checkouts: Checkouts) -> str:
    """Without likely secrets, and without paths that mean something only on this machine."""
    for top in (checkouts.worktree.path, checkouts.worktree.origin):
        text = text.replace(f"{top}/", "")
    return secrets.mask(printable(text)).text.strip()


def _subject(task: str) -> tuple[str, str]:
    """Its first line or sentence, and whatever that leaves unsaid."""
    line, _, below = task.partition("\n")
    line = " ".join(line.lstrip("#").split())
    first = line if len(line) <= _WIDTH else re.split(r"(?<=[.!?]) ", line)[0]
    subject = first.removesuffix(".")
    if re.match(r"[a-z]+( |$)", subject):  # a name such as `parse_date` stays as it is
        subject = subject[0].upper() + subject[1:]
    if len(subject) > _WIDTH:
        return f"{subject[: _WIDTH - 1].rsplit(' ', 1)[0]}…", task
    return subject, f"{line.removeprefix(first)}\n{below}".strip()


def _wrapped(text: str) -> str:
    """Prose is wrapped. Code, tables and lists are as they were written."""
    lines, in_code = [], False
    for line in text.split("\n"):
        in_code ^= line.lstrip().startswith("```")
        if in_code or not line[:1].isalpha():
            lines.append(line)
        else:
            lines += textwrap.wrap(line, _WIDTH, break_long_words=False, break_on_hyphens=False)
    return "\n".join(lines)


def draft_file(checkouts: Checkouts) -> Path:
    """It outlasts a hook that refuses the commit. Editors know the name."""
    return checkouts.fork.private / "forkmux-landing" / "COMMIT_EDITMSG"


def saved(checkouts: Checkouts) -> str | None:
    """What the user wrote for a landing that was not made."""
    file = draft_file(checkouts)
    text = files.decode(files.read(file), file).replace("\r\n", "\n") if file.exists() else ""
    # Lines that start with # stay, as they may be headings or issue numbers.
    return text.partition(_SCISSORS)[0].strip() or None


def edited(git: Git, checkouts: Checkouts, text: str, branch: str, changes: list[Change]) -> str:
    about = [
        "Leave the line above. All below it is ignored, and an empty message lands nothing.",
        f"These changes go on the branch {branch}:",
        *(printable(line).replace("\n", "\\n") for line in stat(changes)),
    ]
    footer = "".join(f"# {line}\n" for line in about)
    files.write(draft_file(checkouts), f"{text.rstrip()}\n\n{_SCISSORS}\n{footer}")
    as_user.edit(git, draft_file(checkouts))
    if (message := saved(checkouts)) is None:
        raise ForkmuxError(
            "The message is empty, so nothing was landed.", "Land again to write one."
        )
    return message + "\n"
