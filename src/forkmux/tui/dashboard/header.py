"""The two lines above the dashboard's rows."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from rich.text import Text

from forkmux.model.conversation import Status
from forkmux.model.text import counted, few, one_line
from forkmux.workflows.browse.overview import Entry


def counts(entries: Sequence[Entry]) -> Text:
    states = Counter(entry.state for entry in entries if entry.depth == 0)
    parts = [Text("forkmux", "bold")]
    if waiting := sum(entry.status is Status.WAITING for entry in entries):
        parts.append(Text(f" {waiting} waiting for you ", "bold reverse yellow"))
    parts += [Text(f"{states['running']} running", "green"), Text(f"{states['stopped']} stopped")]
    parts.append(Text(counted(states["candidate"], "candidate"), "dim"))
    if forks := sum(entry.is_fork for entry in entries):
        parts.append(Text(counted(forks, "fork"), "dim"))
    return Text("  ").join(parts)


def who_runs_what(entries: Sequence[Entry]) -> Text:
    names: dict[str, list[str]] = defaultdict(list)
    for entry in entries:
        if entry.conversation and entry.is_open:
            names[entry.conversation.agent].append(entry.name)
    most = 4 if len(names) == 1 else 2
    return Text("  ").join(
        Text.assemble((one_line(agent) + ": ", "cyan"), (one_line(few(users, most), 200), "dim"))
        for agent, users in names.items()
    )
