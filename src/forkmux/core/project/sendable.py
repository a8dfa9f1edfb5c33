"""The ignored files that the user has allowed for a host. No other ignored file goes there."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from forkmux.core import App
from forkmux.model import ForkmuxError, few
from forkmux.system import paths
from forkmux.system.git import Git, globs, snapshots

LARGEST = 100_000_000  # bytes, of all together


def allowed(app: App, host: str, git: Git) -> list[str]:
    """Plain files. A symlink stays here, since it may lead to anything."""
    names = snapshots.plain_files(git, matching(git, app.config.hosts[host].send_ignored))
    size = 0
    for name in names:
        if (size := size + (git.top / name).stat().st_size) > LARGEST:
            raise ForkmuxError(
                f"The ignored files for {host} are over {LARGEST // 10**6} MB: {few(names, 3)}.",
                f"Narrow its `send_ignored` in {paths.short(paths.config_file())}, and have "
                "`setup` make the rest there.",
            )
    return names


def matching(git: Git, patterns: Sequence[str]) -> Iterator[str]:
    ignored = globs.ignored_paths(git) if patterns else []
    wanted = (os.path.normpath(pattern) for pattern in patterns)
    for name in dict.fromkeys(n for one in wanted for n in globs.matching(git.top, ignored, one)):
        if ".." in Path(name).parts:
            continue
        yield name
        for folder, subfolders, files in os.walk(git.top / name):
            subfolders[:] = [one for one in subfolders if one != ".git"]
            yield from (os.path.relpath(os.path.join(folder, file), git.top) for file in files)
