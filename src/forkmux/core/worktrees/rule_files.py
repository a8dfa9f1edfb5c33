"""Giving a worktree the agents' project rules that git does not carry."""

import filecmp
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from forkmux.agents import project_files, registry
from forkmux.core import App
from forkmux.model import few
from forkmux.system import files, paths
from forkmux.system.git import Git, snapshots, worktrees
from forkmux.system.git.checkout import listed

_MOST_FILES = 2000  # in one folder of rules or skills
_LARGEST_READ = 200_000  # bytes of a file that is searched for the names of others
_NEVER = {".git", "node_modules", "__pycache__", ".venv"}


def carry(app: App, origin: Git, fork: Git, subfolder: str) -> list[str]:
    """Returns those that it has copied, and warns of each rule that will bind only the parent."""
    names = found(origin.top, subfolder)
    copied = _copy_ignored(origin, fork.top, names, fork.top)
    _copy_unwatched(origin, fork, names)
    missing = [str(origin.top / name) for name in names if not (fork.top / name).exists()]
    missing += map(str, _above_only(origin.top, fork.top))
    if missing:
        unseen = few(list(map(paths.short, missing)))
        app.warn(f"The fork will not see {unseen}, so the rules there do not bind it.")
    if tied := _tied_to_parent(origin, fork, subfolder):
        app.warn(
            f"Settings in {few(list(map(paths.short, tied)))} name the parent's folder, "
            "and in the fork they still mean that one. Write them relative to the project."
        )
    return copied


def copy_missing(origin: Git, target: Path, subfolder: str, place: Path) -> None:
    """`place` is where the folder `target` is going to be."""
    _copy_ignored(origin, target, found(origin.top, subfolder), place)


def is_copy(top: Path, origin: Path, name: str) -> bool:
    """Whether it is an agent's file or folder, and holds only what the parent's has too."""
    if {glob.split("/")[0] for glob in _globs()}.isdisjoint(Path(name).parts):
        return False
    inside = _files(top, [top / name])
    return all((origin / n).is_file() and filecmp.cmp(top / n, origin / n, False) for n in inside)


def is_settings(name: str) -> bool:
    """Whether a file can allow or forbid an agent something. An older one could allow more."""
    globs = (glob for spec in registry.adapted() for glob in spec.project_files.settings)
    return any(Path(name).match(glob) for glob in globs)


def runnable(top: Path, subfolder: str, changed: Iterable[str]) -> list[str]:
    """Those that an agent may run, or that may name a command, and what the present ones name."""
    named = {word for name in found(top, subfolder) for word in _paths_in(top, name)}

    globs = [glob.lower() for glob in _globs()]  # some file systems know no case
    folders = {str(folder) for glob in globs for folder in Path(glob).parents[:-1]}

    def is_agents(name: str) -> bool:
        path = Path(name.lower())
        is_linked_folder = any(path.match(folder) for folder in folders)
        steps = (path, *path.parents[:-1])
        return is_linked_folder or any(step.match(glob) for step in steps for glob in globs)

    instructions = r"(?i)(\A|/)(AGENTS|CLAUDE|GEMINI)[\w.]*\.md\Z"
    others = (name for name in changed if not re.search(instructions, name))
    return [name for name in others if name in named or is_agents(name)]


def _globs() -> list[str]:
    known = (spec.project_files for spec in registry.adapted())
    return list(dict.fromkeys(glob for one in known for glob in (*one.settings, *one.others)))


def _folders(top: Path, subfolder: str) -> list[Path]:
    """From the top down to the agent's. What is in the home folder is the user's, and shared."""
    folders = (top / folder for folder in (*Path(subfolder).parents, Path(subfolder)))
    return [folder for folder in dict.fromkeys(folders) if folder != Path.home().resolve()]


def found(top: Path, subfolder: str) -> list[str]:
    places = (path for f in _folders(top, subfolder) for glob in _globs() for path in f.glob(glob))
    return list(dict.fromkeys(_files(top, places)))


def _files(top: Path, places: Iterable[Path]) -> Iterator[str]:
    for place in places:
        inside = [place] if place.is_file() else []
        for folder, subfolders, names in os.walk(place, followlinks=True):
            subfolders[:] = [name for name in subfolders if name not in _NEVER]
            inside += [path for name in names if (path := Path(folder, name)).is_file()]
            if len(inside) > _MOST_FILES:
                break
        yield from (str(path.relative_to(top)) for path in inside)


