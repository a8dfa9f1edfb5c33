"""HANDOFF.md, SYNC.md and RETURN.md: files for an agent to read, which git must not see.

A note is known by its first line, and ignored by a rule that names it exactly. A file of the
user's is never taken for one, whatever its name.
"""

import itertools
import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from forkmux.agents.kit import plans
from forkmux.core import App
from forkmux.core.project import supplied
from forkmux.model import printable
from forkmux.model.conversation import Conversation
from forkmux.system import files
from forkmux.system.git import Git, checkout, excludes, old_includes, snapshots, worktrees

_MARK = b"<!-- A note from forkmux. git ignores it, and you may delete it. -->\n"
_RULE_LABEL = "A note from forkmux"


def is_note(path: Path) -> bool:
    with suppress(OSError):
        if path.is_file() and not path.is_symlink():
            with open(path, "rb") as file:
                return file.read(len(_MARK)) == _MARK
    return False


def write(
    app: App, folder: Path, stem: str, text: str, *, replacing: Callable[[Path], None] | None = None
) -> Path:
    """Write STEM.md, or STEM-2.md and so on if that is taken.

    With `replacing`, an earlier note's name will do. It is told the path before the writing.
    """
    content = _MARK + printable(text).encode()
    folder = folder.resolve()
    git = checkout.containing(folder, app.environ)
    with app.repository_lock(git.common if git else folder):
        path = next(p for p in _names(folder, stem) if _is_free(git, p, replace=bool(replacing)))
        if replacing:
            replacing(path)
        if git:
            _set_rules(git, adding=[str(path.relative_to(git.top))])
        files.remove_drafts(folder)
        files.write(path, content, 0o644)
    return path


def of(git: Git) -> list[str]:
    """The notes in a checkout."""
    return [name for name in _ruled(git) if is_note(git.top / name)]


def text_of(note: Path) -> str:
    return note.read_bytes().removeprefix(_MARK).decode(errors="replace")


def reports(folder: Path) -> list[Path]:
    """The notes that `return` has written there."""
    return [path for path in sorted(folder.resolve().glob("RETURN*.md")) if is_note(path)]


def is_awaited(app: App, report: Path) -> bool:
    """Whether the message that tells the parent of it has yet to arrive."""
    return any(str(report) in message.text for message in app.messages.undelivered())


def signature(fork: Conversation) -> str:
    """The last line of its report."""
    return f"\n<!-- The report of {fork.id} -->\n"


def is_report_of(report: Path, fork: Conversation) -> bool:
    text = text_of(report)
    if re.search(r"<!-- The report of \w+ -->\n\Z", text):
        return text.endswith(signature(fork))
    return text.startswith(f"# {fork.name} ({fork.agent}) is back\n")  # from the first release


def files_now(app: App, git: Git, *tracked_in: str, without: Collection[str] = ()) -> str:
    """A tree of a checkout's files: never one of ours, and always a user's with a note's name."""
    tidy_rules(app, git)
    ruled = _ruled(git)
    ours = [name for name in ruled if is_note(git.top / name)]
    theirs = [name for name in ruled if name not in ours]
    left_out = [*ours, *_untouched_plans(git), *supplied.links(git), *without]
    return snapshots.take(git, without=left_out, also=theirs, tracked_in=tracked_in)


def _untouched_plans(git: Git) -> list[str]:
    """One that the user has added to git in a checkout of their own is theirs."""
    copies = plans.untouched_copies(git.top)
    if not copies or worktrees.is_adopted(git):
        return copies
    tracked = git.fields("--literal-pathspecs", "ls-files", "-z", "--", *copies)
    return [name for name in copies if name not in tracked]


def tidy_rules(app: App, git: Git, *, adding: Collection[str] = ()) -> None:
    """Leave rules only for notes, and rename a note whose rule hides a file of the user's.

    All checkouts of a repository share the rules. git has no way to give one its own that other
    tools can bear.
    """
    if not (adding or _ruled(git) or old_includes.are_in(git)):
        return
    with app.repository_lock(git.common):
        _set_rules(git, adding)
        tops = worktrees.all_tops(git)
        for name in _ruled(git):
            if any(_is_users(top / name) for top in tops):
                for top in tops:
                    if is_note(top / name):
                        make_way(app, git, top / name)


def make_way(app: App, git: Git, note: Path) -> None:
    """Rename a note, so that a user's file can have that name."""
    moved = write(app, note.parent, note.stem.partition("-")[0], text_of(note))
    note.unlink()
    _set_rules(git)
    app.notice(f"The note {note.name} is now {moved.name}, to make way for a file of yours.")


def _names(folder: Path, stem: str) -> Iterator[Path]:
    yield folder / f"{stem}.md"
    yield from (folder / f"{stem}-{number}.md" for number in itertools.count(2))


def _is_free(git: Git | None, path: Path, *, replace: bool) -> bool:
    if os.path.lexists(path):
        return replace and is_note(path)
    if git is None:
        return True
    name = path.relative_to(git.top)
    if any(_is_users(top / name) for top in worktrees.all_tops(git)):
        return False
    return not git.run("--literal-pathspecs", "ls-files", "--", str(name))


def _is_users(path: Path) -> bool:
    return os.path.lexists(path) and not is_note(path)


def _ruled(git: Git) -> list[str]:
    return excludes.named_in(excludes.file_of(git), _RULE_LABEL)


def _set_rules(git: Git, adding: Iterable[str] = ()) -> None:
    """Keep a rule for each note that is still there, and for nothing else."""
    file, tops = excludes.file_of(git), worktrees.all_tops(git)
    has_old_rules = old_includes.are_in(git)
    sources = [file, *old_includes.ignore_files(git)] if has_old_rules else [file]
    ruled = (name for source in sources for name in excludes.named_in(source, _RULE_LABEL))
    kept = (name for name in ruled if any(is_note(top / name) for top in tops))
    excludes.replace(git, _RULE_LABEL, [*kept, *adding])
    if has_old_rules:
        old_includes.remove(git)
