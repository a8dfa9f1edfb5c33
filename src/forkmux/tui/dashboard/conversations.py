"""The dashboard's actions on a conversation."""

from forkmux.core.app import App
from forkmux.tui import flows, fork_dialog, forms
from forkmux.tui.dashboard import finding
from forkmux.tui.dashboard.board import Board
from forkmux.workflows.workspaces import sessions


async def attach(board: Board) -> None:
    entry = board.entry()
    if entry.conversation:
        await flows.jump(board, entry.name, flows.finder(entry.conversation))
    else:
        await flows.visit(board, f"Opening {entry.name}", lambda a: sessions.start(a, entry.name))


async def fork(board: Board) -> None:
    parent = board.conversation()
    if state := await fork_dialog.ask_and_fork(board, parent, flows.finder(parent)):
        board.select(state.conversation.id)


async def send(board: Board) -> None:
    await flows.send(board, [board.conversation()])


async def hand_back(board: Board) -> None:
    from forkmux.workflows.review.hand_back import hand_back

    conversation = board.conversation()
    find, name = flows.finder(conversation), conversation.name
    returned = await board.perform(f"Handing back {name}", lambda app: hand_back(app, find(app)))
    verdict = returned.review.verdict() if returned.review else ""
    if returned.delivered:
        board.say(f"Handed back to {returned.parent.name}. {verdict}")
    else:
        board.say(f"The report is in {returned.note}.", "yellow")


async def rename(board: Board) -> None:
    from forkmux.workflows.manage.rename import rename

    conversation = board.conversation()

    def act(app: App, values: forms.Values) -> str:
        rename(app, flows.finder(conversation)(app), name := values["Name"].strip())
        return name

    field = forms.Field("Name", conversation.name)
    paper = forms.Paper(f"Rename {conversation.name}", "rename", [field])
    if name := await forms.fill(board, paper, "Renaming", act):
        board.say(f"{conversation.name} is now {name}.")


async def delete(board: Board) -> None:
    await flows.delete(board, board.conversation(), board.key("undo"))


async def undo(board: Board) -> None:
    await flows.undo(board)


async def resume(board: Board) -> None:
    await finding.resume(board, board.entry().folder)


async def search(board: Board) -> None:
    await finding.search_all(board)
