"""A fork's diff and its check's log, as lines for a preview or a reader."""

from rich.text import Text

from forkmux.api import working
from forkmux.core import App
from forkmux.model import counted, lanes, one_line
from forkmux.model.changes import stat, summary
from forkmux.model.conversation import Conversation
from forkmux.present import projects
from forkmux.present.work import work_warnings
from forkmux.tui import marks, render
from forkmux.workflows.browse.work import end_of_log, looking, on_host
from forkmux.workflows.review.standing import standing


def diff(fork: Conversation, app: App) -> list[Text]:
    with looking(app, [fork]):
        work, behind, conflicts, check = standing(app, fork)
        patch = work.patch()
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
    there = on_host(app, fork)
    age = marks.silence(there, "This is its work as it was last fetched.") if there else []
    return [
        *age,
        Text("  ").join(facts),
        *_shipping(fork),
        *(Text(f"conflict  {one_line(path, 200)}", "red") for path in conflicts),
        *(Text(one_line(warning, 500), "yellow") for warning in work_warnings(work)),
        *render.prose("\n".join(stat(work.files)), "dim"),
        Text(),
        *render.patch(patch),
    ]


def _shipping(fork: Conversation) -> list[Text]:
    lines = [f"Landed on {fork.landing.branch}"] if fork.landing else []
    if (status := fork.pull_request) and fork.remote_branch:
        checks = f", checks {status.checks}" if status.checks else ""
        lines.append(f"pull request {status.state}{checks}  {fork.remote_branch.url}")
    return [Text(one_line(", ".join(lines), 500), "cyan")] if lines else []


def last_check(fork: Conversation, app: App) -> list[Text]:
    with looking(app, [fork]):
        return check_log(working.check(fork.id, run=False, call=app))


def check_log(done: projects.Check) -> list[Text]:
    """The verdict comes last, since a log is read from its end."""
    printed = end_of_log(done.log).split("\n")
    # Of a progress bar, only what it drew last.
    lines = render.pane("\n".join(line.rstrip("\r").rpartition("\r")[2] for line in printed))
    words, style = projects.verdict(done._replace(stale=False))
    verdict = [Text(f"The check {words}.", f"bold {style}")]
    if done.stale:
        verdict.append(Text("That is stale: the files or the command have changed.", "yellow"))
    return [*render.prose(f"$ {done.command}", "bold"), *lines, Text(), *verdict]
