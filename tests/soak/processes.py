"""Which processes an account has, and whether they have come to rest."""

import os
import re
from collections import Counter
from contextlib import suppress

import psutil

from forkmux.system import processes

# These stay for as long as what they serve. The end of an episode shows that they go with it.
_STAYING = {"tmux", "ssh", "sshd", "serve", "epilogue", "lookout", "host serve"}
_STAYING |= {"sleep", "-bash"}  # the user's own, and what `rm` opens in place of a last pane


def by_account(*accounts):
    """One pass over the process table, as each step needs at least one."""
    found = {str(account.home): [] for account in accounts}
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            home, argv = process.environ().get("HOME"), process.cmdline()
            if home in found and argv and process.pid != os.getpid():
                found[home].append((_role(argv), process))
    return list(found.values())


def running(account, wanted):
    return {process for role, process in by_account(account)[0] if role == wanted}


def described(account):
    lines = []
    for role, process in by_account(account)[0]:
        with suppress(psutil.Error):
            lines.append(f"{role} {process.pid}, below {process.ppid()}: {process.cmdline()[-4:]}")
    return "\n".join(lines)


def unrest(found, rows):
    """What is there beside each open conversation's agent, under at most one supervisor."""
    counts = Counter(role for role, _ in found)
    agents = sum(row.is_open and row.is_agent for row in rows)
    servers = sum(row.is_open and not row.is_agent for row in rows)
    problems = [f"{role} runs" for role in counts.keys() - _STAYING - {"program", "supervisor"}]
    if (counts["program"], counts["serve"]) != (agents, servers):
        problems.append(f"{dict(counts)} run for {agents} agents and {servers} servers")
    if not all(_has_program(process) for role, process in found if role == "supervisor"):
        problems.append("a supervisor has no program")
    return problems


def is_ending(app, row):
    """It still runs, though its pane is gone or the parent that it is tied to."""
    if row.host or not row.is_open:
        return False
    run = app.runs.latest(row.id)
    return not row.pane or bool(run and run.tied and not processes.identified(run.owner))


def _role(argv):
    line = " ".join(argv[:7])
    if module := re.search(r" (?:-m )?forkmux\.(?:\w+\.)+(\w+)( wishes)?", line):
        return "messenger" if module[2] else module[1]
    if argv[-2:] == ["host", "serve"]:
        return "host serve"
    return "serve" if argv[-1] == "serve.py" else re.match(r"[^:\s]*", argv[0])[0].split("/")[-1]


def _has_program(supervisor):
    with suppress(IndexError, psutil.Error):
        return supervisor.children()[0].status() != psutil.STATUS_ZOMBIE
    return False
