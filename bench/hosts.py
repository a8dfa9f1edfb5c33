"""Forks on other machines, each of which is an account behind a real sshd on a slow link."""

import itertools
import os
import statistics
import sysconfig
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import psutil

from bench.figures import Figure, ms, side_by_side
from rig import World, eventually
from rig.hosts import Host
from rig.repositories import commit, trusted, write

DELAY = 0.05  # seconds for a round trip
LONG_DELAY = 0.5  # so long that a round trip stands out from the noise
FILES, FORK_ROUNDS = 20_000, 5
SHAPES = {"a clean checkout": 0, "200 files edited and 200 added each time": 200}
HISTORIES, OUTPUT = (4, 16), 100_000  # MB of each long history, and bytes of each tool output
HOSTS, AGENTS, LS_ROUNDS = 10, 20, 15
# Or `ls` would look through the hosts' processes, which adds the same to both sides of its ratio.
_OWN_PROCESSES = "unshare", "--pid", "--fork", "--mount-proc"
_NUMBERS = itertools.count()


def measure() -> Iterator[Figure]:
    yield from _forks()
    yield _ls()
    yield from _round_trips()


@contextmanager
def _with_hosts(count):
    with ExitStack() as stack:
        world = stack.enter_context(closing(World()))
        hosts = (Host(world, f"host{n}", own_processes=True) for n in range(count))
        yield world, [stack.enter_context(closing(host)).add() for host in hosts]


def _forks():
    with _with_hosts(1) as (world, (host,)):
        names = [f"package{n // 1000}/module{n // 40}/file{n}.py" for n in range(FILES)]
        write(world.project, {name: f"# {name}\n" * 40 for name in names})
        world.git("config", "gc.auto", "0")
        commit(world, world.project)
        world.git("gc", "--quiet")
        parent = world.start()
        parent.ask("hello")
        host.link.delay = DELAY
        sent = []

        def forking(where, changed):
            def rival():
                number = next(_NUMBERS)
                chosen = names[number :: FILES // changed] if changed else []
                both = (name + suffix for name in chosen for suffix in ("", ".new"))
                write(world.project, {name: f"# {name}, edit {number}\n" * 40 for name in both})
                parent.ask(f"turn {number}")
                os.sync()
                host.link.count_afresh()
                start = time.perf_counter()
                fork = world.forkmux("fork", parent.id, "--host", where, "--json").json
                seconds = time.perf_counter() - start
                if where == host.name:
                    sent.append(host.link.sent)
                assert (fork["host"] or "local") == where, fork
                # Deleting so many files would slow the file system down for the next fork.
                world.forkmux("stop", fork["id"])
                world.git("clean", "--quiet", "--force")
                world.git("checkout", "--quiet", ".")
                return seconds

            return rival

        first = forking(host.name, 0)()
        method = f"it sends {sent[0] / 1e6:.1f} MB; one run, with {ms(DELAY)} for a round trip"
        yield Figure(f"first fork of {FILES:,} files onto a host", first, "s", None, method)

        def later(shape, changed):
            rivals = forking(host.name, changed), forking("local", changed)
            there, here = side_by_side(*rivals, rounds=FORK_ROUNDS)
            method = (
                f"{ms(there)} against {ms(here)} on this machine, for the whole of `fork` with "
                f"the practice agent; medians of {FORK_ROUNDS}"
            )
            yield Figure(f"a later fork onto it, {shape}", there / here, "x", 2, method)
            size = statistics.median(sent[-FORK_ROUNDS:]) / 1000
            yield Figure(
                "what that sends", size, "kB", None, "with the history and ssh's own bytes"
            )

        for shape, changed in SHAPES.items():
            yield from later(shape, changed)
        for before, size in itertools.pairwise((0, *HISTORIES)):
            _read_source_code(world, parent, range(before * 10**6, size * 10**6, OUTPUT))
            seconds = forking(host.name, 0)()
            method = f"it sends {sent[-1] / 1e6:.1f} MB; one run"
            yield Figure(
                f"a fork with {size - before} MB of new history", seconds, "s", None, method
            )
            yield from later(f"a clean checkout and {size} MB of history", 0)


def _read_source_code(world, parent, offsets):
    """Python's own library, as real code that has words such as `key` and `token` in it."""
    modules = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    source = b"".join(module.read_bytes() for module in modules)
    for offset in offsets:
        start = offset % (len(source) - OUTPUT)  # each pass cuts it in other places
        (world.home / "output").write_bytes(source[start : start + OUTPUT])
        parent.ask(f"RUN: cat ~/output # {start}")


def _ls():
    with _with_hosts(1) as one, _with_hosts(HOSTS) as many:
        _start_agents(*one)
        _start_agents(*many)
        small, large = side_by_side(_listing(*one), _listing(*many), rounds=LS_ROUNDS)
    method = (
        f"{ms(large)} against {ms(small)}, with {AGENTS} idle practice agents on each host and "
        f"{ms(DELAY)} for a round trip; all share {os.cpu_count()} cores; medians of {LS_ROUNDS}"
    )
    return Figure(f"ls with {HOSTS} hosts against one", large / small, "x", 3, method)


def _start_agents(world, hosts):
    def fill(host):
        for number in range(AGENTS):
            name = f"{host.name}-agent{number}"
            world.forkmux("new", name, "--host", host.name, "--agent", "practice")
        host.link.delay = DELAY

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(fill, hosts))
    eventually(lambda: all(row["status"] == "idle" for row in world.conversations()))


