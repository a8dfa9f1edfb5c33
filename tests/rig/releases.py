"""A released forkmux, installed from this repository's history and then upgraded in place."""

import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

import forkmux
from rig.world import REPOSITORY

# The commit of each release whose stored format and interface must keep working.
RELEASES = ["ae8d67c"]

_PROGRAM = "#!{python}\nfrom forkmux.cli.main import {name}\n{name}()\n"


def extract(commit, folder, *paths):
    archive = subprocess.run(
        ["git", "archive", commit, *paths], cwd=REPOSITORY, capture_output=True
    )
    if archive.returncode:
        pytest.skip(f"this checkout lacks the commit {commit}; run `git fetch --unshallow`")
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)


def unpack(commit, folder):
    """The package as it was at that commit."""
    extract(commit, folder, "src/forkmux")
    package = Path(folder, "src/forkmux")
    subprocess.run([sys.executable, "-m", "compileall", "-q", package], check=True)
    return package


class Installation:
    """A virtual environment of its own, first on a world's PATH.

    Dotfiles and running panes name its Python and its files, so an upgrade keeps both paths.
    """

    def __init__(self, world, package):
        home = world.root / "installation"
        venv.create(home, symlinks=True)
        self.python = home / "bin/python"
        libraries = next(home.glob("lib/*/site-packages"))
        (libraries / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
        self._package = libraries / "forkmux"
        shutil.copytree(package, self._package)
        for name in ("forkmux", "child", "childmux"):
            program = home / "bin" / name
            program.write_text(_PROGRAM.format(python=self.python, name=name))
            program.chmod(0o755)
            (world.bin / name).symlink_to(program)

    def upgrade(self):
        shutil.rmtree(self._package)
        shutil.copytree(Path(forkmux.__file__).parent, self._package)
