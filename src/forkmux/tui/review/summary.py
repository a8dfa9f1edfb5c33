"""The lines above the diff, and the rows of the list of files."""

from collections.abc import Sequence

from rich.text import Text

from forkmux.model import counted, few, one_line
from forkmux.model.changes import summary
from forkmux.model.conversation import Status
from forkmux.model.review.comments import Stage
from forkmux.tui import render
from forkmux.tui.review.drawing import visible
from forkmux.tui.review.state import Entry, State
from forkmux.workflows.review.reading import Background

_LETTERS = {"added": "green", "deleted": "red", "renamed": "cyan", "modified": "yellow"}


def title(state: State, status: Status | None, about: Background | None) -> Text:
    review = state.review
    parts = [Text(one_line(review.whole.conversation.name, 40), "bold")]
    if host := review.whole.conversation.host:
        parts.append(Text(f"on {host}", "blue"))
    if status:
        parts.append(Text(status, render.STATUS_STYLES[status]))
    if review.is_since:
        parts.append(Text(" since your review ", "bold reverse cyan"))
    elif review.whole.checkouts is None:
        parts.append(Text("uncommitted", "dim"))
    if review.shown.files:
        parts.append(Text(summary(review.shown.changes)))
    if about and about.check:
        parts.append(_check(about))
    elif about and about.has_check:
        parts.append(Text("not checked", "dim"))
    return Text("  ").join(parts)


def _check(about: Background) -> Text:
    from forkmux.present import projects

    assert about.check
    words, style = projects.verdict(projects.check(about.check))
    return Text(f"check {words}", style)


def story(state: State, about: Background | None, width: int) -> list[Text]:
    task = about.task if about else state.review.whole.conversation.question
    unknown = "none" if about else "…"
    told = {"Task": task, "Says": about and about.conclusion}
    return [
        Text.assemble((f"{name}  ", "cyan"), one_line(text, width) if text else (unknown, "dim"))
        for name, text in told.items()
    ]


def warnings(about: Background | None) -> list[str]:
    if about is None or about.work is None:
        return []
    from forkmux.present.work import work_warnings

    conflicts = [f"Conflicts to resolve: {few(about.conflicts)}"] if about.conflicts else []
    return [*conflicts, *work_warnings(about.work)]


def progress(state: State, reviewers: Sequence[tuple[str, Status]]) -> Text:
    """What the user has done so far, and what is still to come."""
    parts = []
    if pending := state.count(Stage.PENDING):
        parts.append(Text(f"{counted(pending, 'comment')} to send", "bold cyan"))
    if drafts := state.count(Stage.DRAFT):
        parts.append(Text(counted(drafts, "draft"), "bold magenta"))
    if state.chosen:
        parts.append(
            Text(f"{counted(sum(map(len, state.chosen.values())), 'hunk')} chosen", "bold")
        )
    for name, status in reviewers:
        doing = "waits for you" if status is Status.WAITING else "is reviewing"
        parts.append(Text(f"{one_line(name, 40)} {doing}", "yellow"))
    return Text(", ").join(parts)


def files_title(state: State) -> Text:
    files = state.review.shown.files
    viewed = sum(file.path in state.review.viewed for file in files)
    return Text.assemble(("Files", "bold"), f"  {viewed} of {len(files)} viewed" if files else "")


def file_title(state: State, place: int, width: int) -> Text:
    if not state.entries:
        return Text()
    path, count = state.entries[place].path, f"  {place + 1} of {len(state.entries)}"
    viewed = "  ✓ viewed" if path in state.review.viewed else ""
    room = width - len(count + viewed) - 6
    name = render.cell(visible(path) or "The whole change", room, keep_end=True).plain.rstrip()
    return Text.assemble((name, "bold"), (count, "dim"), (viewed, "green"))


def file_row(state: State, entry: Entry, strays: Sequence[str], width: int) -> Text:
    is_viewed = entry.path in state.review.viewed
    mark = Text("✓", "green") if is_viewed else Text(" ")
    if chosen := state.chosen.get(entry.path):
        mark = Text("●" if chosen == state.to_apply(entry, None) else "◐", "bold cyan")
    letter, facts = Text(" "), []
    if entry.path in strays:
        facts.append(Text("stray", "yellow"))
    if comments := state.comments.get(entry.path):
        is_open = any(comment.stage is not Stage.SENT for comment, _ in comments)
        facts.append(Text(f"✎ {len(comments)}", "bold cyan" if is_open else "dim"))
    if entry.file:
        change = entry.file.change
        letter = Text(change.status[0].upper(), _LETTERS[change.status])
        if change.added is None:
            facts.append(Text("binary", "dim"))
        facts += [Text(f"+{change.added}", "green")] if change.added else []
        facts += [Text(f"-{change.deleted}", "red")] if change.deleted else []
    right = Text(" ").join(facts)
    name = visible(entry.path) or "(the whole change)"
    style = "dim" if is_viewed or not entry.file else ""
    path = render.cell(name, width - right.cell_len - 5, style, keep_end=True)
    return Text(" ").join([mark, letter, path, right])


def nothing_to_show(state: State) -> str:
    if state.review.is_since:
        return "Nothing has changed since your review. r shows everything."
    if state.review.whole.checkouts:
        return "It has no work since it was forked or last applied."
    return "The checkout has no uncommitted changes."
