"""Whether checkpoints are wanted in a checkout."""

import os
from pathlib import Path

from forkmux.store import config
from forkmux.store.config import Config
from forkmux.system import files, paths
from forkmux.system.git import Git


def load() -> Config:
    """For a hook, which has no time to parse a config that says nothing of checkpoints."""
    path = paths.config_file()
    return config.load(path) if b"checkpoint" in files.start(path, config.LARGEST) else Config()


def why_off(chosen: Config, git: Git) -> str | None:
    """A clause, or None if they are on."""
    if not chosen.checkpoints:
        return "`checkpoints` is false in the config"
    for folder in chosen.no_checkpoints_in:
        real = os.path.realpath(paths.from_home(folder))
        if git.top.is_relative_to(real) or git.common.is_relative_to(real):
            return f"`no_checkpoints_in` in the config has {folder}"
    # A repository of dotfiles has the user's keys and our own state as untracked files.
    if Path.home().resolve().is_relative_to(git.top):
        return "the repository is your whole home folder"
    return None
