"""The fork dialog: on the dashboard, and alone in the popup of prefix+F."""

from collections.abc import Callable

from textual.app import ComposeResult
from textual.widgets import Static

from forkmux.core.app import App
from forkmux.core.conversations.state import ConversationState
from forkmux.model import lanes
from forkmux.model.conversation import Context, Conversation
from forkmux.model.errors import ForkmuxError
from forkmux.tui import flows, forms
from forkmux.tui.forms import Field, Paper, Values
from forkmux.tui.program import Program
from forkmux.workflows.fork.fork import fork
from forkmux.workflows.fork.request import FORK

_AUTO, _OWN_FILES, _GO = "auto", "own worktree", "go there"


async def ask_and_fork(
    program: Program,
    parent: Conversation,
    find: Callable[[App], ConversationState],
    *,
    alone: bool = False,
) -> ConversationState | None:
    """`find` looks the parent up once the form is filled in."""
    # Not in a thread: a prompt typed in the meantime would reach the dashboard as commands.
    agents = _agents(program.new_app(), parent)
    fields = [
        Field("Prompt", placeholder="optional; without one nothing is sent"),
        Field("Agent", choices=agents),
        Field("Context", choices=[_AUTO, *(context.value for context in Context)]),
        Field("Files", choices=[_OWN_FILES, "the parent's"]),
        Field("Lane", placeholder="optional; such as docs/,README.md"),
        Field("Name", placeholder="optional"),
        Field("Then", choices=["stay here", _GO]),
    ]

    def act(app: App, values: Values) -> tuple[ConversationState, bool]:
        lane, prompt = values["Lane"].strip(), values["Prompt"]
        request = FORK._replace(
            source=find(app),
            agent=values["Agent"],
            context=None if values["Context"] == _AUTO else Context(values["Context"]),
            worktree=values["Files"] == _OWN_FILES,
            lane=lanes.parse(lane) if lane else (),
            name=values["Name"].strip() or None,
            prompt=prompt if prompt.strip() else None,
        )
        return fork(app, request).state, values["Then"] == _GO

    paper = Paper(f"Fork {parent.name}", "fork", fields, alone)
    if not (outcome := await forms.fill(program, paper, f"Forking {parent.name}", act)):
        return None
    state, follow = outcome
    program.say(f"Opened {state.name}.")
    if follow:
        await flows.jump(program, state.name, flows.finder(state.conversation))
    return state


def _agents(app: App, parent: Conversation) -> list[str]:
    """The parent's first, and then the others that are installed."""

    def is_installed(name: str) -> bool:
        try:
            return app.agents.get(name, app.environ).program() is not None
        except ForkmuxError:
            return False

    own = [parent.agent] if parent.command is None else [app.config.default_agent]
    return list(dict.fromkeys([*own, *filter(is_installed, app.agents.names())]))


class ForkPopup(Program):
    def __init__(self, origin: App, parent: Conversation) -> None:
        super().__init__(origin)
        self._source = parent

    def compose(self) -> ComposeResult:
        yield Static(classes="status")

    def on_mount(self) -> None:
        self.run_worker(self._fork())

    async def _fork(self) -> None:
        try:
            parent = self._source
            if state := await ask_and_fork(self, parent, flows.finder(parent), alone=True):
                self.origin.tmux.tell(f"Opened {state.name}. It is in the tree.")
        except Exception as error:
            await self.explain(error)
        self.exit()


def show(app: App, parent: ConversationState) -> None:
    ForkPopup(app, parent.conversation).run()
