"""The dashboard's header, columns and help, as text."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from rich.text import Text

from forkmux.model.conversation import Kind, Status
from forkmux.model.text import counted, few, one_line
from forkmux.system import paths
from forkmux.tui import looks
from forkmux.tui.dashboard.keys import COMMANDS, Group, Keymap
from forkmux.tui.hints import key_name
from forkmux.tui.outline import Line, Outline
from forkmux.workflows.browse.overview import Entry

_FIXED = len("candidate waiting Dec 25") + 5  # three columns, and the gaps that are left
_LEAST_FOLDER = 14
_STATES = {"running": "", "conflict": "bold red"}  # the others are dim


def counts(entries: Sequence[Entry]) -> Text:
    states = Counter(entry.state for entry in entries if entry.depth == 0)
    forks = sum(bool(e.conversation and e.conversation.kind is not Kind.ROOT) for e in entries)
    waiting = sum(entry.status is Status.WAITING for entry in entries)
    parts = [
        Text("forkmux", "bold"),
        Text(f" {waiting} waiting for you " * bool(waiting), "bold reverse yellow"),
        Text(f"{states['running']} running", "green"),
        Text(f"{states['stopped']} stopped"),
        Text(counted(states["candidate"], "candidate"), "dim"),
        Text(counted(forks, "fork") * bool(forks), "dim"),
    ]
    return Text("  ").join(part for part in parts if part)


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


def headings(outline: Outline, width: int) -> Text:
    name, agent, _ = _widths(outline, width)
    cells = [looks.cell("  NAME", name), "STATE    ", looks.cell("AGENT", agent)]
    return Text(" ".join([*cells, "STATUS ", "ACTIVE", "FOLDER"]), "dim")


def row(outline: Outline, line: Line, width: int) -> Text:
    entry, (name, agent, folder) = line.entry, _widths(outline, width)
    command = entry.workspace.command if entry.workspace else None
    unsaved = entry.workspace and entry.is_open and not entry.workspace.is_registered
    cells = [
        line.name(name),
        Text(looks.cell("ad hoc" if unsaved else entry.state, 9), _STATES.get(entry.state, "dim")),
        Text(looks.cell(entry.conversation.agent, agent))
        if entry.conversation
        else Text(looks.cell(command or "", agent), "dim"),
        Text(*line.status()),
        Text(looks.cell(looks.when(entry.minute * 60) if entry.minute else "", 6), "dim"),
        Text(looks.cell(paths.short(entry.folder), folder, keep_end=True), "dim"),
    ]
    return Text(" ").join(cells)


def _widths(outline: Outline, width: int) -> tuple[int, int, int]:
    agent = max(outline.widest_agent + 1, 7)
    room = width - agent - _FIXED + 2
    name = max(min(outline.widest_name + 1, room - _LEAST_FOLDER), 12)
    return name, agent, room - name


def likely_actions(entry: Entry | None) -> list[str]:
    """For the line of keys, which has no room for all of them."""
    if entry is None:
        return ["new", "search", "providers", "edit", "quit"]
    conversation, row = entry.conversation, entry.workspace
    actions = ["attach"]
    if conversation and conversation.worktree:
        actions += ["compare"] * bool(conversation.race) + ["diff", "sync", "hand_back", "apply"]
    if conversation:
        actions += ["fork", "send"] + ["delete"] * (conversation.kind is not Kind.ROOT)
    actions.append("stop" if entry.is_open else "start")
    if row:
        actions += ["resume", "drop" if row.is_registered else "save"]
    return [*actions, "filter", "search", "quit"]


def help_text(keymap: Keymap) -> list[Text]:
    lines = []
    for group in Group:
        lines.append(Text(group.capitalize(), "bold"))
        for action, command in COMMANDS.items():
            if command.group is group:
                keys = looks.cell(" ".join(map(key_name, keymap.keys(action))), 9)
                does = looks.cell(command.does, 52)
                lines.append(Text.assemble(" ", (keys, "bold cyan"), does, (action, "dim")))
        lines.append(Text())
    example = 'To change a key, name its action under [dashboard_keys]: fork = "b,f5"'
    return [*lines, Text(example, "dim")]
