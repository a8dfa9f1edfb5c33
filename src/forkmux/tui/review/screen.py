"""The review screen: its layout, and keeping what it shows current."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from functools import partial

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.screen import ModalScreen
from textual.widgets import Static

from forkmux.core import App
from forkmux.model.conversation import Status
from forkmux.tui import scrolling, widgets
from forkmux.tui.program import Program
from forkmux.tui.review import authorship, keys, summary
from forkmux.tui.review.colouring import Colouring
from forkmux.tui.review.comment_box import CommentBox, Written
from forkmux.tui.review.diff_view import Clicked, DiffView
from forkmux.tui.review.document import Document
from forkmux.tui.review.drawing import visible
from forkmux.tui.review.search_box import SearchBox, Searched
from forkmux.tui.review.state import Entry, State
from forkmux.workflows.review import reading
from forkmux.workflows.review.comments import placed

_PAUSE = 1  # seconds between looks at the agent
_WIDE = 110  # columns, from which the files are beside the diff
RunAction = Callable[["ReviewScreen", str], Awaitable[None] | None]


class ReviewScreen(ModalScreen[None]):
    app: Program
    AUTO_FOCUS = ""
    DEFAULT_CSS = """
    ReviewScreen:ansi { background: ansi_default; }
    ReviewScreen #story { height: auto; padding: 0 1; text-wrap: nowrap; text-overflow: ellipsis; }
    """

    def __init__(self, own: App, review: reading.Review, run_action: RunAction) -> None:
        super().__init__()
        self.state, self._run_action = State(review), run_action
        self.conversation = review.whole.conversation
        self.about: reading.Background | None = None
        self.status: Status | None = None
        self.reviewers: list[tuple[str, Status]] = []
        self.split = self._is_cut_off = self._is_sending = False
        self.awaits_fix = False  # comments have been sent, and the answer has not come
        self.files = scrolling.Rows[Entry](self._draw_file, lambda entry: entry.path)
        self.own = own  # for the screen's own thread
        self.diff, self.comment_box, self.search_box = DiffView(), CommentBox(own), SearchBox()
        self.colouring = Colouring(self.state, self.diff)
        self._authorship = authorship.Authorship()
        self._list = Vertical(self.files, classes="panel")
        self._body = Horizontal(self._list, self.diff)
        self._story, self._hints = Static(Text(), id="story"), widgets.Hints()
        self._is_unseen = self._keeps_list = False
        self._shown: Entry | None = None
        self._files_title, self._diff_titles = Text(), (Text(), Text())

    def compose(self) -> ComposeResult:
        self._arrange()
        self.show_files()
        yield from (self._story, self._body, Static(classes="status"), self._hints)

    def on_mount(self) -> None:
        self.call_after_refresh(self._after_first_frame)

    async def _after_first_frame(self) -> None:
        await self._add_boxes()
        self.run_worker(self.app.guarded(self._follow()))

    async def _add_boxes(self) -> None:
        """They are slow to set up, and the first frame shows neither."""
        if not self.comment_box.is_attached:
            await self.mount(self.comment_box, self.search_box, after=self._body)

    def on_resize(self) -> None:
        self._arrange()
        self.show_summary()

    def _arrange(self) -> None:
        """On a narrow screen the files are above the diff, and make way while it is being read."""
        width, height = self.app.size
        # With no files, the list has a sentence, which needs the whole width.
        is_wide, styles = width >= _WIDE and bool(self.state.entries), self._list.styles
        self._body.styles.layout = "horizontal" if is_wide else "vertical"
        styles.width = min(width * 3 // 10, 52) if is_wide else "1fr"
        styles.height = "1fr" if is_wide else min(max(len(self.state.entries), 1), height // 4) + 2
        self._list.display = is_wide or self._keeps_list or not self.diff.is_active
        for panel in (self._list, self.diff):
            is_active = (panel is self.diff) == self.diff.is_active
            panel.styles.border = ("round", "ansi_cyan" if is_active else "ansi_bright_black")

    # For the actions

    @property
    def entry(self) -> Entry | None:
        return self.files.current

    @property
    def is_typing(self) -> bool:
        return self.comment_box.display or self.search_box.display

    def focus_diff(self, is_active: bool = True, *, by_mouse: bool = False) -> None:
        is_active = is_active and self.entry is not None
        if not is_active:
            self.diff.anchor_place = None
        if is_active != self.diff.is_active:
            # Under the mouse nothing may move, or a drag would take other lines.
            self.diff.is_active, self._keeps_list = is_active, by_mouse
            self._arrange()
            self.diff.refresh()

    def go_to_file(self, place: int) -> None:
        self.files.go_to(place)
        self.on_moved()

    def read_all_of_the_file(self) -> None:
        if self.diff.document.is_partial:
            self.show_file()

    async def reload(self, *, since: bool | None) -> None:
        self.take(
            await self.app.read(lambda app: reading.read(app, self.conversation, since=since))
        )
        self.run_worker(self.app.guarded(self._read_background()), group="about", exclusive=True)

    @contextmanager
    def sending(self) -> Iterator[None]:
        """Hold back the news of a turn: a short one can end before its comments count as sent."""
        self._is_sending = True
        try:
            yield
        finally:
            self._is_sending = False

    async def read_marks_again(self) -> None:
        """The comments, on the diff as it is shown."""
        comments = await self.app.read(partial(placed, shown=self.state.review.shown))
        self.take(self.state.review._replace(comments=comments))

    def take(self, review: reading.Review) -> None:
        was_since = self.state.review.is_since
        self.state.take(review)
        is_news = review.is_since and not was_since and review.shown.files
        self.show_files(review.shown.files[0].path if is_news else None)

    # Keys and the mouse

    async def on_key(self, event: events.Key) -> None:
        self.colouring.last_key = time.monotonic()
        if self.is_typing:
            return
        event.stop()
        await self._add_boxes()
        if self._is_unseen:  # the screen may have been in a window that nobody was looking at
            self._is_unseen = False
            self.app.begin(
                self.app.read(partial(reading.note_seen, conversation=self.conversation))
            )
        if action := keys.ACTIONS.get(event.key) or keys.ACTIONS.get(event.character or ""):
            self.do(action)

    def do(self, action: str) -> None:
        self.app.clear_status()
        if action not in keys.NEAR:
            self.read_all_of_the_file()
        try:
            flow = self._run_action(self, action)
        except Exception as error:
            flow = _raising(error)
        if flow:
            self.app.begin(flow)
        self.show_summary()

    def on_searched(self, searched: Searched) -> None:
        self.set_focus(None)
        self.diff.search = searched.pattern
        self.diff.redraw()
        if searched.pattern:
            self.do("next_match")
        self.show_summary()

    def action_close(self) -> None:
        if len(self.app.screen_stack) == 1:
            self.app.action_leave()
        elif self.is_active:
            self.dismiss()

    def on_unmount(self) -> None:
        self.own.close()

    def on_moved(self, moved: scrolling.Moved | None = None) -> None:
        if moved:
            moved.stop()
        if self.entry != self._shown:
            self.show_file(at_once=True)

    def on_chosen(self, chosen: scrolling.Chosen) -> None:
        chosen.stop()
        self.focus_diff()

    def on_click(self, event: events.Click) -> None:
        if event.widget is self.files and event.chain == 1 and not self.is_typing:
            self.focus_diff(False)
            self.show_summary()

    def on_clicked(self, clicked: Clicked) -> None:
        self.focus_diff(by_mouse=True)
        if clicked.twice and not self.is_typing:
            self.do("comment")
        self.show_summary()

    def on_written(self, written: Written) -> None:
        self.set_focus(None)
        self.state.put(written.comment, written.before.place)
        if written.before.comment.text and not written.comment.text.strip():
            self.state.last_dropped = written.before
            self.app.say("Deleted the comment. y brings it back.")
        self.show_files()

    # Drawing

    def show_files(self, at: str | None = None) -> None:
        self.files.empty = summary.nothing_to_show(self.state)
        self.files.show(self.state.entries, at)
        self.diff.is_active = self.diff.is_active and self.entry is not None
        self._arrange()
        self.show_file(at_once=self._shown is None)

    def show_file(self, *, at_once: bool = False) -> None:
        """`at_once` shows the start of a long file, if the rest has not been read yet."""
        entry = self._shown = self.entry
        if entry is None:
            self.diff.show(Document("", None), [], self.split)
        else:
            document = self.state.document(entry, at_once=at_once)
            self.diff.chosen = self.state.chosen_in(entry)
            self.diff.show(document, self.state.comments.get(entry.path, []), self.split)
            self.call_after_refresh(self._start_colouring)
        self.show_summary()

    def _draw_file(self, entry: Entry) -> Text:
        strays = self.about.work.strays if self.about and self.about.work else ()
        return summary.file_row(self.state, entry, strays, self.files.row_width)

    def show_summary(self) -> None:
        state, width = self.state, self.app.size.width
        warnings = [Text(visible(line), "yellow") for line in summary.warnings(self.about)]
        if self._is_cut_off:
            age = f"{self.conversation.host} does not answer. This is the work as last fetched."
            warnings.append(Text(age, "yellow"))
        title = summary.title(state, self.status, self.about)
        story = Text("\n").join([title, *summary.story(state, self.about, width), *warnings])
        if story != self._story.content:
            self._story.update(story)
        name = summary.file_title(state, self.files.cursor, self.diff.size.width or width)
        # Setting a title redraws its whole panel.
        if (files_title := summary.files_title(state)) != self._files_title:
            self._files_title = self._list.border_title = files_title
        self._follow_cursor()
        facts = summary.progress(state, self.reviewers), self._authorship.text
        if (titles := (name, Text("  ").join(filter(None, facts)))) != self._diff_titles:
            self._diff_titles = self.diff.border_title, self.diff.border_subtitle = titles
        if self.is_typing:
            self._hints.show(keys.TYPING if self.comment_box.display else keys.SEARCHING)
        else:
            self._hints.show(keys.likely(state, self.diff.current if self.diff.is_active else None))

    # In the background

    def _follow_cursor(self) -> None:
        if not (self.about and self.about.has_checkpoints):
            return
        line = authorship.line_of(self.diff, self.state.review.shown)
        if line != self._authorship.wanted:
            self._authorship.wanted = line
            self.run_worker(self._look_up_line(), group="line", exclusive=True, exit_on_error=False)

    async def _look_up_line(self) -> None:
        await self._authorship.look_up(self.app, self.state.review.shown)
        self.show_summary()

    def _start_colouring(self) -> None:
        """This file and then its neighbours, so that those are ready when the user gets there."""
        here, entries = self.files.cursor, self.state.entries
        work = self.colouring.colour([*entries[here : here + 2], *entries[max(here - 1, 0) : here]])
        # A lexer that fails leaves a file without colours, which is no reason to stop.
        self.run_worker(work, group="colour", exclusive=True, exit_on_error=False)

    async def _read_background(self) -> None:
        self.about = await self.app.read(partial(reading.background, whole=self.state.review.whole))
        self.files.refresh()
        self.show_summary()

    async def _follow(self) -> None:
        """The files are read again when a turn has ended, or findings have come."""
        from forkmux.present import reviews
        from forkmux.workflows.review import activity

        await self._read_background()
        await self.app.read(partial(reading.note_seen, conversation=self.conversation))
        watch, is_due = activity.Watch(), False
        while True:
            seen = await self.app.read(partial(watch.look, whole=self.state.review.whole))
            self.status, self._is_cut_off = seen.status, seen.is_cut_off
            self.reviewers = [(n.reviewer, n.status) for n in seen.opinions if n.is_awaited]
            sentences = [text for text in map(reviews.of_opinion, seen.opinions) if text]
            is_due = is_due or seen.turn_ended or bool(sentences)
            self._is_unseen |= seen.turn_ended
            if sentences:
                self.app.say(" ".join(sentences), "magenta")
            is_in_use = self.is_typing or self.diff.anchor_place is not None
            if is_due and self.is_active and not is_in_use and not self._is_sending:
                is_due, shows_fix = False, self.awaits_fix and not seen.status.is_mid_turn
                if shows_fix:
                    self.awaits_fix = False
                    if not sentences:
                        self.app.clear_status()  # which may say that the message is queued
                await self.reload(
                    since=self.state.review.is_since or (None if shows_fix else False)
                )
            self.show_summary()
            await asyncio.sleep(_PAUSE)


async def _raising(error: Exception) -> None:
    """So that an action which is done at once has its failure shown as any other's is."""
    raise error
