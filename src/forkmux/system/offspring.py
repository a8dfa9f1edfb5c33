"""The processes that a run started, and that end with it. The supervisor imports this."""

from forkmux.system.processes import Process, Table

MARK = "FORKMUX_RUN"  # the run's id, in the environment of all that it starts
GRACE = 2  # seconds from SIGTERM to SIGKILL
# Our own background processes, which serve other conversations too.
_WORKERS = {"forkmux.runtime.courier", "forkmux.runtime.lookout", "forkmux.runtime.upkeep"}


def below(table: Table, pid: int, spare: tuple[str, ...]) -> list[Process]:
    return [p for p in table.descendants(pid, spare) if _WORKERS.isdisjoint(p.argv)]


def orphans(
    table: Table, run_id: str, spare: tuple[str, ...], session: int | None = None
) -> list[Process]:
    """Those that no supervisor holds, known by their variable or else by their session.

    What runs under a tmux server is in a pane, and so is no orphan.
    """
    found, pending = [], table.roots()
    while pending:
        process = pending.pop()
        if process.program in (*spare, "tmux") or process.pid == session:
            continue
        if process.environ().get(MARK) != run_id and not (session and process.session() == session):
            pending += table.children(process.pid)
        elif _WORKERS.isdisjoint(process.argv):
            found += [process, *below(table, process.pid, spare)]
    return found
