"""What a row says of a conversation in a few cells, and the same in words."""

import time
from collections.abc import Sequence

from rich.text import Text

from forkmux.model import few, one_line
from forkmux.model.attention import Reason
from forkmux.model.changes import Change, totals
from forkmux.model.shipping import PullRequest
from forkmux.tui import render
from forkmux.workflows.browse.entry import Entry, OnHost, Verdict

REASON_STYLES = {
    Reason.WAITING: "bold yellow",
    Reason.FAILED: "bold red",
    Reason.LIMITED: "bold magenta",
    Reason.CONFLICT: "bold red",
    Reason.DONE: "bold green",
}
LEGEND = [
    ("◆ ◇", "bold yellow", "It needs you, and is open, or closed"),
    ("● ○", "", "It is open, or closed"),
    ("→2h", "bold magenta", "The time until its usage limit resets"),
    ("✓", "green", "Its check passed"),
    ("✗", "red", "Its check failed"),
    ("~", "yellow", "Its check is stale, as its files have changed since"),
    ("≠", "bold red", "A sync has left a conflict in it"),
    ("⚠", "bold yellow", "Another open fork changes the same file"),
    ("PR", "cyan", "Its pull request, with ✓ ✗ or … for the checks there"),
]
_FORGE_CHECKS = {"passed": ("✓", "green"), "failed": ("✗", "red"), "pending": ("…", "yellow")}


def status(entry: Entry) -> Text:
    """Why it needs the user and for how long, or else what it is doing."""
    if entry.on_host and entry.on_host.is_awaited:
        return Text("asking…", "dim")
    if entry.on_host and entry.on_host.is_silent:
        return Text(f"unknown, {_last_seen(entry.on_host)}", "dim")
    if attention := entry.attention:
        reason = (attention.reason, REASON_STYLES[attention.reason])
        if attention.resets and attention.resets > time.time():
            return Text.assemble(reason, " →", until(attention.resets))
        return Text.assemble(reason, " ", waited(attention.since))
    if entry.status:
        return Text(entry.status, render.STATUS_STYLES[entry.status])
    unsaved = entry.workspace and entry.is_open and not entry.workspace.is_registered
    return Text("ad hoc" if unsaved else entry.state, "" if entry.is_open else "dim")


def _last_seen(there: OnHost) -> str:
    return f"seen {waited(there.seen)} ago" if there.seen else "not confirmed"


def silence(there: OnHost, consequence: str) -> list[Text]:
    """A line, if its host does not answer."""
    words = f"{there.host} does not answer. {consequence}"
    return [render.line(words, "yellow")] if there.is_silent else []


def host(entry: Entry) -> Text:
    return render.line(entry.on_host.host if entry.on_host else "", "blue")


def waited(since: float) -> str:
    return _span(time.time() - since)


def until(moment: float) -> str:
    return _span(moment - time.time())


def _span(seconds: float) -> str:
    """No finer than a minute, as each change costs a redraw."""
    minutes = max(int(seconds) // 60, 0)
    if minutes < 60:
        return f"{minutes}m" if minutes else "<1m"
    return f"{minutes // 60}h" if minutes < 48 * 60 else f"{min(minutes // (24 * 60), 99)}d"


def lines(entry: Entry) -> Text:
    if entry.is_work_awaited:
        return Text("…", "dim")
    return size(entry.work.files) if entry.work and entry.work.files else Text()


def size(files: Sequence[Change]) -> Text:
    if all(file.added is None for file in files):
        return Text("binary", "dim")
    added, deleted = totals(files)
    return Text.assemble((f"+{_short(added)}", "green"), " ", (f"-{_short(deleted)}", "red"))


def _short(count: int) -> str:
    return str(count) if count < 10_000 else f"{count // 1000}k"


def signs(entry: Entry) -> Text:
    return Text(" ").join(sign for sign, _ in _marks(entry))


def words(entry: Entry) -> Text:
    return Text("  ").join(word for _, word in _marks(entry))


def _marks(entry: Entry) -> list[tuple[Text, Text]]:
    """Each as a sign, and as that sign with a word or two."""
    marks = []
    if entry.has_conflict:
        marks.append(("≠", "≠ conflict", "bold red"))
    if entry.overlaps:
        marks.append(("⚠", "⚠ overlap", "bold yellow"))
    if entry.work and entry.work.check:
        marks.append(_check(entry.work.check))
    if entry.conversation and entry.conversation.pull_request:
        marks.append(_pull_request(entry.conversation.pull_request))
    return [(Text(sign, style), Text(word, style)) for sign, word, style in marks]


def _check(check: Verdict) -> tuple[str, str, str]:
    if check.is_stale:
        return "~", "~ check stale", "yellow"
    return ("✓", "✓ check passed", "green") if check.passed else ("✗", "✗ check failed", "red")


def _pull_request(request: PullRequest) -> tuple[str, str, str]:
    if request.is_over:
        style = "magenta" if request.state == "merged" else "dim"
        return f"PR {request.state}", f"PR {request.state}", style
    sign, style = _FORGE_CHECKS.get(request.checks or "", ("", "cyan"))
    return f"PR{sign}", f"PR {request.state} {sign}".rstrip(), style


def overlaps(entry: Entry, most: int) -> list[Text]:
    """A line for each other fork, which names at most so many files."""
    told = (f"⚠ {other} also changes {few(paths, most)}" for other, paths in entry.overlaps)
    return [Text(one_line(line, 2000), "yellow") for line in told]


def explained(entry: Entry) -> Text:
    """Its marks on one line, with the files of an overlap."""
    others = (word for _, word in _marks(entry._replace(overlaps=())))
    return Text("  ").join([*overlaps(entry, 3), *others])
