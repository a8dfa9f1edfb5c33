"""What the dashboard's preview can show of a row."""

from enum import StrEnum

from rich.text import Text

from forkmux.core import App
from forkmux.model import one_line
from forkmux.present.listing import short_path
from forkmux.tui import pages, preview, render
from forkmux.workflows.browse.monitor import Sample
from forkmux.workflows.browse.overview import Entry
from forkmux.workflows.workspaces.workspaces import Row


class Tab(StrEnum):
    PANE = "pane"
    ANSWER = "answer"
    DIFF = "diff"
    ABOUT = "about"


def of(entry: Entry, sample: Sample, own_pane: str | None) -> list[Tab]:
    pane, conversation = entry.pane(sample), entry.conversation
    has = {
        Tab.PANE: pane and pane.id != own_pane,  # the dashboard would show itself without end
        Tab.ANSWER: conversation,
        Tab.DIFF: conversation and conversation.worktree,
        Tab.ABOUT: entry.workspace,
    }
    return [tab for tab in Tab if has[tab]]


def page(app: App, tab: Tab, entry: Entry, sample: Sample) -> preview.Page:
    if tab is Tab.PANE:
        return preview.Page(render.pane(entry.screen(sample)), wrap=False, at_end=True)
    if tab is Tab.ANSWER and entry.conversation:
        return preview.story_page(app, entry.conversation, sample, answer_first=True)
    if tab is Tab.DIFF and entry.conversation:
        return preview.Page(pages.diff(entry.conversation, app), wrap=False)
    assert entry.workspace
    return preview.Page(_about(app, entry.workspace))


def _about(app: App, row: Row) -> list[Text]:
    facts = {
        "About": row.description,
        "Folder": short_path(row.folder),
        "Command": row.command or app.config.default_agent,
        "Aliases": ", ".join(row.aliases),
        "Saved": "yes" if row.is_registered else f"no, it is only a {row.kind}",
    }
    return [Text.assemble((f"{k:9}", "cyan"), one_line(v, 500)) for k, v in facts.items() if v]
