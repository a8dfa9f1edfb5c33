"""The reply screen. Keys go either to the agent's dialog or into the reply, and it says which."""

import math
import queue
import time
from functools import partial

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.timer import Timer
from textual.widgets import Static

from forkmux.core import App
from forkmux.model import counted, one_line, printable
from forkmux.model.conversation import Conversation
from forkmux.present.failures import explained
from forkmux.tui import dialogs, forms, render, scrolling, widgets
from forkmux.tui.program import Program
from forkmux.tui.reply import keys, pages
from forkmux.tui.reply.routing import Router, Target
from forkmux.workflows.attend import answering
from forkmux.workflows.attend.dialogs import Outcome

_SCROLL = {"pageup": "page_up", "pagedown": "page_down"}
_REFUSALS = {
    Outcome.GONE: "A key was not passed on, because the dialog had changed.",
    Outcome.NOT_READING: "A key was not passed on, because the agent has yet to read the last one.",
    Outcome.UNCONFIRMED: "The host gave no answer, so a key may or may not have been passed on.",
}


class _ReplyField(forms.TextField):
    def on_key(self, event: events.Key) -> None:
        if event.key == "enter":  # it is left to the screen
            event.prevent_default()


class Reply(dialogs.Dialog[None]):
    app: Program
    AUTO_FOCUS = ""
    DEFAULT_CSS = """
    Reply #keys-go-to { height: auto; padding: 0 1; }
    Reply .panel { border-subtitle-color: ansi_default; }
    Reply .field { padding: 0 1; }
    """

    def __init__(self, conversation: Conversation) -> None:
        super().__init__(classes="opaque")
        self._conversation, self._title = conversation, one_line(conversation.name, 30)
        self._saved = answering.saved_draft(conversation.id)
        self._field = _ReplyField(forms.Field("", self._saved, "type a reply"))
        self._field_row = widgets.labelled("Reply", self._field)
        self._pager = scrolling.Pager([Text("Reading…", "dim")], classes="panel")
        self._banner, self._status = Static(id="keys-go-to"), Static(classes="status")
        self._hints = widgets.Hints()
        self._presses: queue.SimpleQueue[answering.Press | None] = queue.SimpleQueue()
        self._router = Router()
        self._view: answering.View | None = None
        self._timer: Timer | None = None

    def compose(self) -> ComposeResult:
        yield from (self._pager, self._banner, self._field_row, self._status, self._hints)

    def on_mount(self) -> None:
        self._field.can_focus = False
        self._show_controls()
        self.set_interval(1, self._keep_draft_in_step)
        self.watch(self._pager, "scroll_y", self._show_scrolling)
        self.watch(self._pager, "show_vertical_scrollbar", self._show_scrolling)
        self.run_worker(self._follow())

    def on_unmount(self) -> None:
        self._presses.put(None)
        self._save_draft()

    # Following the agent

    async def _follow(self) -> None:
        def work(app: App) -> None:
            for news in answering.follow(app, self._conversation, self._presses):
                if isinstance(news, answering.View):
                    self.call_later(self._show, news)
                elif news in _REFUSALS:
                    self.call_later(self.app.say, _REFUSALS[news], "yellow")

        try:
            await self.app.read(work)
        except Exception as error:
            self._view = None
            self._router.show(None)
            self._note_when_drawn()
            self._pager.show(render.failure(explained(error)), wrap=True)
            self._show_controls()

    @property
    def _dialog(self) -> answering.Dialog | None:
        return self._view.dialog if self._view else None

    def _show(self, view: answering.View) -> None:
        if view.conversation.id != self._conversation.id:
            answering.save_draft(self._conversation.id, "")
            self._conversation, self._saved = view.conversation, ""
        is_first, before, self._view = self._view is None, self._dialog, view
        is_another = (before and before.number) != (view.dialog and view.dialog.number)
        if is_another or is_first:
            self._router.show(view.dialog.number if view.dialog else None)
            self._note_when_drawn()
        self._show_page(from_the_start=is_another)
        self._show_controls()

    def _note_when_drawn(self) -> None:
        def drawn(change: int) -> None:
            self._router.note_drawn(change, time.monotonic())
            self._show_controls()

        self.call_after_refresh(drawn, self._router.changes)

    def on_screen_resume(self) -> None:
        self._router.await_pause()  # something has covered the dialog
        self._note_when_drawn()

    def on_resize(self) -> None:
        self.call_after_refresh(self._show_page)

    def _show_page(self, *, from_the_start: bool = False) -> None:
        if not (view := self._view):
            return
        pager, agent = self._pager, one_line(self._conversation.agent, 20)
        agent += f" on {self._conversation.host}" if self._conversation.host else ""
        status = (str(view.status), render.STATUS_STYLES.get(view.status, ""))
        pager.set_title(Text.assemble((self._title, "bold"), (f"  {agent}  ", "dim"), status))
        if view.dialog:
            lines = pages.agent_screen(view.dialog.screen, max(self.app.size.width - 5, 10))
            pager.show(lines, at_end=from_the_start or pager.scroll_y >= pager.max_scroll_y)
        else:
            pager.show(pages.exchange(view, self._conversation.name), wrap=True)
        if from_the_start:
            self.call_after_refresh(pager.move, "last" if view.dialog else "first")

    def _show_scrolling(self) -> None:
        """The start of a tall dialog may be out of view, and the user has to know that."""
        above = round(self._pager.scroll_y)
        self._pager.border_subtitle = f"{counted(above, 'more line')} above" if above else ""
        # Textual does not move a scrollbar that appears only after the scrolling.
        self._pager.vertical_scrollbar.position = above

    def _show_controls(self) -> None:
        is_at_dialog = self._dialog is not None and not self._router.is_writing
        wait = self._router.opens_at - time.monotonic()
        if self._timer:
            self._timer.stop()
        if 0 < wait < math.inf:
            self._timer = self.set_timer(wait + 0.01, self._show_controls)
        # Without the focus, every key comes to `on_key` first.
        self._field.can_focus = self._router.is_writing
        self.set_focus(self._field if self._router.is_writing else None)
        self._field_row.display = not is_at_dialog or bool(self._field.text)
        self._banner.display = self._dialog is not None
        banner, hints = pages.controls(
            self._title, self._dialog, self._router.is_writing, wait <= 0
        )
        self._banner.update(banner)
        self._hints.show(hints)

    # Keys

    def on_key(self, event: events.Key) -> None:
        if event.key == keys.LEAVE or (event.key == "escape" and self._router.is_writing):
            self.action_close()
        elif event.key in _SCROLL:
            self._pager.move(_SCROLL[event.key])
        elif event.key == keys.SWITCH:
            self._switch(to_writing=not (self._router.is_writing and self._dialog))
        elif not self._router.is_writing:
            self._route(event)
        elif event.key == "enter":
            self._send(event.time)
        else:
            return  # one of the field's own
        event.stop()
        event.prevent_default()

    def on_paste(self, event: events.Paste) -> None:
        if not self._router.is_writing:
            self._route(event)

    def _switch(self, *, to_writing: bool) -> None:
        self._router.switch(to_writing=to_writing)
        self._note_when_drawn()
        self._show_controls()

    def _route(self, event: events.Key | events.Paste) -> None:
        key = keys.for_agent(event)
        target = self._router.route(key, event.time)
        self.app.clear_status()
        if target is Target.DIALOG and key and self._dialog:
            self._presses.put(answering.Press(self._dialog.number, key))
        elif target is Target.REPLY and key:
            self._field.insert(printable(key.text))
        elif target is Target.TOO_SOON:
            self.app.say("That key came too soon after a change, and was not passed on.", "yellow")
        elif target is Target.SCREEN and isinstance(event, events.Key):
            self._take_own_key(event)
        self._show_controls()

    def _take_own_key(self, event: events.Key) -> None:
        if event.key == "escape":
            self.action_close()
        elif event.key == "enter":
            self._send(event.time)
        elif self._field.text:  # to edit a reply from earlier
            self._switch(to_writing=True)
            self.app.simulate_key(event.key)

    # The reply

    def _send(self, pressed: float) -> None:
        if not (text := self._field.text).strip():
            return
        if self._router.may_send(pressed):
            self._field.clear()
            self._switch(to_writing=False)
            self.app.begin(self._deliver(self.app, text))
        else:
            self.app.say("Not sent, as it may be meant for a dialog. Enter sends it.", "yellow")

    async def _deliver(self, program: Program, text: str) -> None:
        """It goes on if the screen is closed meanwhile."""
        conversation = self._conversation
        work = partial(answering.send, conversation=conversation, text=text)
        try:
            message = await program.perform(f"Sending to {self._title}", work)
        except Exception:
            if self.is_attached:
                self._field.insert(f"{text}\n" if self._field.text else text, (0, 0))
                self._switch(to_writing=True)
            else:
                later = answering.saved_draft(conversation.id)
                answering.save_draft(conversation.id, f"{text}\n{later}".strip())
            raise
        program.say(*pages.outcome(message, self._title))

    def _keep_draft_in_step(self) -> None:
        """Another screen may have sent it, or added to it."""
        self._save_draft()
        stored = printable(answering.saved_draft(self._conversation.id))
        if stored.strip() != self._saved.strip():
            self._field.load_text(stored)
            self._field.move_cursor(self._field.document.end)
            self._saved = self._field.text

    def _save_draft(self) -> None:
        if self._field.text != self._saved:
            self._saved = self._field.text
            answering.save_draft(self._conversation.id, self._saved)
