"""A second throwaway account behind a real sshd, and a link to it that can be slow, down or cut."""

import os
import queue
import shlex
import shutil
import socket
import subprocess
import sys
import textwrap
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from forkmux.testing.scripted import scripted_setup
from rig import namespaces
from rig.waiting import eventually
from rig.world import REPOSITORY, World

_SSHD = f"/usr/sbin:{REPOSITORY}/.tools/openssh/bin"
_PORT = 2222
_MAIN = "from forkmux.cli import main\nmain.forkmux()\n"
# sshd takes a home from the passwd file. The other account's files are hidden, as on a machine.
_START = """
mount --bind "$1/passwd" /etc/passwd
mount -t tmpfs none "$2"
for folder in /run /var; do mount -t tmpfs -o mode=755 none $folder; done
mkdir -p /run/sshd /var/empty
exec "$3" -D -f "$1/sshd_config" -E "$1/sshd.log"
"""


class Link:
    """A TCP relay."""

    def __init__(self, target):
        self.delay = 0  # seconds for a round trip
        self.is_down = False  # it refuses connections
        self.is_silent = False  # it takes them, and passes nothing on
        self.round_trips = self.sent = self.connections = 0
        self._target, self._was_request = target, False
        self._sockets = []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def count_afresh(self):
        self.round_trips = self.sent = self.connections = 0

    def cut(self):
        self.is_down = True
        while self._sockets:
            with suppress(OSError, IndexError):
                self._sockets.pop().shutdown(socket.SHUT_RDWR)

    def mend(self):
        self.is_down = self.is_silent = False

    def close(self):
        self.cut()
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                if self.is_down:
                    near.close()
                    continue
                far = socket.create_connection(self._target)
                self.connections += 1
                self._sockets += [near, far]
                for source, target in ((near, far), (far, near)):
                    source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    pieces = queue.SimpleQueue()
                    for job, *given in (self._read, source, source is near), (self._write, target):
                        threading.Thread(target=job, args=[pieces, *given], daemon=True).start()

    def _read(self, pieces, source, is_request):
        with suppress(OSError):
            while piece := source.recv(1 << 18):
                self.round_trips += self._was_request and not is_request
                self.sent += len(piece) * is_request
                self._was_request = is_request
                pieces.put((time.monotonic() + self.delay / 2, piece))
        pieces.put((0, b""))

    def _write(self, pieces, target):
        with target, suppress(OSError):
            while (item := pieces.get())[1]:
                time.sleep(max(item[0] - time.monotonic(), 0))
                while self.is_silent and not self.is_down:
                    time.sleep(0.05)
                target.sendall(item[1])
            target.shutdown(socket.SHUT_RDWR)


