"""The linked worktrees that we make."""

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from forkmux.model import ForkmuxError
from forkmux.system import files
from forkmux.system.git import Git, checkout, filters, snapshots

INCLUDE = ".worktreeinclude"
# In a worktree's own git folder.
_OURS = "forkmux.config"
_FROM_MAIN = "forkmux.from-main"
_ORIGIN = "forkmux.origin"

_IGNORE_ALL = b"/*\n"


def register(git: Git, path: Path, branch: str, commit: str) -> Git:
    """Make a worktree with no files yet. Two of these at once can trip over each other."""
    home = path.parent
    if not home.exists():
        home.mkdir(parents=True, exist_ok=True)
        if checkout.containing(home, git.environ):
            (home / ".gitignore").write_bytes(_IGNORE_ALL)
    git.change("worktree", "add", "--no-checkout", "--no-track", "-b", branch, str(path), commit)
    made = checkout.at(path, git.environ)
    assert made is not None
    adopt(made)
    (made.private / _ORIGIN).write_bytes(os.fsencode(git.top))
    if git.private == git.common:
        (made.private / _FROM_MAIN).touch()
    return made


def check_out(git: Git, origin: Git, ignored: Sequence[str]) -> list[str]:
    """Fill a new checkout, and copy in the `ignored` files of the one that it comes from.

    Returns the files that it has copied.
    """
    drivers = filters.drivers(git)
    everything = "-c", "checkout.workers=0", "read-tree", "--reset", "-u", "HEAD"
    filters.without(git, drivers).run(*everything)
    copied = copy_ignored(origin, ignored, git.top)
    if not drivers or not (filtered := filters.filtered(git, git.fields("ls-files", "-z"))):
        return copied
    # Last, because a filter may need any of the other files: a script of the project's, or a key.
    filters.share_stores(origin, git)
    copied += copy_ignored(origin, needed_by_filters(origin), git.top)
    present = snapshots.plain_files(git, filtered)
    for name in present:
        (git.top / name).unlink()
    result = git.attempt("checkout-index", "-u", "-z", "--stdin", stdin=checkout.listed(present))
    if result.code:
        error = checkout.failure(git.top, result)
        error.hint += f" If a git filter needs a file that git ignores, list it in {INCLUDE}."
        raise error
    return copied


def is_from_main(git: Git) -> bool:
    return (git.private / _FROM_MAIN).exists()


def is_adopted(git: Git) -> bool:
    return (git.private / _OURS).exists()


def adopt(git: Git) -> None:
    (git.private / _OURS).touch()


def users_checkout(git: Git) -> Git:
    """The one that a fork's worktree descends from, through any forks between. Or itself."""
    seen = set()
    while is_adopted(git) and git.top not in seen:
        seen.add(git.top)
        record = git.private / _ORIGIN
        origin = record.exists() and checkout.at(os.fsdecode(record.read_bytes()), git.environ)
        if not origin or origin.common != git.common:  # the repository has been moved
            origin = checkout.at(next(iter(git.checkouts())), git.environ)
        git = origin or git
    if is_adopted(git):
        cause = f"The checkout that {git.top} was forked from has been moved or deleted."
        raise ForkmuxError(cause, "Move it back, and try again.")
    return git


def all_tops(git: Git) -> list[Path]:
    """The repository's checkouts. git does not list a main one whose git folder is elsewhere."""
    origins = []
    for record in git.common.glob(f"worktrees/*/{_ORIGIN}"):
        with suppress(FileNotFoundError):  # that worktree is being removed
            origins.append(Path(os.fsdecode(record.read_bytes())))
    tops = dict.fromkeys([git.top, *git.checkouts(), *origins])
    return [top for top in tops if top.is_absolute() and (top / ".git").exists()]


def current_top(private: Path) -> Path | None:
    """Where the worktree with this git folder is now, if it is anywhere."""
    with suppress(FileNotFoundError):
        link = private / os.fsdecode((private / "gitdir").read_bytes()).rstrip("\r\n")
        if link.exists():
            return link.parent.resolve()
    return None


def free_branch(git: Git, parts: Sequence[str]) -> str:
    """`fork/PART/PART`, or another name if one of its folders is a branch of the user's."""
    listing = git.run("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads")
    taken = set(listing.lower().split("\n"))  # some file systems know no case
    for prefix in ("fork", "forkmux"):
        words = [prefix, *parts]
        if not any("/".join(words[:n]).lower() in taken for n in range(1, len(words))):
            return "/".join(words)
    return "-".join(["fork", *parts])


def included(git: Git) -> tuple[list[str], list[str]]:
    """The ignored files that .worktreeinclude lists, less the Python venvs, which come second."""
    if not (git.top / INCLUDE).is_file():
        return [], []
    files.decode((git.top / INCLUDE).read_bytes(), git.top / INCLUDE)
    others = "ls-files", "-z", "--others"
    names = git.fields(*others, "--ignored", f"--exclude-from={INCLUDE}")
    in_sight = set(git.fields(*others, "--exclude-standard"))
    names = [name for name in names if name not in in_sight and not name.endswith("/")]
    venvs = {os.path.dirname(name) for name in names if name.endswith("/pyvenv.cfg")}
    inside = tuple(f"{venv}/" for venv in venvs)
    return [name for name in names if not name.startswith(inside)], sorted(venvs)


def needed_by_filters(git: Git) -> list[str]:
    return snapshots.among_ignored(git, filters.named_files(git))


def copy_ignored(
    origin: Git, names: Sequence[str], target: Path, *, follow: bool = False
) -> list[str]:
    """Copy and return those that `target` lacks. With `follow`, a symlink becomes a file."""
    # An ignore file that ignores itself is in no tree, and the copies would not be ignored.
    rules = {str(folder / ".gitignore") for name in names for folder in Path(name).parents}
    wanted = dict.fromkeys([*names, *snapshots.among_ignored(origin, rules)])
    lacked = [name for name in wanted if not os.path.lexists(target / name)]
    for name in lacked:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(origin.top / name, target / name, follow_symlinks=follow)
    return lacked


def remove_home_if_empty(home: Path) -> None:
    """The folder that worktrees go in, with the ignore file that `register` put there."""
    with suppress(OSError):
        if os.listdir(home) == [".gitignore"] and (home / ".gitignore").read_bytes() == _IGNORE_ALL:
            (home / ".gitignore").unlink()
        home.rmdir()


def delete_branch(git: Git, branch: str) -> None:
    """Unless someone has it checked out."""
    if git.resolve(f"refs/heads/{branch}") and branch not in git.checkouts().values():
        git.set_ref(f"refs/heads/{branch}", None)
