"""Node ends one thread at a time, and /proc shows it as a zombie from the first on."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from forkmux.system import processes
from rig import eventually

FIRST_THREAD_ENDS = """
import ctypes, subprocess, threading
child = subprocess.Popen(["cat"])
print(child.pid, flush=True)
threading.Thread(target=child.wait).start()
ctypes.CDLL(None).pthread_exit(None)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_children_of_a_process_are_found_until_its_last_thread_ends():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", FIRST_THREAD_ENDS], **pipes) as program:
        child = int(program.stdout.readline())
        eventually(lambda: ") Z " in Path(f"/proc/{program.pid}/stat").read_text())
        assert child in [process.pid for process in processes.Table().descendants(os.getpid())]

        program.stdin.close()
        eventually(lambda: processes.find(program.pid) is None)