class Host(World):
    """It has its own home, tmux server and model. Only its login shell has forkmux on its PATH."""

    def __init__(self, near, name="big", shell="/bin/bash", *, own_processes=False, password=None):
        sshd = shutil.which("sshd", path=_SSHD)
        if not (sshd and namespaces.ENTERED):
            give_up = pytest.fail if os.environ.get("CI") and not sshd else pytest.skip
            give_up("needs sshd, and the tests' namespaces")
        self.near, self.name = near, name
        super().__init__()
        self.env["SHELL"] = shell
        self._write_profile()
        self._folder = self.root / "ssh"
        self._folder.mkdir()
        # A free port could be taken before sshd has it. An address of its own cannot.
        address = ".".join(["127", *(str(1 + byte % 250) for byte in os.urandom(3))])
        self.link = Link((address, _PORT))
        self._configure_ssh(address, shell, password)
        apart = ["--pid", "--fork", "--kill-child", "--mount-proc"] if own_processes else []
        start = ["sh", "-ec", _START, "sh", self._folder, near.root, sshd]
        self._sshd = subprocess.Popen(["unshare", "--mount", *apart, *start], env=self.env)
        log = self._folder / "sshd.log"
        eventually(lambda: log.exists() and "listening" in log.read_text(), log.read_text)

    def close(self):
        self.link.close()
        with suppress(psutil.NoSuchProcess):
            for process in psutil.Process(self._sshd.pid).children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        self._sshd.kill()
        self._sshd.wait()
        super().close()

    def add(self, *arguments):
        self.near.forkmux("host", "add", self.name, f"{self.name}.test", *arguments)
        return self

    def install(self, *agents):
        super().install(*agents)
        self._write_profile()

    def change_forkmux(self, source):
        """Put one first on its PATH that runs this Python first. Call it before `add`, too."""
        program = f"#!{sys.executable}\n{textwrap.dedent(source)}\n{_MAIN}"
        self.script("forkmux", "").write_text(program)
        return self

    def copy_of_project(self):
        """The checkout of the other account's repository, once a fork has sent it."""
        (top,) = self.home.glob(".local/share/forkmux/projects/*/[!.]*")
        return top

    def trust_project(self, *agents):
        """As after the user has answered each agent's dialog there."""
        if not (self.home / ".local/share/forkmux/projects").exists():
            first = "new", "--host", self.name, "--cmd", "true", "--json"
            self.near.forkmux("rm", self.near.forkmux(*first).json["id"], "--purge", "--yes")
        for agent in agents:
            scripted_setup(agent).trust(self.home, self.copy_of_project())

    def holding(self, text):
        """Its files and processes that have this text, also inside a git object."""
        found = []
        for folder, subfolders, names in os.walk(self.root):  # which bears a folder that vanishes
            found += [f"{folder}/{n}" for n in names if text.encode() in _content(Path(folder, n))]
            if "objects" in subfolders and "HEAD" in names:
                everything = f"--git-dir={folder}", "cat-file", "--batch-all-objects", "--batch"
                found += [folder] if text in self.git(*everything, code=None) else []
        running = (p.info for p in self.processes())
        return found + [one["name"] for one in running if text in str(one)]

    def _write_profile(self):
        own = {k: v for k, v in self.env.items() if k not in ("HOME", "SHELL", "TERM")}
        exports = "".join(f"export {k}={shlex.quote(v)}\n" for k, v in own.items())
        for name in (".profile", ".zprofile"):
            (self.home / name).write_text(exports)
        (fish := self.home / ".config/fish").mkdir(parents=True, exist_ok=True)
        (fish / "config.fish").write_text(f"if status is-login\n{exports}end\n")

    def _configure_ssh(self, address, shell, password):
        folder, theirs = self._folder, self.near.home / ".ssh"
        theirs.mkdir(exist_ok=True)
        for key in (folder / "host", theirs / "id"):
            if not key.exists():
                self.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
        shutil.copy(theirs / "id.pub", folder / "authorized_keys")
        hashed, login = "*", "PasswordAuthentication no"
        if password:
            hashed = self.run("openssl", "passwd", "-6", password).out.strip()
            login = "PubkeyAuthentication no\nPermitRootLogin yes"  # root of the tests' namespace
        account = f"far:{hashed}:{os.getuid()}:{os.getgid()}::{self.home}:{shell}"
        (folder / "passwd").write_text(f"{account}\nsshd:*:74:74::/:/bin/false\n")
        passed = " ".join(f"{k}={self.env[k]}" for k in ("TMPDIR", "TMUX_TMPDIR"))
        (folder / "sshd_config").write_text(
            f"ListenAddress {address}:{_PORT}\nHostKey {folder}/host\nPidFile none\n"
            f"AuthorizedKeysFile {folder}/authorized_keys\nStrictModes no\n"
            f"{login}\nAcceptEnv *\nSetEnv {passed}\n"
        )
        with open(theirs / "known_hosts", "a") as known:
            known.write(f"[127.0.0.1]:{self.link.port} {(folder / 'host.pub').read_text()}")
        with open(theirs / "config", "a") as config:
            config.write(
                f"Host {self.name}.test\nHostName 127.0.0.1\nPort {self.link.port}\nUser far\n"
                f"IdentityFile {theirs}/id\nUserKnownHostsFile {theirs}/known_hosts\n"
            )
        # ssh too takes its home from the passwd file. A later -F wins.
        self.near.script("ssh", f'exec {shutil.which("ssh")} -F {theirs}/config "$@"')


def _content(path: Path):
    try:
        return path.read_bytes() if path.is_file() and not path.is_symlink() else b""
    except OSError:  # it has just been removed
        return b""
