"""Where an episode plays: a project with a forge and a host, on a disk that can be filled."""

import shlex
import shutil
import sys

from rig.repositories import commit, trusted, write
from soak import edits

HOST = "big"
_PROJECT_FILE = """
copy = [".env"]
setup = 'mkdir -p ~/set-up && touch ~/set-up/$FORKMUX_ID'
teardown = 'rm -f ~/set-up/$FORKMUX_ID'
check = "sh check.sh"
dev = "exec {python} -IS serve.py"
"""
# It passes on an even number of added files. With $STRIKE, it signals forkmux and never ends.
_CHECK = """
if test -n "$STRIKE"; then tail -f /dev/null & kill $STRIKE; wait; fi
test $(($(ls added 2>/dev/null | wc -l) % 2)) = 0
"""
_SERVER = """
import os, socket
server = socket.create_server(("127.0.0.1", int(os.environ["FORKMUX_PORT"])))
while True:
    server.accept()[0].close()
"""


def shrink_disk(world, mount):
    """The practice agent's own files stay on the large one, as it does not bear a full disk."""
    shutil.copytree(world.home, world.root / "copy", symlinks=True)
    mount("-t", "tmpfs", "-o", "size=48m", "none", world.home)
    shutil.copytree(world.root / "copy", world.home, symlinks=True, dirs_exist_ok=True)
    (world.root / "practice").mkdir()
    (world.home / ".practice").symlink_to(world.root / "practice")


def make_project(world):
    contents = {edits.SHARED: edits.shared_text(), "serve.py": _SERVER, "check.sh": _CHECK}
    write(world.project, contents | {".gitignore": ".env\n", ".env": "ignored\n"})
    commit(world, world.project)
    trusted(world, _PROJECT_FILE.format(python=shlex.quote(sys.executable)))
    # A busy test machine must not pass for a dead host.
    world.configure('default_agent = "practice"\nhost_timeout = 60\n')
    world.set_up()
