"""A topic's tree: type to filter, and Enter jumps."""

from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.widgets import Input, Static

from forkmux.core.app import App
from forkmux.core.conversations.state import ConversationState
from forkmux.model.conversation import Conversation
from forkmux.model.text import counted
from forkmux.model.tree import Tree
from forkmux.present import listing
from forkmux.tui import flows, looks
from forkmux.tui.filter_box import Words, labelled
from forkmux.tui.hints import Hints
from forkmux.tui.outline import Line, Outline
from forkmux.tui.preview import Page, Preview, story_page
from forkmux.tui.watching import Looked, Sight, Watching
from forkmux.workflows.browse import overview
from forkmux.workflows.browse.monitor import Moment
from forkmux.workflows.browse.overview import Entry, Overview

_KEYS = (("enter", "jump"), ("ctrl+x", "delete"), ("ctrl+z", "undo"), ("escape", "close"))
_ACTIONS = {"enter": "jump", "ctrl+x": "delete", "ctrl+z": "undo", "escape": "back"}


class TopicTree(Watching):
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (140, "-wide")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        *Outline.bindings(),
        *(Binding(key, action, priority=True) for key, action in _ACTIONS.items()),
        Binding("shift+up", "scroll_story('page_up')", priority=True),
        Binding("shift+down", "scroll_story('page_down')", priority=True),
    ]

    def __init__(self, origin: App, here: Conversation) -> None:
        super().__init__(origin)
        self._here = here
        self._root = Tree([*origin.conversations.all(), here]).root(here)
        self._sight: Sight | None = None
        self._outline = Outline(self._draw)
        self._words = Words("type to filter")
        self._preview = Preview(self)
        self._list = Vertical(self._outline, id="list", classes="panel")

    def compose(self) -> ComposeResult:
        yield labelled(">", self._words, id="filter")
        yield Vertical(self._list, self._preview, id="body")
        yield Static(classes="status")
        yield Hints(*_KEYS)

    def list_entries(self, overview: Overview, moment: Moment) -> list[Entry]:
        return overview.topic(moment, self._root)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """A dialog has the keys to itself."""
        return action == "leave" or len(self.screen_stack) == 1

    def on_looked(self, looked: Looked) -> None:
        if looked.trouble:
            self.say(looked.trouble.cause, "red")
        if not looked.sight:
            return
        before, first = self._outline.selected, self._sight is None
        self._sight, entries = looked.sight, looked.sight.entries
        self._outline.empty = "Nothing matches." if entries else "This topic is gone."
        self._outline.list_entries(entries, self._here.id if first else None)
        open_now = sum(entry.is_open for entry in entries)
        self._list.border_title = Text(f"{counted(len(entries), 'conversation')}, {open_now} open")
        if self._outline.selected != before:
            self.on_moved()

    def on_input_changed(self, changed: Input.Changed) -> None:
        self._outline.filter(changed.value)

    def on_moved(self) -> None:
        entry, sight = self._outline.selected, self._sight
        state = overview.state_of(entry, sight.moment) if entry and sight else None
        self._preview.entitle(Text(state.name if state else "", "bold"))
        if state and sight:
            tree = sight.moment.tree
            self._preview.follow(state.conversation.id, lambda app: story_page(app, state, tree))
        else:
            self._preview.follow(None, lambda app: Page([]))

    def on_chosen(self) -> None:
        self.action_jump()

    def action_move(self, way: str) -> None:
        self._outline.move(way)

    def action_scroll_story(self, way: str) -> None:
        self._preview.move(way)

    def action_jump(self) -> None:
        if conversation := self._selected():
            self.begin(self._jump(conversation))

    def action_delete(self) -> None:
        if conversation := self._selected():
            self.begin(flows.delete(self, conversation, "Ctrl-Z"))

    def action_undo(self) -> None:
        self.begin(flows.undo(self))

    async def action_back(self) -> None:
        if self._words.value:
            self._words.clear()
        else:
            self.action_leave()

    async def _jump(self, conversation: Conversation) -> None:
        await flows.jump(self, conversation.name, flows.finder(conversation))
        self.exit()

    def _selected(self) -> Conversation | None:
        return self._outline.selected.conversation if self._outline.selected else None

    def _draw(self, line: Line, width: int) -> Text:
        conversation = line.entry.conversation
        assert conversation
        agent_width = self._outline.widest_agent
        name_width = min(self._outline.widest_name, max(width - agent_width - 30, width // 2))
        about = "you are here" if conversation.id == self._here.id else listing.why(conversation)
        conflict = "conflict  " if line.entry.has_conflict else ""
        return Text.assemble(
            *(line.name(name_width), "  ", line.status(), "  "),
            (looks.cell(conversation.agent, agent_width) + "  ", "dim"),
            (conflict, "bold red"),
            (looks.cell(about, width - name_width - agent_width - len(conflict) - 13), "dim"),
        )


def show(app: App, here: ConversationState) -> None:
    TopicTree(app, here.conversation).run()
