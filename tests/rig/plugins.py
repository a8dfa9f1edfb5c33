"""Packages that register an agent, installed beside forkmux as pip would install them."""

import shutil
from pathlib import Path

import forkmux
from rig.releases import Installation

# The example of docs/adapters.md. Its CLI is the practice agent's, under another name.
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

    def register(self, package, reference):
        (metadata := self.folder / f"{package}-1.0.dist-info").mkdir()
        (metadata / "METADATA").write_text(f"Name: {package}\nVersion: 1.0\n")
        (metadata / "entry_points.txt").write_text(f"[forkmux.agents]\n{package} = {reference}\n")
        return metadata

    def install_acme(self):
        shutil.copytree(ACME, self.folder / ACME.name)
        program = self._world.bin / "acme"
        program.write_text(_ACME_PROGRAM.format(python=self.python))
        program.chmod(0o755)
        return self.register(ACME.name, "forkmux_acme:SPEC")