def _listing(world, hosts):
    def rival():
        eventually(_no_host_serves)  # the rival's would take their last CPU time from this run
        for host in hosts:
            host.link.count_afresh()
        start = time.perf_counter()
        printed = world.run(*_OWN_PROCESSES, "forkmux", "ls").out
        seconds = time.perf_counter() - start
        # A host that is too late has its forks listed as unknown.
        assert sum("idle" in line.split() for line in printed.split("\n")) == len(hosts) * AGENTS
        assert all(host.link.round_trips for host in hosts)
        return seconds

    return rival


def _no_host_serves():
    lines = (process.info["cmdline"] for process in psutil.process_iter(["cmdline"], ad_value=[]))
    return not any(line[-2:] == ["host", "serve"] for line in lines)


def _round_trips():
    """The link's own count would include the closing of a session, which nobody waits for."""
    times = {}
    with _with_hosts(1) as (world, (host,)):
        server = "exec python -m http.server $FORKMUX_PORT --bind 127.0.0.1"
        trusted(world, f'check = "true"\ndev = "{server}"')
        parent = world.start()
        parent.ask("hello")
        world.forkmux("new", "first", "--host", host.name, "--agent", "practice")
        world.forkmux("rm", "first", "--yes", "--purge")
        for delay in (0, LONG_DELAY):
            for verb, *arguments in _verbs(world, parent, host.name):
                host.link.count_afresh()
                host.link.delay = delay
                start = time.perf_counter()
                _run(world, verb, arguments)
                times[verb, delay] = time.perf_counter() - start
                host.link.delay = 0
                assert not host.link.connections, f"{verb} did not share the connection"
    for verb in dict.fromkeys(verb for verb, _ in times):
        quick, slow = times[verb, 0], times[verb, LONG_DELAY]
        method = f"{ms(slow)} with {ms(LONG_DELAY)} for a round trip, {ms(quick)} with no delay"
        yield Figure(verb, round((slow - quick) / LONG_DELAY, 1), "round trips", None, method)


def _run(world, verb, arguments):
    """A screen is timed until it shows the fork's work."""
    if verb == "review":
        with closing(world.terminal("forkmux", verb, *arguments)) as screen:
            screen.shows(f"{arguments[0]}.txt")
    elif verb == "jump":
        world.pane(world.forkmux(verb, *arguments, "--json").json["pane"]).shows("DONE")
    else:
        world.forkmux(verb, *arguments)


def _verbs(world, parent, host):
    """The commands to time. What is run here gives each of them something to do."""
    fork, race, mover = (f"{name}{next(_NUMBERS)}" for name in ("fork", "race", "mover"))

    def edit(name):
        world.forkmux("exec", name, "--", "sh", "-c", f"echo work > work{next(_NUMBERS)}")

    write(world.project, {f"before-{fork}.txt": "work\n"})  # so that there is a pack to send
    yield "fork", parent.id, "--host", host, "--name", fork
    yield ("ls",)
    yield ("inbox",)
    yield "send", fork, f"RUN: echo work > {fork}.txt"
    world.forkmux("wait", fork)
    yield "wait", fork
    yield "read", fork
    yield "exec", fork, "--", "true"
    yield "log", fork
    yield "usage", fork
    yield "diff", fork
    yield "review", fork
    yield "jump", fork
    yield "dev", fork
    world.forkmux("rm", f"{fork}--dev", "--yes", "--purge")
    yield "check", fork
    write(world.project, {f"parent-of-{fork}.txt": "work\n"})
    yield "sync", fork
    world.forkmux("wait", fork)
    commit(world, world.project)
    yield "land", fork, "--no-edit", "--yes"
    edit(fork)
    yield "apply", fork
    edit(fork)
    yield "return", fork
    world.forkmux("send", fork, "one more thing")
    world.forkmux("wait", fork)
    yield "stop", fork
    yield "rm", fork, "--yes"
    yield "undo", fork, "--yes"
    world.forkmux("rm", fork, "--yes", "--purge")

    entrants = "--to", "practice,practice", "--host", host, "--prompt", "task", "--name", race
    yield "race", parent.id, *entrants
    names = [row["name"] for row in world.conversations() if row["name"].startswith(race)]
    for name in names:
        world.forkmux("wait", name)
        edit(name)
    yield "compare", race  # of two entrants, with a check to run in each
    yield "pick", names[0], "--yes"
    world.forkmux("stop", names[0])

    yield "new", f"new-{mover}", "--host", host, "--agent", "practice"
    world.fork("fork", parent, "--name", mover)
    yield "continue", mover, "--host", host, "--name", f"{mover}-there"
    world.forkmux("rm", f"{mover}-there", "--yes", "--purge")
