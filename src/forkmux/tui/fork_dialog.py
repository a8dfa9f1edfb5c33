"""The fork dialog: on the dashboard, and alone in the popup of prefix+F."""

from collections.abc import Callable

from forkmux.core import App
from forkmux.core.conversations import ConversationState, resolve
from forkmux.model import lanes
from forkmux.model.conversation import Context, Conversation
from forkmux.tui import flows
from forkmux.tui.forms import Field, Form, Values
from forkmux.tui.program import Program, SingleFlow
from forkmux.workflows.browse import actions
from forkmux.workflows.fork.fork import Forked, fork
from forkmux.workflows.fork.request import FORK

_AUTO, _OWN_FILES, _GO = "auto", "own worktree", "go there"


async def ask_and_fork(
    program: Program, parent: Conversation, find: Callable[[App], ConversationState] | None = None
) -> Forked | None:
    """`find` is for a parent that cannot be looked up by its id."""
    # Not in a thread: a prompt typed in the meantime would reach the dashboard as commands.
    agents = actions.agents_for_fork(program.new_app(), parent)
    fields = [
        Field("Prompt", placeholder="optional; without one nothing is sent"),
        Field("Agent", choices=agents),
        Field("Context", choices=[_AUTO, *(context.value for context in Context)]),
        Field("Files", choices=[_OWN_FILES, "the parent's"]),
        Field("Lane", placeholder="optional; such as docs/,README.md"),
        Field("Name", placeholder="optional"),
        Field("Then", choices=["stay here", _GO]),
    ]

    def act(values: Values, app: App) -> tuple[Forked, bool]:
        lane, prompt = values["Lane"].strip(), values["Prompt"]
        request = FORK._replace(
            source=find(app) if find else resolve(app, parent.id),
            agent=values["Agent"],
            context=None if values["Context"] == _AUTO else Context(values["Context"]),
            worktree=values["Files"] == _OWN_FILES,
            lane=lanes.parse(lane) if lane else (),
            name=values["Name"].strip() or None,
            prompt=prompt if prompt.strip() else None,
        )
        return fork(app, request), values["Then"] == _GO

    form = Form(f"Fork {parent.name}", "fork", f"Forking {parent.name}", fields)
    if not (outcome := await form.fill(program, act)):
        return None
    forked, follow = outcome
    opened = forked.state.conversation
    program.say(f"Opened {opened.name}. {forked.hint or ''}".rstrip())
    if follow:
        await flows.jump(program, opened)
    return forked


def show(app: App, here: ConversationState) -> None:
    async def flow(program: Program) -> None:
        if forked := await ask_and_fork(program, here.conversation):
            news = f"Opened {forked.state.name}. It is in the tree."
            app.notice(f"{news} {forked.hint or ''}".rstrip())

    SingleFlow(app, flow).run()
