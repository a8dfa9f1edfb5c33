"""Packages that register an agent, installed beside forkmux as pip would install them."""

import shutil
import sys
import tomllib
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import forkmux
from forkmux.agents import registry
from rig.releases import Installation
from rig.world import REPOSITORY

QWEN = REPOSITORY / "examples/forkmux-qwen"
# A plugin that is quick to test. Its CLI is the practice agent's, under another name.
ACME = Path(__file__).with_name("forkmux_acme")
_ACME_PROGRAM = """#!{python}
import os
os.environ["PRACTICE_HOME"] = os.environ.get("ACME_HOME") or os.path.expanduser("~/.acme")
from forkmux.agents.practice.program import main
main()
"""


class Plugins:
    """The world's forkmux, in a virtual environment of its own."""

    def __init__(self, world):
        self._world = world
        self.python = Installation(world, Path(forkmux.__file__).parent).python
        self.folder = next(self.python.parents[1].glob("lib/*/site-packages"))

    def register(self, package, reference, keywords=()):
        return _register(self.folder, package, reference, keywords)

    def install_acme(self):
        shutil.copytree(ACME, self.folder / ACME.name)
        program = self._world.bin / "acme"
        program.write_text(_ACME_PROGRAM.format(python=self.python))
        program.chmod(0o755)
        return self.register(ACME.name, "forkmux_acme:SPEC")


@contextmanager
def qwen_plugin(world):
    """Install the example in the world's forkmux, and in this process until the block ends.

    Enter it before the world runs anything. `world.install("qwen")` then adds the CLI.
    """
    plugins, folder = Plugins(world), world.root / "qwen-plugin"
    shutil.copytree(QWEN / "src", folder)
    project = tomllib.loads((QWEN / "pyproject.toml").read_text())["project"]
    reference = project["entry-points"]["forkmux.agents"]["qwen"]
    _register(folder, "forkmux_qwen", reference, project["keywords"])
    (plugins.folder / "qwen.pth").write_text(str(folder))
    try:
        with mock.patch.object(sys, "path", [*sys.path, str(folder)]):
            _look_again()
            yield plugins
    finally:
        for name in [name for name in sys.modules if name.startswith("forkmux_qwen")]:
            del sys.modules[name]
        _look_again()


def _look_again():
    for listing in (registry.plugins, registry.adapted, registry.specs):
        listing.cache_clear()


def _register(folder, package, reference, keywords):
    (metadata := folder / f"{package}-1.0.dist-info").mkdir()
    stated = f"Keywords: {','.join(keywords)}\n" if keywords else ""
    (metadata / "METADATA").write_text(f"Name: {package}\nVersion: 1.0\n{stated}")
    (metadata / "entry_points.txt").write_text(f"[forkmux.agents]\n{package} = {reference}\n")
    return metadata
