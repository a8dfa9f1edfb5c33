"""What the dashboard's preview can show of a row."""

from enum import StrEnum

from rich.text import Text

from forkmux.core import App
from forkmux.model import lanes, one_line
from forkmux.model.changes import summary
from forkmux.model.conversation import Conversation
from forkmux.model.shipping import short_ref
from forkmux.present.go_on import spending
from forkmux.present.listing import short_path
from forkmux.tui import marks, preview, render
from forkmux.workflows.browse import overview
from forkmux.workflows.browse.entry import Entry
from forkmux.workflows.browse.monitor import Sample

_LABEL = 9  # its width
_MOST_FILES = 200


class Tab(StrEnum):
    PANE = "pane"
    ANSWER = "answer"
    DIFF = "diff"
    CHECK = "check"
    ABOUT = "about"


def of(entry: Entry, sample: Sample, own_pane: str | None) -> list[Tab]:
    pane, conversation = entry.pane(sample), entry.conversation
    is_another = pane and pane.id != own_pane  # the dashboard would show itself without end
    has = {
        Tab.PANE: entry.is_open if entry.on_host else is_another,
        Tab.ANSWER: conversation,
        Tab.DIFF: conversation and conversation.worktree,
        Tab.CHECK: entry.work and entry.work.check,
        Tab.ABOUT: True,
    }
    return [tab for tab in Tab if has[tab]]


def page(app: App, tab: Tab, entry: Entry, sample: Sample) -> preview.Page:
    conversation = entry.conversation
    if tab is Tab.PANE and entry.on_host and entry.on_host.is_silent:
        return preview.Page(marks.silence(entry.on_host, "Its pane shows again once it does."))
    if tab is Tab.PANE:
        shown = overview.screen_of(app, entry, sample)
        return preview.Page(render.pane(shown), wrap=False, at_end=True)
    if tab is Tab.ABOUT or conversation is None:
        return preview.Page(about(entry, sample, app.config.default_agent))
    if tab is Tab.ANSWER:
        return preview.story_page(app, conversation, sample, answer_first=True)
    from forkmux.tui import pages

    if tab is Tab.CHECK:
        return preview.Page(pages.last_check(conversation, app), at_end=True)
    return preview.Page(pages.diff(conversation, app), wrap=False)


def about(entry: Entry, sample: Sample, default_agent: str) -> list[Text]:
    """All that its row has no room for."""
    there = entry.on_host
    lines = marks.silence(there, "This is what was last known.") if there else []
    lines += [Text(entry.task, "bold")] if entry.task else []
    if attention := entry.attention:
        since = (f" since {render.when(attention.since)}", "dim")
        lines.append(
            Text.assemble((attention.reason, marks.REASON_STYLES[attention.reason]), since)
        )
        lines += render.prose(attention.detail) if attention.detail else []
    lines += marks.overlaps(entry, 12)
    if words := marks.words(entry._replace(overlaps=())):
        lines.append(words)
    facts = _of_conversation(entry.conversation, sample) if entry.conversation else {}
    facts |= spending.facts(*entry.spending) if entry.spending else {}
    facts["Host"] = there.host if there else ""
    facts["Folder"] = there.folder if there else short_path(entry.folder)
    if row := entry.workspace:
        facts |= {
            "Session": row.name if row.name != entry.name else "",
            "About": row.description,
            "Command": row.command or ("" if row.session else default_agent),
            "Aliases": ", ".join(row.aliases),
            "Saved": "yes" if row.is_registered else f"no, it is only a {row.kind}",
        }
    lines += [Text()] if lines else []
    lines += [
        Text.assemble((f"{label:{_LABEL}}", "cyan"), one_line(value, 500))
        for label, value in facts.items()
        if value
    ]
    return lines + _files(entry)


def _of_conversation(conversation: Conversation, sample: Sample) -> dict[str, str]:
    settings, worktree = conversation.settings, conversation.worktree
    mode = None if settings.permission is None else f"{settings.permission.word} mode"
    ancestors = sample.tree.lineage(conversation)[:-1]
    start = f", from {short_ref(worktree.start)}" if worktree and worktree.start else ""
    return {
        "Agent": ", ".join(filter(None, [conversation.agent, settings.model, mode])),
        "From": " › ".join(ancestor.name for ancestor in ancestors[-5:]),
        "Race": conversation.race or "",
        "Branch": f"{worktree.branch}{start}" if worktree else "",
        "Lane": lanes.shown(conversation.lane) if conversation.lane else "",
        "Landed": f"on {conversation.landing.branch}" if conversation.landing else "",
        "PR": (conversation.remote_branch and conversation.remote_branch.url) or "",
    }


def _files(entry: Entry) -> list[Text]:
    if not (entry.work and entry.work.files):
        return []
    files, shared = entry.work.files, {path for _, paths in entry.overlaps for path in paths}
    sizes = [marks.size([file]) for file in files[:_MOST_FILES]]
    width = max(size.cell_len for size in sizes) + 2
    lines = [Text(), Text(summary(files), "bold")]
    for file, size in zip(files, sizes, strict=False):
        path = render.line(file.path, "yellow" if file.path in shared else "")
        lines.append(render.fitted(size, width) + path)
    if len(files) > _MOST_FILES:
        lines.append(Text(f"and {len(files) - _MOST_FILES:,} more", "dim"))
    return lines
