"""A topic's tree: type to filter, and Enter jumps."""

from collections.abc import Sequence

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.widgets import Static

from forkmux.core import App
from forkmux.core.conversations import ConversationState
from forkmux.model import ForkmuxError, counted
from forkmux.model.conversation import Conversation
from forkmux.present import listing
from forkmux.tui import flows, preview, render, scrolling, widgets
from forkmux.tui.outline import Line, Outline, OutlineProgram
from forkmux.workflows.browse.overview import Entry


class TopicTree(OutlineProgram):
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (140, "-wide")]
    BINDINGS = [
        *scrolling.ROW_BINDINGS,
        Binding("enter", "jump", "jump", priority=True),
        Binding("ctrl+x", "delete", "delete", priority=True),
        Binding("ctrl+z", "undo", "undo", priority=True),
        Binding("escape", "back", "close", priority=True),
        Binding("shift+up", "scroll_story('page_up')", priority=True),
        Binding("shift+down", "scroll_story('page_down')", priority=True),
    ]

    def __init__(self, origin: App, here: Conversation) -> None:
        super().__init__(origin, self._draw, topic=here)
        self._here = here
        self._list = Vertical(self.outline, id="list", classes="panel")

    def compose(self) -> ComposeResult:
        yield widgets.labelled(">", self.words, id="filter")
        yield Vertical(self._list, self.preview, id="body")
        yield Static(classes="status")
        yield widgets.Hints.of(self.BINDINGS)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """A dialog has the keys to itself."""
        return action == "leave" or len(self.screen_stack) == 1

    def show_trouble(self, error: ForkmuxError | None) -> None:
        if error:
            self.say(error.cause, "red")

    def show_summary(self, entries: Sequence[Entry]) -> None:
        self.outline.empty = "Nothing matches." if entries else "This topic is gone."
        open_now = sum(entry.is_open for entry in entries)
        self._list.border_title = Text(f"{counted(len(entries), 'conversation')}, {open_now} open")

    def show_selected(self) -> None:
        if one := self._selected():
            title, sample = Text(one.name, "bold"), self.sample
            self.preview.follow(one.id, title, lambda app: preview.story_page(app, one, sample))
        else:
            self.preview.clear()

    def on_chosen(self) -> None:
        self.action_jump()

    def action_move(self, way: str) -> None:
        self.outline.move(way)

    def action_scroll_story(self, way: str) -> None:
        self.preview.move(way)

    def action_jump(self) -> None:
        if conversation := self._selected():
            self.begin(self._jump(conversation))

    def action_delete(self) -> None:
        if conversation := self._selected():
            self.begin(flows.delete(self, conversation, "Ctrl-Z"))

    def action_undo(self) -> None:
        self.begin(flows.undo(self))

    async def action_back(self) -> None:
        if self.words.value:
            self.words.clear()
        else:
            self.action_leave()

    async def _jump(self, conversation: Conversation) -> None:
        await flows.jump(self, conversation)
        self.exit()

    def _selected(self) -> Conversation | None:
        return self.outline.selected.conversation if self.outline.selected else None

    def _draw(self, outline: Outline, line: Line) -> Text:
        conversation = line.entry.conversation
        assert conversation
        width, agent_width = outline.row_width, outline.widest_agent
        name_width = min(outline.widest_name, max(width - agent_width - 30, width // 2))
        cells = [line.name(name_width), line.status(7)]
        cells.append(render.cell(conversation.agent, agent_width, "dim"))
        if line.entry.has_conflict:
            cells.append(Text("conflict", "bold red"))
        about = "you are here" if conversation.id == self._here.id else listing.why(conversation)
        rest = width - sum(cell.cell_len + 2 for cell in cells)
        return Text("  ").join([*cells, render.cell(about, rest, "dim")])


def show(app: App, here: ConversationState) -> None:
    TopicTree(app, here.conversation).run()
