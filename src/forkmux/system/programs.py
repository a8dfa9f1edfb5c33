"""The one place that starts other programs, apart from `lifetimes`, `popup` and `spawning`, which
cannot wait for `subprocess` to be imported."""

import os
import re
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, NoReturn

from forkmux.model import Environ, ForkmuxError, NamedTuple, TimedOut
from forkmux.model.text import as_last_drawn
from forkmux.system import log, waiting
from forkmux.system.spawning import replacing

Argv = Sequence[str]
Folder = str | Path | None
_Process = subprocess.Popen[bytes]
_MOST_AT_ONCE = 1_000_000  # bytes of output, so that a flood holds up no time-out
_SWEEP = "--sweep-on-failure"  # a flag of the guard
_PACKAGES = str(Path(__file__).parents[2])


class Result(NamedTuple):
    code: int
    output: bytes
    errors: bytes

    @property
    def text(self) -> str:
        return self.output.decode(errors="surrogateescape")

    @property
    def complaint(self) -> str:
        """The end of what it said on failing."""
        return (self.errors or self.output).decode(errors="replace").strip()[-2000:]


def which(program: str, environ: Environ | None = None) -> str | None:
    """Like `shutil.which`, whose import costs a tenth of a fork's time budget."""
    folders = [""] if "/" in program else os.get_exec_path(environ)
    paths = (os.path.abspath(os.path.join(folder, program)) for folder in folders)
    return next((path for path in paths if os.access(path, os.X_OK) and os.path.isfile(path)), None)


def own(module: str, *arguments: str) -> list[str]:
    """The argv of one of our modules, safe from the folder's own .py files and from PYTHON*."""
    return [sys.executable, "-EP", "-Xutf8", "-m", module, *arguments]


def supervisor(launch_file: Path) -> list[str]:
    """Every fork waits for it to start, and `-m` and `site` would take longer than it does."""
    flags = "-EPS" if sys.platform == "linux" else "-EP"  # elsewhere it needs psutil
    code = "import sys; sys.path += sys.argv[2:]; import forkmux.runtime.supervisor as s; s.main()"
    return [sys.executable, flags, "-Xutf8", "-c", code, str(launch_file), _PACKAGES]


def run(
    argv: Argv,
    *,
    stdin: bytes = b"",
    env: Environ | None = None,
    cwd: Folder = None,
    timeout: float | None = None,
    shielded: bool = False,
) -> Result:
    """Run a program to its end.

    With a timeout it runs in a process group of its own, which ends when the time is up.
    A `shielded` one has its own too, and is left to finish whatever becomes of this process.
    """
    with _start(
        argv,
        stdin=subprocess.PIPE if stdin else subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=env,
        cwd=cwd,
        detach=shielded or timeout is not None,
    ) as process:
        try:
            printed, errors = process.communicate(stdin or None, timeout)
        except subprocess.TimeoutExpired:
            raise _too_slow(argv, timeout) from None
        except KeyboardInterrupt:
            if shielded:  # or it would go on writing during the rollback
                _finish(process)
            raise
        finally:
            if timeout is not None and process.returncode is None:
                _kill_group(process)
    if process.returncode not in (0, 1):  # 1 is how git and tmux answer no
        log.write("program failed", program=os.path.basename(argv[0]), code=process.returncode)
    return Result(process.returncode, printed, errors)


def _too_slow(argv: Argv, timeout: float | None) -> TimedOut:
    cause = f"{os.path.basename(argv[0])} did not finish in {timeout:g} s."
    return TimedOut(cause, "Run it by hand to see what it waits for.")


def _finish(process: _Process) -> None:
    """Close its input, and give it time to end."""
    with suppress(OSError, subprocess.TimeoutExpired):
        if process.stdin:
            process.stdin.close()
        process.wait(10)


def stream(
    argv: Argv,
    show: Callable[[str], None],
    *,
    env: Environ | None = None,
    cwd: Folder = None,
    keep_in: Path | None = None,
    timeout: float | None = None,
) -> int:
    """Run a program to its end, passing on each line that it prints. Returns its exit code.

    If it fails, all that it started ends too. `keep_in` is a file for its output.
    """
    import tempfile

    # Not a pipe, which a daemon that the program starts would hold open.
    with (
        open(keep_in, "wb") if keep_in else tempfile.NamedTemporaryFile("ab") as output,
        following(output.name, show) as show_more,
        _guarded([_SWEEP, *argv], output, env=env, cwd=cwd) as process,
    ):

        def has_ended() -> bool:
            show_more()
            return process.poll() is not None

        if not waiting.until(has_ended, timeout, slowest=0.05):
            raise _too_slow(argv, timeout)
    return process.returncode