def _copy_ignored(origin: Git, target: Path, names: list[str], place: Path) -> list[str]:
    """With the ignored files that they name, such as a hook's script.

    Through a symlink too only these are copied, as its folder may hold jobs or a login as well.
    """
    named = (word for name in names for word in _paths_in(origin.top, name))
    known_as = {name: _first_link(origin.top, name) for name in [*names, *named]}
    ignored = set(snapshots.among_ignored(origin, set(known_as.values())))
    wanted = [n for n in known_as if known_as[n] in ignored and not os.path.lexists(target / n)]
    worktrees.copy_ignored(origin, wanted, target, follow=True)
    for name in wanted:
        if name in names and name.endswith((".json", ".jsonc", ".toml")):
            _point_at_own_folder(target / name, origin, place)
    return wanted


def _point_at_own_folder(settings: Path, origin: Git, place: Path) -> None:
    """A variable, a hook or a grant that names the parent's folder would lead the fork there."""
    mention = _mention(origin)
    if not re.search(mention, _text(settings)):
        return

    def moved(text: str) -> str:
        def own(match: re.Match[str]) -> str:
            return paths.short(place) if match[0].startswith("~") else str(place)

        return re.sub(mention, own, text)

    if (text := project_files.with_paths_moved(settings, moved)) is not None:
        files.write(settings, text)


def _tied_to_parent(origin: Git, fork: Git, subfolder: str) -> list[Path]:
    """Settings that the fork reads, in which the parent's folder is named and its own is not."""
    tied = []
    for spec in registry.adapted():
        for file in project_files.settings_around(spec, fork.top / subfolder):
            # The user's own settings may name any project for reasons of their own.
            is_own = file.is_relative_to(fork.top)
            text = _text(file) if is_own else "\n".join(project_files.restrictions(file))
            if re.search(_mention(origin), text) and not re.search(_mention(fork), text):
                tied.append(origin.top / file.relative_to(fork.top) if is_own else file)
    return tied


def _mention(git: Git) -> str:
    spellings = "|".join(re.escape(form) for form in {str(git.top), paths.short(git.top)})
    return rf"(?<![\w.-])(?<!:/)(?:{spellings})(?![\w.-])"


def _text(file: Path) -> str:
    is_small = file.is_file() and file.stat().st_size <= _LARGEST_READ
    return file.read_text("utf-8-sig", errors="replace") if is_small else ""


def _first_link(top: Path, name: str) -> str:
    """git knows no path beyond a symlink."""
    steps = (*reversed(Path(name).parents[:-1]), Path(name))
    return str(next((step for step in steps if (top / step).is_symlink()), name))


def _paths_in(top: Path, name: str) -> Iterator[str]:
    """The files that a hook runs, or that instructions import with @."""
    file = top / name
    text = _text(file)
    if file.suffix == ".md":
        words = [str(Path(name).parent / word) for word in re.findall(r"(?<!\S)@([\w./-]+)", text)]
    else:
        commands = re.findall(r"""command"?\s*[:=](.*)""", text)
        words = [word for line in commands for word in re.findall(r"[\w.-]+(?:/[\w.-]+)*", line)]
        words += [word.partition("/")[2] for word in words]  # after $CLAUDE_PROJECT_DIR
    for word in map(os.path.normpath, words):
        is_inside = not word.startswith(("/", "..")) and _NEVER.isdisjoint(Path(word).parts)
        if is_inside and os.path.isfile(top / word):
            yield word


def _copy_unwatched(origin: Git, fork: Git, names: list[str]) -> None:
    """People keep their own edits to tracked settings out of git with skip-worktree."""
    tracked = snapshots.plain_files(fork, snapshots.plain_files(origin, names))
    edited = [one for one in tracked if not filecmp.cmp(origin.top / one, fork.top / one, False)]
    if not edited or not (edited := sorted({*edited} & {*snapshots.unwatched(origin)})):
        return
    fork.change("update-index", "--skip-worktree", "-z", "--stdin", stdin=listed(edited))
    for name in edited:
        (fork.top / name).write_bytes((origin.top / name).read_bytes())


def _above_only(origin: Path, fork: Path) -> Iterator[Path]:
    """Agents also read the folders above the checkout, which the worktree may not be in."""
    for folder in origin.parents:
        if folder not in fork.parents and folder != Path.home().resolve():
            yield from (path for glob in _globs() for path in folder.glob(glob))
