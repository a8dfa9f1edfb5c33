"""What the dashboard offers to reopen after a reboot."""

from forkmux.core import App
from forkmux.workflows.workspaces import restore


def offered(app: App) -> restore.Plan:
    return restore.unasked(app, restore.plan(app))


def names(plan: restore.Plan) -> list[str]:
    return [*(one.state.name for one in plan.conversations), *(w.name for w in plan.workspaces)]
