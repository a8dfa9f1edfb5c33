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
from forkmux.model import one_line, printable
from forkmux.model.conversation import Conversation, Delivery
from forkmux.present.failures import explained
from forkmux.tui import dialogs, forms, render, scrolling, widgets
from forkmux.tui.program import Program
from forkmux.tui.reply import keys, pages
from forkmux.workflows.attend import answering
from forkmux.workflows.attend.dialogs import Effect, Key, Outcome

_SCROLL = {"pageup": "page_up", "pagedown": "page_down"}
_REFUSALS = {
    Outcome.GONE: "A key was not passed on, because the dialog had changed.",
    Outcome.NOT_READING: "A key was not passed on, because the agent has yet to read the last one.",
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
        self._guard = keys.Guard()
        self._view: answering.View | None = None
        self._is_writing = False  # the user has begun a reply, so no dialog takes the keys
        self._passed: Key | None = None  # the last, until the user has paused after it
        self._began_unseen = False  # the reply was begun before the user could see the screen
        self._is_in_doubt = False  # Enter sends the reply only after a pause
        self._timer: Timer | None = None

    def compose(self) -> ComposeResult:
        yield from (self._pager, self._banner, self._field_row, self._status, self._hints)

    def on_mount(self) -> None:
        self._field.can_focus = False
        self._show_controls()
        self.set_interval(1, self._save_draft)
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
            self._pager.show(render.failure(explained(error)), wrap=True)
            self._show_controls()

    @property
    def _dialog(self) -> answering.Dialog | None:
        return self._view.dialog if self._view else None

    def _show(self, view: answering.View) -> None:
        before, self._view = self._dialog, view
        is_another = (before and before.number) != (view.dialog and view.dialog.number)
        if is_another and not self._is_writing:
            self._await_pause()
        self._show_page(from_the_start=is_another)
        self._show_controls()

    def _await_pause(self) -> None:
        self._guard.close()
        self.call_after_refresh(self._note_drawn, self._dialog and self._dialog.number)

    def _note_drawn(self, number: int | None) -> None:
        if number == (self._dialog and self._dialog.number):
            self._guard.note_drawn(time.monotonic())
            self._show_controls()

    def on_screen_resume(self) -> None:
        self._await_pause()  # something has covered the dialog

    def on_resize(self) -> None:
        self.call_after_refresh(self._show_page)

    def _show_page(self, *, from_the_start: bool = False) -> None:
        if not (view := self._view):
            return
        pager, agent = self._pager, one_line(self._conversation.agent, 20)
        status = (str(view.status), render.STATUS_STYLES.get(view.status, ""))
        pager.set_title(Text.assemble((self._title, "bold"), (f"  {agent}  ", "dim"), status))
        if view.dialog:
            lines = pages.agent_screen(view.dialog.screen, max(self.app.size.width - 5, 10))
            pager.show(lines, at_end=from_the_start or pager.scroll_y >= pager.max_scroll_y)
        else:
            pager.show(pages.exchange(view, self._conversation.name), wrap=True)
        if from_the_start:
            self.call_after_refresh(pager.move, "last" if view.dialog else "first")

    def _show_controls(self) -> None:
        is_at_dialog = self._dialog is not None and not self._is_writing
        wait = self._guard.opens_at - time.monotonic()
        if self._timer:
            self._timer.stop()
        if 0 < wait < math.inf:
            self._timer = self.set_timer(wait + 0.01, self._show_controls)
        # Without the focus, every key comes to `on_key` first.
        self._field.can_focus = self._is_writing
        self.set_focus(self._field if self._is_writing else None)
        self._field_row.display = not is_at_dialog or bool(self._field.text)
        self._banner.display = self._dialog is not None
        banner, hints = pages.controls(self._title, self._dialog, self._is_writing, wait <= 0)
        self._banner.update(banner)
        self._hints.show(hints)

    # Keys

    def on_key(self, event: events.Key) -> None:
        if event.key == keys.LEAVE or (event.key == "escape" and self._is_writing):
            self.action_close()
        elif event.key in _SCROLL:
            self._pager.move(_SCROLL[event.key])
        elif event.key == keys.SWITCH:
            self._switch(to_writing=not (self._is_writing and self._dialog))
        elif not self._is_writing:
            self._route(event)
        elif event.key == "enter":
            self._send(event.time)
        else:
            return  # one of the field's own
        event.stop()
        event.prevent_default()

    def on_paste(self, event: events.Paste) -> None:
        if not self._is_writing:
            self._route(event)

    def _switch(self, *, to_writing: bool) -> None:
        self._is_writing, self._passed, self._began_unseen = to_writing, None, False
        self._await_pause()
        self._show_controls()

    def _route(self, event: events.Key | events.Paste) -> None:
        """A key that is not part of a reply yet."""
        key, dialog = keys.for_agent(event), self._dialog
        if is_meant := self._guard.admits(event.time):
            self._passed = None
        if key is None:
            return
        self.app.clear_status()
        is_text = key.effect in (Effect.TYPES, Effect.PASTES)
        # It belongs to the keys that answered the last dialog.
        is_left_over = self._passed is not None and (
            dialog is not None or key == self._passed or not self._guard.was_drawn_by(event.time)
        )
        if dialog and is_meant:
            self._passed = key
            self._presses.put(answering.Press(dialog.number, key))
        elif is_text and not is_left_over:
            was_seen = self._view is not None and self._guard.was_drawn_by(event.time)
            self._is_writing, self._began_unseen = True, dialog is not None or not was_seen
            self._field.insert(printable(key.text))
        elif dialog or is_left_over:
            self.app.say("That key came too soon after a change, and was not passed on.", "yellow")
        elif key.text == "\x1b":
            self.action_close()
        elif key.text == "\r":
            self._send(event.time)
        elif self._field.text:  # to edit a reply from earlier
            self._is_writing = True
            self.app.simulate_key(event.key if isinstance(event, events.Key) else "")
        self._show_controls()

    # The reply

    def _send(self, pressed: float) -> None:
        if not (text := self._field.text).strip():
            return
        if self._may_be_for_a_dialog():
            self._passed, self._began_unseen, self._is_in_doubt = None, False, True
            self._guard.close()
            self._guard.note_drawn(time.monotonic())
        if self._is_in_doubt and not self._guard.admits(pressed):
            self.app.say(
                "Not sent, as it may have been meant for a dialog. Enter sends it.", "yellow"
            )
            self._show_controls()
            return
        self._is_in_doubt = False
        self._field.clear()
        self._switch(to_writing=False)
        self.app.begin(self._deliver(self.app, text))

    def _may_be_for_a_dialog(self) -> bool:
        """The reply is what was typed ahead, or the end of what was typed into a text field."""
        if self._passed:
            return self._passed.effect is not Effect.ANSWERS
        return self._began_unseen and (self._view is None or self._dialog is not None)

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
        if message.state is Delivery.ARRIVED:
            program.say(f"Sent to {self._title}.")
        elif message.state is Delivery.FAILED:
            program.say(f"It did not reach {self._title}. {message.problem}", "red")
        else:
            program.say(f"Queued for {self._title}. It will arrive when that is safe.")

    def _save_draft(self) -> None:
        if self._field.text != self._saved:
            self._saved = self._field.text
            answering.save_draft(self._conversation.id, self._saved)
