"""What the dashboard says besides its rows: the counts, an offer, and a first welcome."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from rich.text import Text
from textual.widget import Widget

from forkmux.model import counted, few, one_line
from forkmux.model.conversation import Status
from forkmux.workflows.browse.entry import Entry


class Counts(Widget):
    """Those that do not fit are left out."""

    def __init__(self) -> None:
        super().__init__(classes="line")
        self._parts = _counts([])

    def show(self, entries: Sequence[Entry]) -> None:
        if (parts := _counts(entries)) != self._parts:
            self._parts = parts
            self.refresh()

    def render(self) -> Text:
        parts = list(self._parts)
        while len(parts) > 1 and Text("  ").join(parts).cell_len > self.content_size.width:
            parts.pop()
        return Text("  ").join(parts)


def _counts(entries: Sequence[Entry]) -> list[Text]:
    """What matters most comes first."""
    states = Counter(entry.state for entry in entries if entry.depth == 0)
    parts = [Text("forkmux", "bold")]
    if needing := sum(entry.attention is not None for entry in entries):
        words = f" {needing} {'needs' if needing == 1 else 'need'} you "
        parts.append(Text(words, "bold reverse yellow"))
    on_hosts = (entry.on_host for entry in entries if entry.on_host)
    if down := {one.host for one in on_hosts if one.is_silent and one.seen}:
        parts.append(Text(one_line(f"no answer from {few(sorted(down))}", 80), "yellow"))
    if shared := {path for entry in entries for _, paths in entry.overlaps for path in paths}:
        parts.append(Text(f"⚠ forks overlap in {counted(len(shared), 'file')}", "yellow"))
    busy, forks = sum(e.status is Status.BUSY for e in entries), sum(e.is_fork for e in entries)
    for count, words, style in [
        (busy, f"{busy} busy", "cyan"),
        (states["running"], f"{states['running']} running", "green"),
        (states["stopped"], f"{states['stopped']} stopped", ""),
        (states["candidate"], counted(states["candidate"], "candidate"), "dim"),
        (forks, counted(forks, "fork"), "dim"),
    ]:
        if count:
            parts.append(Text(words, style))
    return parts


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


def offer(names: Sequence[str], key: str) -> Text:
    """A line and not a dialog, which would take the keys that the user has begun to type."""
    were = "was" if len(names) == 1 else "were"
    return Text.assemble(
        (f" {key} restores ", "bold reverse cyan"),
        f" {len(names)} that {were} open before the restart: ",
        (one_line(few(names, 8), 300), "dim"),
    )


def welcome(key: Callable[[str], str]) -> list[Text]:
    """`key` gives the key of an action."""
    ways = {
        "new_agent": "Start an agent on a task, in a worktree of this repository",
        "new": "Register a project folder as a workspace",
        "search": "Find a past conversation, to resume it or fork it",
        "palette": "Find any action by typing",
    }
    return [
        Text("Any agent that you start shows up here by itself."),
        Text(),
        *(Text.assemble((key(action), "bold cyan"), "  ", does) for action, does in ways.items()),
    ]
