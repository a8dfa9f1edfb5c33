"""The code for macOS, as far as it runs on Linux."""

import ctypes
import os
import sys
from types import SimpleNamespace

import psutil
import pytest

from forkmux.system import offspring, processes, procps
from rig import eventually


@pytest.mark.skipif(sys.platform != "linux", reason="compares with /proc")
def test_the_process_facts_for_macos_agree_with_those_for_linux(world):
    pane = world.open("sh", "-c", "exec sleep 60 <README.md", env={"MARK": "a=b"})
    process = eventually(lambda: (p := processes.find(pane.pid)) and p.name == "sleep" and p)
    parent, _, name = procps.basics(pane.pid)
    assert (parent, name, procps.argv(pane.pid)) == (process.ppid, "sleep", process.argv)
    assert procps.environ(pane.pid)["MARK"] == process.environ()["MARK"] == "a=b"
    assert procps.cwd(pane.pid) == process.cwd() == str(world.project)
    assert set(procps.open_files(pane.pid)) == {str(world.project / "README.md")}
    assert os.getpid() in procps.pids()
    with pytest.raises(ProcessLookupError):
        procps.basics(2**22 + 1)


def test_a_process_has_the_terminal_of_its_pane_even_if_that_is_new(world):
    for _ in range(2):
        pane = world.open("sh", "-c", "echo up; exec sleep 60")
        pane.shows("up")
        assert processes.Process(pane.pid).terminal() == pane.get("pane_tty")
        assert procps.terminal(pane.pid) == pane.get("pane_tty")
    server = int(pane.get("pid"))
    assert processes.Process(server).terminal() is procps.terminal(server) is None


def procargs_block(count, arguments):
    variables = b"HOME=/Users/a\0EMPTY=\0A=b=c\0\0\0executable_path=/bin/node\0"
    return count.to_bytes(4, sys.byteorder) + b"/bin/node\0\0\0\0" + arguments + variables


@pytest.mark.parametrize(
    "block",
    [
        procargs_block(4, b"node\0/bin/kimi\0\0--model=a\0"),
        procargs_block(3, b"kimi-code".ljust(len(b"node /bin/kimi --model=a "), b"\0")),
    ],
    ids=["plain", "with a title"],
)
def test_on_macos_variables_are_found_behind_the_arguments(monkeypatch, block):
    def sysctl(name, length, answer, size, new, new_size):
        answers = {(1, 8): (4096).to_bytes(4, sys.byteorder), (1, 49, 77): block}
        if (data := answers.get(tuple(name[:length]))) is None:
            return -1
        ctypes.memmove(answer, data, len(data))
        size._obj.value = len(data)
        return 0

    monkeypatch.setattr(ctypes, "CDLL", lambda *_, **__: SimpleNamespace(sysctl=sysctl))
    monkeypatch.setattr(sys, "platform", "darwin")
    assert procps.environ(77) == {"HOME": "/Users/a", "EMPTY": "", "A": "b=c"}
    with pytest.raises(OSError, match="Errno"):
        procps.environ(78)


def test_the_variable_of_pythons_stub_on_macos_reaches_no_agent(world):
    world.script("claude", 'echo "${__PYVENV_LAUNCHER__-unset} $KEPT"')
    stub = {"__PYVENV_LAUNCHER__": sys.executable, "KEPT": "kept"}
    assert world.run("childmux", "claude", env=stub).out == "unset kept\n"
    root = world.start(env=stub)
    report = world.fork("child", root, "--cmd", "claude; sleep 600")
    report.shows("unset kept")


def test_a_denial_that_psutil_reports_as_a_system_error_is_a_denial(monkeypatch):
    def denied(process):
        raise SystemError("proc_cmdline returned a result with an exception set")

    monkeypatch.setattr(psutil.Process, "cmdline", denied)
    with pytest.raises(PermissionError):
        procps.argv(os.getpid())


def test_with_no_subreaper_an_orphan_is_known_by_its_variable_or_its_session(world):
    unmarked = f"env -u {offspring.MARK}"
    script = f"setsid -f sleep 901; ({unmarked} sleep 902 &); {unmarked} setsid -f sleep 903"
    pane = world.open("sh", "-c", f"{script}; echo up; cat", env={offspring.MARK: "the run"})
    pane.shows("up")
    eventually(lambda: {"sleep 901", "sleep 902", "sleep 903"} <= set(world.commands()))

    found = offspring.orphans(processes.Table(), "the run", (), session=pane.pid)

    assert sorted(process.argv for process in found) == [["sleep", "901"], ["sleep", "902"]]
