"""What the dashboard's preview can show of a row."""

from enum import StrEnum

from rich.text import Text

from forkmux.core.app import App
from forkmux.model import lanes
from forkmux.model.conversation import Conversation
from forkmux.model.text import counted, one_line
from forkmux.present.work import work_warnings
from forkmux.system import paths
from forkmux.tui import looks
from forkmux.tui.preview import Page, story_page
from forkmux.workflows.browse import overview
from forkmux.workflows.browse.monitor import Moment
from forkmux.workflows.browse.overview import Entry


class Tab(StrEnum):
    PANE = "pane"
    ANSWER = "answer"
    DIFF = "diff"
    ABOUT = "about"


def tabs(entry: Entry, moment: Moment, own_pane: str | None) -> list[Tab]:
    pane, conversation = overview.pane_of(entry, moment), entry.conversation
    has = {
        Tab.PANE: pane and pane.id != own_pane,  # the dashboard would show itself without end
        Tab.ANSWER: conversation,
        Tab.DIFF: conversation and conversation.worktree,
        Tab.ABOUT: entry.workspace,
    }
    return [tab for tab in Tab if has[tab]]


def fetch(app: App, tab: Tab, entry: Entry, moment: Moment) -> Page:
    pane, state = overview.pane_of(entry, moment), overview.state_of(entry, moment)
    if tab is Tab.PANE and pane:
        return Page(looks.pane(pane.capture(styles=True)), wrap=False, at_end=True)
    if tab is Tab.ANSWER and state:
        return story_page(app, state, moment.tree, answer_first=True)
    if tab is Tab.DIFF and state:
        return Page(diff(app, state.conversation), wrap=False)
    return Page(_about(app, entry))


def diff(app: App, conversation: Conversation) -> list[Text]:
    from forkmux.core.worktrees import changes

    work, behind = changes.work_of(app, conversation), changes.behind(app, conversation)
    conflicts = changes.open_conflicts(work)
    gap = f"{counted(behind.commits, 'commit')} and {counted(behind.files, 'file')} behind"
    facts = [
        Text(changes.summary(work.files) if work.files else "No changes", "bold"),
        Text(f"{counted(len(conflicts), 'conflict')} to resolve" if conflicts else "", "bold red"),
        Text(gap, "yellow") if behind else Text("" if conflicts else "up to date", "green"),
        Text(f"lane {one_line(lanes.shown(conversation.lane), 200)}" * bool(conversation.lane)),
    ]
    return [
        Text("  ").join(fact for fact in facts if fact),
        *(Text(f"conflict  {one_line(path, 200)}", "red") for path in conflicts),
        *(Text(one_line(warning, 500), "yellow") for warning in work_warnings(work)),
        *looks.prose("\n".join(changes.stat(work.files)), "dim"),
        Text(),
        *looks.patch(work.patch()),
    ]


def _about(app: App, entry: Entry) -> list[Text]:
    row = entry.workspace
    assert row
    facts = {
        "About": row.description,
        "Folder": paths.short(row.folder),
        "Command": row.command or app.config.default_agent,
        "Aliases": ", ".join(row.aliases),
        "Saved": "yes" if row.is_registered else f"no, it is only a {row.kind}",
    }
    return [Text.assemble((f"{k:9}", "cyan"), one_line(v, 500)) for k, v in facts.items() if v]
