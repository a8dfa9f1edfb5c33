"""A topic's tree: type to filter, and Enter jumps."""

from collections.abc import Sequence

from rich.cells import cell_len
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
from forkmux.tui import flows, marks, preview, render, scrolling, widgets
from forkmux.tui.live import LiveProgram
from forkmux.tui.outline import Line, Outline
from forkmux.workflows.browse.entry import Entry


class TopicTree(LiveProgram):
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (140, "-wide")]
    BINDINGS = [
        *scrolling.ROW_BINDINGS,
        Binding("enter", "jump", "jump", priority=True),
        Binding("ctrl+r", "review", "review", priority=True),
        Binding("ctrl+t", "timeline", "turns", priority=True),
        Binding("ctrl+d", "diff", "diff", priority=True),
        Binding("ctrl+y", "apply", "apply", priority=True),
        Binding("ctrl+x", "delete", "delete", priority=True),
        Binding("ctrl+z", "undo", "undo", priority=True),
        Binding("escape", "back", "close", priority=True),
        Binding("shift+up", "scroll_story('page_up')", priority=True),
        Binding("shift+down", "scroll_story('page_down')", priority=True),
    ]

    def __init__(self, origin: App, here: Conversation) -> None:
        super().__init__(origin, Outline(self._draw, urgent_first=False), topic=here)
        self._here = here
        self._measured: Sequence[Line] = ()
        self._widths = 0, 0, 0, 0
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
        entry = self.outline.selected
        self._list.border_subtitle = marks.explained(entry) if entry else None
        if one := self._selected():
            title, sample = Text(one.name, "bold"), self.sample
            self.preview.follow(one.id, title, lambda app: preview.story_page(app, one, sample))
        else:
            self.preview.clear()

    def on_chosen(self) -> None:
        if len(self.screen_stack) == 1:
            self.action_jump()

    def action_move(self, way: str) -> None:
        self.outline.move(way)

    def action_scroll_story(self, way: str) -> None:
        self.preview.move(way)

    def action_jump(self) -> None:
        if conversation := self._selected():
            self.begin(self._jump(conversation))

    def action_review(self) -> None:
        from forkmux.tui.review import open_review

        if conversation := self._selected():
            self.begin(self.mark_seen(conversation))
            self.begin(open_review(self, conversation))

    def action_timeline(self) -> None:
        if conversation := self._selected():
            self.begin(self._go_back(conversation))

    def action_diff(self) -> None:
        from forkmux.tui import shipping

        if conversation := self._selected():
            self.begin(shipping.diff(self, conversation))

    def action_apply(self) -> None:
        from forkmux.tui import shipping

        if conversation := self._selected():
            self.begin(shipping.apply(self, conversation, "Ctrl-Z"))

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

    async def _go_back(self, conversation: Conversation) -> None:
        from forkmux.tui.timeline import open_timeline

        if went := await open_timeline(self, conversation):
            if went.replaced and went.replaced.id == self._here.id:
                self._here = went.to
            self.select(went.to.id)

    def _selected(self) -> Conversation | None:
        return self.outline.selected.conversation if self.outline.selected else None

    def _draw(self, outline: Outline, line: Line) -> Text:
        conversation = line.entry.conversation
        assert conversation
        if outline.lines is not self._measured:
            self._measured, self._widths = outline.lines, _widths(outline.lines)
        width, (name, status, host, agent) = outline.row_width, self._widths
        cells = [line.name(min(name, max(width - agent - status - host - 24, width // 3)))]
        cells.append(render.fitted(marks.status(line.entry), status))
        if host:
            cells.append(render.fitted(marks.host(line.entry), host))
        cells.append(render.cell(conversation.agent, agent, "dim"))
        cells += filter(None, [marks.lines(line.entry), marks.signs(line.entry)])
        about = "you are here" if conversation.id == self._here.id else listing.why(conversation)
        rest = width - sum(cell.cell_len + 2 for cell in cells)
        return Text("  ").join([*cells, render.cell(about, rest, "dim")])


def _widths(lines: Sequence[Line]) -> tuple[int, int, int, int]:
    """Of the names, the statuses, the hosts and the agents."""
    agents = {line.entry.conversation.agent for line in lines if line.entry.conversation}
    status = 12 if any(line.entry.attention for line in lines) else 7
    on_hosts = [line.entry for line in lines if line.entry.on_host]
    status = max([status, *(marks.status(entry).cell_len + 1 for entry in on_hosts)])
    host = min(max((marks.host(entry).cell_len for entry in on_hosts), default=0), 10)
    name = max(line.name_width for line in lines)
    return name, status, host, min(max(map(cell_len, agents)), 12)


def show(app: App, here: ConversationState) -> None:
    TopicTree(app, here.conversation).run()
