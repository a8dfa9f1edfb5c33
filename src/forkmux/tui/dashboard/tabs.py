"""What the dashboard's preview can show of a row."""

from enum import StrEnum

from rich.text import Text

from forkmux.core import App
from forkmux.model import counted, lanes, one_line
from forkmux.model.changes import stat, summary
from forkmux.model.conversation import Conversation
from forkmux.present.listing import short_path
from forkmux.tui import preview, render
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
        return preview.Page(diff(app, entry.conversation), wrap=False)
    assert entry.workspace
    return preview.Page(_about(app, entry.workspace))


def diff(app: App, fork: Conversation) -> list[Text]:
    from forkmux.present import projects
    from forkmux.present.work import work_warnings
    from forkmux.workflows.review.standing import standing

    work, behind, conflicts, check = standing(app, fork)
    facts = [Text(summary(work.files) if work.files else "No changes", "bold")]
    if conflicts:
        facts.append(Text(f"{counted(len(conflicts), 'conflict')} to resolve", "bold red"))
    if behind:
        gap = f"{counted(behind.commits, 'commit')} and {counted(behind.files, 'file')} behind"
        facts.append(Text(gap, "yellow"))
    elif not conflicts:
        facts.append(Text("up to date", "green"))
    if check:
        words, style = projects.verdict(projects.check(check))
        facts.append(Text(f"check {words}", style))
    if fork.lane:
        facts.append(Text(f"lane {one_line(lanes.shown(fork.lane), 200)}"))
    return [
        Text("  ").join(facts),
        *_shipping(fork),
        *(Text(f"conflict  {one_line(path, 200)}", "red") for path in conflicts),
        *(Text(one_line(warning, 500), "yellow") for warning in work_warnings(work)),
        *render.prose("\n".join(stat(work.files)), "dim"),
        Text(),
        *render.patch(work.patch()),
    ]


def _shipping(fork: Conversation) -> list[Text]:
    lines = [f"Landed on {fork.landing.branch}"] if fork.landing else []
    if (status := fork.pull_request) and fork.remote_branch:
        checks = f", checks {status.checks}" if status.checks else ""
        lines.append(f"pull request {status.state}{checks}  {fork.remote_branch.url}")
    return [Text(one_line(", ".join(lines), 500), "cyan")] if lines else []


def _about(app: App, row: Row) -> list[Text]:
    facts = {
        "About": row.description,
        "Folder": short_path(row.folder),
        "Command": row.command or app.config.default_agent,
        "Aliases": ", ".join(row.aliases),
        "Saved": "yes" if row.is_registered else f"no, it is only a {row.kind}",
    }
    return [Text.assemble((f"{k:9}", "cyan"), one_line(v, 500)) for k, v in facts.items() if v]
