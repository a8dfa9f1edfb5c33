"""The fork dialog: on the dashboard, and alone in the popup of prefix+F."""

from collections.abc import Callable
from functools import partial

from forkmux.core import App
from forkmux.core.conversations import ConversationState, resolve
from forkmux.model.conversation import Conversation
from forkmux.tui import flows, fork_form
from forkmux.tui.fork_form import AtTurn, Opened, Verb
from forkmux.tui.program import Program, SingleFlow
from forkmux.workflows.browse import actions


async def ask_and_fork(
    program: Program,
    parent: Conversation | None,
    find: Callable[[App], ConversationState] | None = None,
    *,
    verb: Verb = Verb.FORK,
    folder: str = "",
    turn: AtTurn | None = None,
) -> Opened | None:
    """`find` is for a parent that cannot be looked up by its id, and `folder` for no parent."""
    actions.require_here(parent, "forked")
    # Not in a thread: a prompt typed in the meantime would reach the dashboard as commands.
    agents = actions.agents_for_fork(program.new_app(), parent)
    if parent and not find:
        find = partial(_by_id, parent.id)
    form = fork_form.form(verb, parent, agents, folder, turn, list(program.config.hosts))
    if not (opened := await form.fill(program, partial(fork_form.start, verb, find, turn))):
        return None
    program.say(" ".join([opened.news, *opened.remarks]))
    if opened.follow:
        await flows.jump(program, opened.first)
    return opened


def _by_id(key: str, app: App) -> ConversationState:
    return resolve(app, key)


def show(app: App, here: ConversationState) -> None:
    async def flow(program: Program) -> None:
        if opened := await ask_and_fork(program, here.conversation):
            app.notice(" ".join([opened.news, "It is in the tree.", *opened.remarks]))

    SingleFlow(app, flow).run()
