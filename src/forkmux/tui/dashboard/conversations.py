"""The dashboard's actions on a conversation."""

from functools import partial

from forkmux.core import App
from forkmux.core.conversations import resolve
from forkmux.tui import flows, fork_dialog, forms
from forkmux.tui.dashboard import search_dialog
from forkmux.tui.dashboard.screen import Dashboard
from forkmux.workflows.browse import actions
from forkmux.workflows.browse.search import state_of
from forkmux.workflows.manage.rename import rename as rename_conversation
from forkmux.workflows.providers import providers
from forkmux.workflows.review.hand_back import hand_back as hand_back_fork
from forkmux.workflows.workspaces import sessions


async def attach(dashboard: Dashboard) -> None:
    entry = dashboard.entry()
    if entry.conversation:
        await flows.jump(dashboard, entry.conversation)
    else:
        await flows.visit(
            dashboard, entry.name, lambda a: actions.show_pane(a, sessions.start(a, entry.name))
        )


async def fork(dashboard: Dashboard) -> None:
    if forked := await fork_dialog.ask_and_fork(dashboard, dashboard.conversation()):
        dashboard.select(forked.state.conversation.id)


async def send(dashboard: Dashboard) -> None:
    await flows.send(dashboard, [dashboard.conversation()])


async def hand_back(dashboard: Dashboard) -> None:
    fork = dashboard.conversation()
    doing = f"Handing back {fork.name}"
    returned = await dashboard.perform(doing, lambda a: hand_back_fork(a, resolve(a, fork.id)))
    verdict = returned.review.verdict() if returned.review else ""
    if returned.delivered:
        dashboard.say(f"Handed back to {returned.parent.name}. {verdict}")
    else:
        dashboard.say(f"The report is in {returned.note}.", "yellow")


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
    await _open_found(dashboard, search_dialog.in_folder(dashboard.entry().folder))


async def search(dashboard: Dashboard) -> None:
    await _open_found(dashboard, search_dialog.everywhere())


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
    elif forked := await fork_dialog.ask_and_fork(dashboard, hit.conversation, find):
        dashboard.select(forked.state.conversation.id)
