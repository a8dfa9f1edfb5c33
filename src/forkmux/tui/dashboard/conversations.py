"""The dashboard's actions on a conversation."""

from functools import partial

from rich.cells import cell_len

from forkmux.core import App
from forkmux.core.conversations import resolve
from forkmux.model import few
from forkmux.present.listing import short_path
from forkmux.tui import dialogs, flows, fork_dialog, forms, render
from forkmux.tui.dashboard import search_dialog
from forkmux.tui.dashboard.screen import Dashboard
from forkmux.workflows.browse import actions, restoring
from forkmux.workflows.browse.search import not_searched, state_of
from forkmux.workflows.manage.rename import rename as rename_conversation
from forkmux.workflows.providers import providers
from forkmux.workflows.workspaces.restore import Plan, forget, reopen


async def rename(dashboard: Dashboard) -> None:
    old = dashboard.conversation()

    def act(values: forms.Values, app: App) -> str:
        rename_conversation(app, resolve(app, old.id), name := values["Name"].strip())
        return name

    form = forms.Form(f"Rename {old.name}", "rename", "Renaming", [forms.Field("Name", old.name)])
    if name := await form.fill(dashboard, act):
        dashboard.say(f"{old.name} is now {name}.")


async def delete(dashboard: Dashboard) -> None:
    await flows.delete(dashboard, dashboard.conversation(), dashboard.key("undo"))


undo = flows.undo


async def resume(dashboard: Dashboard) -> None:
    entry = dashboard.entry()
    folder = dashboard.project_folder() if entry.on_host else entry.folder
    await _open_found(dashboard, search_dialog.in_folder(folder))


async def search(dashboard: Dashboard) -> None:
    left_out = not_searched(dashboard.new_app()) if dashboard.config.hosts else None
    await _open_found(dashboard, search_dialog.everywhere(left_out))


async def _open_found(dashboard: Dashboard, dialog: search_dialog.SearchDialog) -> None:
    if not (found := await dashboard.push_screen_wait(dialog)):
        return
    hit, to_fork = found
    if isinstance(hit, search_dialog.OwnResume):
        await flows.visit(
            dashboard, hit.provider, lambda app: actions.show_pane(app, providers.resume(app, *hit))
        )
        return
    find = partial(state_of, hit=hit)
    if not to_fork:
        await flows.visit(dashboard, hit.conversation.name, lambda a: actions.show(a, find(a)))
    elif opened := await fork_dialog.ask_and_fork(dashboard, hit.conversation, find):
        dashboard.select(opened.first.id)


_LINE_WIDTH = 70  # columns that a dialog shows without wrapping


class _RestoreQuestion(dialogs.Confirmation):
    KEYS = [("y", "reopen them"), ("f", "leave them closed for good"), ("n", "not now")]


async def restore(dashboard: Dashboard) -> None:
    plan, left_out = await flows.with_remarks(dashboard, "Looking", restoring.offered)
    if not (names := restoring.names(plan)):
        await dashboard.inform("There is nothing to restore.", left_out)
        return
    lines = [*_to_restore(plan), "", "None is sent a prompt.", *left_out]
    question = partial(_RestoreQuestion, "Reopen what was open before the restart?", lines)
    pressed = await dashboard.keyboard.open(question)
    if pressed == "y":
        await _reopen(dashboard, plan)
    elif pressed == "f":
        await dashboard.perform("Forgetting", lambda app: forget(app, plan))
        dashboard.say(f"Left {few(names)} closed.")
    dashboard.renew_offer()


def _to_restore(plan: Plan) -> list[str]:
    lost = (one.state.conversation for one in plan.conversations)
    rows = [(one.name, one.agent, one.cwd) for one in lost]
    rows += [(row.name, "workspace", row.folder) for row in plan.workspaces]
    width = min(max(cell_len(name) for name, _, _ in rows), 28)
    lines = []
    for name, kind, folder in rows:
        place = render.cell(short_path(folder), _LINE_WIDTH - width - 14, keep_end=True)
        lines.append(f"{render.cell(name, width)}  {render.cell(kind, 10)}  {place}".rstrip())
    return lines


async def _reopen(dashboard: Dashboard, plan: Plan) -> None:
    outcome = await dashboard.perform("Reopening", lambda app: reopen(app, plan))
    if opened := [*(state.name for state in outcome.states), *outcome.workspaces]:
        dashboard.say(f"Reopened {few(opened)}.")
    if problems := outcome.problems:
        lines = [f"{name}: {error.cause} {error.hint}" for name, error in problems.items()]
        await dashboard.inform(f"Did not reopen {few(list(problems))}.", lines, "red")
