"""Making a repository's worktrees ready, and working in one."""

from forkmux.api.serving import Caller, Confirm, agree, serving
from forkmux.core import App
from forkmux.core.conversations import resolve_work
from forkmux.core.delivery.idle import TIMEOUT
from forkmux.core.project import trust as trusting
from forkmux.present import projects
from forkmux.workflows.project import dev as serving_dev, init as project, inside


def init(*, yes: bool = False, confirm: Confirm = None, call: Caller = None) -> projects.Project:
    """Write a .forkmux.toml for the caller's repository. Unless an agent calls, it is trusted."""
    with serving(call) as app:
        proposal = project.propose(app)
        agree(projects.proposed(proposal), yes, confirm)
        return projects.project(project.write(app, proposal))


def trust(*, yes: bool = False, confirm: Confirm = None, call: Caller = None) -> projects.Project:
    """Agree to the repository's .forkmux.toml as it is now. An agent's call raises NeedsUser."""
    with serving(call) as app:
        standing = project.standing(app)
        if not standing.is_trusted:
            trusting.require_user(app)
            agree(trusting.question(standing.file), yes, confirm)
            standing = project.grant(app, standing)
        return projects.project(standing)


def path(ref: str | None = None, *, call: Caller = None) -> str:
    """The top of a fork's worktree, or the folder of a conversation that has none."""
    with serving(call) as app:
        return inside.folder_of(app, resolve_work(app, ref, eldest=True).conversation)


def check(
    ref: str | None = None,
    *,
    run: bool = True,
    timeout: float | None = TIMEOUT,
    call: Caller = None,
) -> projects.Check:
    """Run a fork's check. A failed one is not raised. Without `run`, return the last result.

    `timeout` is how long to wait for a busy agent.
    """
    with serving(call) as app:
        fork = resolve_work(app, ref, eldest=True).conversation
        return projects.check(
            inside.check(app, fork, timeout) if run else inside.last_check(app, fork)
        )


def dev(ref: str | None = None, *, call: Caller = None) -> projects.Server:
    """Start the project's server for a fork, in a pane that ends with it."""
    with serving(call) as app:
        return projects.server(start_server(app, ref))


def start_server(app: App, ref: str | None) -> serving_dev.Server:
    return serving_dev.serve(app, resolve_work(app, ref, eldest=True).conversation)
