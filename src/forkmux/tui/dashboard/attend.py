"""The dashboard's actions for a conversation that needs the user."""

from forkmux.model import counted
from forkmux.model.attention import Reason
from forkmux.tui import flows, preview
from forkmux.tui.dashboard.screen import Dashboard
from forkmux.tui.dialogs import Reader
from forkmux.workflows.browse import actions
from forkmux.workflows.browse.entry import by_urgency
from forkmux.workflows.workspaces import sessions

# A look does not end these.
_STAY_UNTIL = {
    Reason.WAITING: "its dialog is answered",
    Reason.CONFLICT: "its conflict is resolved",
}


async def attach(dashboard: Dashboard) -> None:
    entry = dashboard.entry()
    if entry.conversation:
        await flows.jump(dashboard, entry.conversation)
    else:
        await flows.visit(
            dashboard, entry.name, lambda a: actions.show_pane(a, sessions.start(a, entry.name))
        )


async def reply(dashboard: Dashboard) -> None:
    from forkmux.tui.reply import reply

    if (conversation := dashboard.conversation()).command is not None:  # it takes no messages
        await read(dashboard)
        return
    await reply(dashboard, conversation)
    dashboard.work_ended()


async def send(dashboard: Dashboard) -> None:
    await flows.send(dashboard, [dashboard.conversation()])


async def read(dashboard: Dashboard) -> None:
    conversation, sample = dashboard.conversation(), dashboard.sample
    with dashboard.keyboard.held():
        page = await dashboard.read(
            lambda app: preview.story_page(app, conversation, sample, answer_first=True)
        )
    dashboard.push_screen(Reader(conversation.name, page.lines, wrap=True))
    await dashboard.mark_seen(conversation)


async def waiting(dashboard: Dashboard) -> None:
    """From a row that needs nothing, to the most urgent."""
    outline = dashboard.outline
    places = [place for place, line in enumerate(outline.items) if line and line.is_on_top]
    if places:
        outline.go_to(next((place for place in places if place > outline.cursor), places[0]))
    elif hidden := by_urgency(outline.entries):
        dashboard.say(f"The filter hides {hidden[0].name}, which needs you.", "yellow")
    else:
        dashboard.say("No conversation needs you.")


async def seen(dashboard: Dashboard) -> None:
    entry, conversation = dashboard.entry(), dashboard.conversation()
    if entry.attention and (until := _STAY_UNTIL.get(entry.attention.reason)):
        dashboard.say(f"{entry.name} needs you until {until}.", "yellow")
        return
    await dashboard.mark_seen(conversation, dismiss=True)
    dashboard.say(f"Marked {conversation.name} as seen.")


async def all_seen(dashboard: Dashboard) -> None:
    unseen = [
        entry.conversation
        for entry in dashboard.outline.entries
        if entry.conversation and entry.attention and entry.attention.reason not in _STAY_UNTIL
    ]
    await dashboard.mark_seen(*unseen, dismiss=True)
    dashboard.say(f"Marked {counted(len(unseen), 'conversation')} as seen.")
