"""What every Textual screen shares: its look, keys in order, and work that does not freeze it."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

from rich.text import Text
from textual import events
from textual.app import App as TextualApp, ComposeResult
from textual.binding import Binding
from textual.reactive import Reactive
from textual.widgets import Static

from forkmux.core import App
from forkmux.core.call import Event, EventKind, Question
from forkmux.model import Declined, ForkmuxError, one_line
from forkmux.present.failures import explained
from forkmux.tui.dialogs import Confirmation, Notice
from forkmux.tui.keyboard import Keyboard, Typed, pastes

T = TypeVar("T")
Ask = Callable[[Question], bool]


class Program(TextualApp[str]):
    """It uses the terminal's own colours, so it is as light or as dark as the terminal."""

    CSS_PATH = Path(__file__).with_name("screens.tcss")
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False
    # Setting it on the instance would have the styles parsed twice.
    theme = Reactive("ansi-dark", init=False)
    BINDINGS = [Binding("ctrl+c,ctrl+q", "leave", priority=True)]

    def __init__(self, origin: App) -> None:
        # Said here and not only by the theme, or NO_COLOR would paint black on black.
        super().__init__(ansi_color=True)
        pastes.keep_whole()
        self.animation_level = "none"
        self.origin = origin  # says where the user is
        self.config = origin.config  # the last that could be read
        self._said = ""
        self._jobs: dict[object, str] = {}  # what each is doing
        self._asked_to_leave = False
        self.keyboard = Keyboard(self)

    async def until_ready_for_keys(self) -> None:
        """Those that are typed earlier wait."""

    def take_key(self, event: events.Key) -> bool:
        """A first look at each key. True keeps it from the widgets."""
        return False

    def on_ready(self) -> None:
        self.run_worker(self._hand_on_keys())

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self.keyboard.put(event)
        else:
            await super().on_event(event)

    async def _hand_on_keys(self) -> None:
        await self.until_ready_for_keys()
        await self.keyboard.hand_on(self._deliver)

    async def _deliver(self, event: Typed) -> None:
        if not (isinstance(event, events.Key) and self.take_key(event)):
            await super().on_event(event)

    def new_app(
        self, emit: Callable[[Event], None] = lambda event: None, ask: Ask | None = None
    ) -> App:
        """An App is for one thread, so each piece of work gets its own."""
        call = self.origin.call._replace(emit=emit, ask=ask, has_screen=True)
        with suppress(ForkmuxError):
            self.config = App(call).config
        return App(call, self.config)

    def begin(self, flow: Awaitable[object]) -> None:
        """Start something that the user asked for."""
        self.run_worker(self.guarded(flow))

    async def guarded(self, flow: Awaitable[T]) -> T | None:
        """If it fails, a dialog says why."""
        try:
            return await flow
        except Declined as declined:
            self.say(declined.hint, "yellow")
            return None
        except Exception as error:
            failure = explained(error)
            await self.inform(failure.cause, [*failure.detail.splitlines(), failure.hint], "red")
            return None

    def read(
        self,
        work: Callable[[App], T],
        emit: Callable[[Event], None] = lambda event: None,
        ask: Ask | None = None,
    ) -> Awaitable[T]:
        """Run `work` in a thread. Unlike an executor's, it does not hold up the program's exit."""
        result: Future[T] = Future()
        result.set_running_or_notify_cancel()

        def run() -> None:
            try:
                app = self.new_app(emit, ask)
                with closing(app.database):
                    result.set_result(work(app))
            except Exception as error:
                result.set_exception(error)

        threading.Thread(target=run, daemon=True).start()
        return asyncio.wrap_future(result)

    async def perform(self, doing: str, work: Callable[[App], T], *, quiet: bool = False) -> T:
        """As `read`, showing its progress, and afterwards its warnings unless it is `quiet`.

        What it asks with `app.call.ask` becomes a dialog.
        """
        job, remarks, loop = object(), list[str](), asyncio.get_running_loop()
        questions: asyncio.Queue[tuple[Question, Future[bool]] | None] = asyncio.Queue()

        def emit(event: Event) -> None:
            self.call_later(self._show_progress, job, str(event))
            if event.kind is not EventKind.PROGRESS:
                remarks.append(str(event))

        def ask(question: Question) -> bool:
            # What it has told so far is the reason for the question.
            question, answer = question._replace(lines=(*remarks, *question.lines)), Future[bool]()
            remarks.clear()
            loop.call_soon_threadsafe(questions.put_nowait, (question, answer))
            return answer.result()

        self._jobs[job] = f"{doing}…"
        self._show_jobs()
        self.keyboard.work_begins()
        running = asyncio.ensure_future(self.read(work, emit, ask))
        running.add_done_callback(lambda _: questions.put_nowait(None))
        try:
            while asked := await questions.get():
                await self._answer(*asked)
            result = running.result()
        finally:
            running.cancel()  # if nobody waits any more, its failure must not be printed
            del self._jobs[job]
            self._show_jobs()
            self.work_ended()
        if remarks and not quiet:
            await self.inform(doing, remarks)
        return result

    async def _answer(self, question: Question, answer: Future[bool]) -> None:
        agreed = False
        try:
            agreed = await self.confirm(question.text, question.lines)
        finally:
            answer.set_result(agreed)
        self.keyboard.work_begins()

    def work_ended(self) -> None:
        """Called after each `perform`, whatever its outcome."""

    def visited(self) -> None:
        """Called once the user has been taken to a pane."""

    def say(self, line: str, style: str = "green") -> None:
        """Show a line on each screen that has a place for one."""
        self._said = line
        for screen in self.screen_stack:
            for status in screen.query(".status").results(Static):
                status.update(Text.assemble((one_line(line, 500), style)), layout=False)

    def clear_status(self) -> None:
        if self._said and not self._jobs:
            self.say("")

    async def inform(self, title: str, lines: Sequence[str], style: str = "bold") -> None:
        await self.keyboard.open(lambda: Notice(title, lines, style))

    async def confirm(self, question: str, lines: Sequence[str] = ()) -> bool:
        return await self.keyboard.open(lambda: Confirmation(question, lines)) in ("y", "Y")

    def run_suspended(self, work: Callable[[], T]) -> T:
        """Run `work` with the terminal to itself."""
        # Textual takes the terminal back only if the block ends without an exception.
        with self.suspend():
            try:
                return work()
            except KeyboardInterrupt:
                failure: Exception = ForkmuxError("It was interrupted.", "Try again.")
            except Exception as error:
                failure = error
        raise failure

    def action_leave(self) -> None:
        if self._jobs and not self._asked_to_leave:
            self._asked_to_leave = True
            self.begin(self._leave_unfinished())
        else:
            self.exit()

    async def _leave_unfinished(self) -> None:
        after = "What is half done is rolled back the next time that forkmux runs."
        if await self.confirm("Quit before this has finished?", [*self._jobs.values(), after]):
            self.exit()
        self._asked_to_leave = False

    def _show_progress(self, job: object, line: str) -> None:
        if job in self._jobs:
            self._jobs[job] = line
            self._show_jobs()

    def _show_jobs(self) -> None:
        self.say("  ".join(self._jobs.values()), "cyan")


class SingleFlow(Program):
    """It shows the dialogs of one flow, and exits with what that returns."""

    def __init__(self, origin: App, flow: Callable[[Program], Awaitable[str | None]]) -> None:
        super().__init__(origin)
        self._flow = flow

    def compose(self) -> ComposeResult:
        yield Static(classes="status")

    def on_mount(self) -> None:
        self.run_worker(self._run_flow())

    async def _run_flow(self) -> None:
        self.exit(await self.guarded(self._flow(self)))