@contextmanager
def following(path: str | Path, show: Callable[[str], None]) -> Iterator[Callable[[], None]]:
    """Yield a way to pass on the lines that a file has gained. The rest follow after the block."""
    pending = b""

    def show_more() -> None:
        nonlocal pending
        news = file.read(_MOST_AT_ONCE)
        *lines, pending = (pending + news).split(b"\n")
        is_asking = not news and re.search(rb"(?i)([:?]|y/n[])])\s*\Z", pending[-20:])
        if is_asking or len(pending) >= _MOST_AT_ONCE:
            lines, pending = [*lines, pending], b""
        for line in lines:
            show(as_last_drawn(line.decode(errors="replace")))

    with open(path, "rb") as file:
        yield show_more
        for _ in range(file.tell(), os.fstat(file.fileno()).st_size, _MOST_AT_ONCE):
            show_more()
    if pending:
        show(as_last_drawn(pending.decode(errors="replace")))


def interact(
    argv: Argv, *, stdin: bytes | None = None, env: Environ | None = None, cwd: Folder = None
) -> int:
    """Lend the terminal to a program, and return its exit code."""
    source = None if stdin is None else subprocess.PIPE
    with _start(argv, stdin=source, env=env, cwd=cwd) as process:
        process.communicate(stdin)
    return process.returncode


@contextmanager
def converse(
    argv: Argv, *, env: Environ | None = None, cwd: Folder = None
) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    """Yield a program's input and output. It and its process group end with the block."""
    pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
    process = _start(argv, stdin=pipe, stdout=pipe, stderr=nowhere, env=env, cwd=cwd, detach=True)
    assert process.stdin is not None
    assert process.stdout is not None
    try:
        yield process.stdin, process.stdout
    finally:
        with suppress(OSError, subprocess.TimeoutExpired):
            process.stdin.close()
            process.wait(5)
        if process.returncode is None:
            _kill_group(process)
            process.wait()
        process.stdout.close()


def piped(argv: Argv, errors: IO[bytes], *, env: Environ, detach: bool) -> _Process:
    """Start a program with pipes for its input and output, which the caller closes."""
    pipe = subprocess.PIPE
    return _start(argv, stdin=pipe, stdout=pipe, stderr=errors, env=env, cwd="/", detach=detach)


def silently(argv: Argv, *, env: Environ, timeout: float) -> None:
    """Run a program with no input, output or terminal. What it leaves running stays."""
    nowhere = subprocess.DEVNULL
    process = _start(argv, None, True, stdin=nowhere, stdout=nowhere, stderr=nowhere, env=env)
    try:
        process.wait(timeout)
    except subprocess.TimeoutExpired:
        _kill_group(process)
        process.wait()


def between(argv: Argv, source: IO[bytes], sink: IO[bytes], *, env: Environ, cwd: Folder) -> Result:
    """Run a program on one open file and into another, which may be too large for memory."""
    source.flush()
    os.lseek(source.fileno(), source.tell(), os.SEEK_SET)  # a buffered file may have read ahead
    with _start(argv, stdin=source, stdout=sink, stderr=subprocess.PIPE, env=env, cwd=cwd) as one:
        _, errors = one.communicate()
    return Result(one.returncode, b"", errors)


@contextmanager
def started(
    argv: Argv, output: IO[bytes], *, env: Environ, cwd: Path
) -> Iterator[Callable[[], int | None]]:
    """Yield a way to ask for its exit code. If it still runs after the block, it is ended."""
    with _guarded(argv, output, env=env, cwd=cwd, detach=True) as process:
        yield process.poll


@contextmanager
def _guarded(argv: Argv, output: IO[bytes], **options: Any) -> Iterator[_Process]:
    """A program that ends, with all that it started, when the block or this process does."""
    guard = own("forkmux.system.guard", *argv)
    process = _start(guard, stdin=subprocess.PIPE, stdout=output, stderr=output, **options)
    try:
        yield process
    finally:
        _finish(process)


def detach(argv: Argv, *, env: Environ | None = None) -> None:
    """Start a program that goes on after this one."""
    nowhere = subprocess.DEVNULL
    _start(argv, stdin=nowhere, stdout=nowhere, stderr=nowhere, env=env, cwd="/", detach=True)


def become(argv: Argv, env: Environ | None = None, cwd: Folder = None) -> NoReturn:
    """Replace this process."""
    sys.stdout.flush()
    if cwd:
        os.chdir(cwd)
    try:
        replacing.execute(argv, os.environ if env is None else env)
    except FileNotFoundError:
        raise missing(argv[0]) from None


def missing(program: str) -> ForkmuxError:
    return ForkmuxError(f"{program} is not installed, or not on PATH.", "Install it and try again.")


def _start(argv: Argv, cwd: Folder, detach: bool = False, **options: Any) -> _Process:
    try:
        return subprocess.Popen(argv, cwd=cwd, start_new_session=detach, **options)
    except FileNotFoundError:
        if cwd and not os.path.isdir(cwd):
            raise ForkmuxError(f"The folder {cwd} is gone.", "Bring it back first.") from None
        raise missing(argv[0]) from None


def _kill_group(process: _Process) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
