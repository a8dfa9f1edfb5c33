"""What every Textual screen shares: its look, and running workflows without freezing."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Coroutine, Iterator, Sequence
from concurrent.futures import Future
from contextlib import closing, contextmanager, suppress
from typing import Any, ClassVar, TypeVar

from rich.text import Text
from textual.binding import Binding, BindingType
from textual.widgets import Static

from forkmux.core.app import App
from forkmux.model.errors import ForkmuxError
from forkmux.model.events import Event, EventKind
from forkmux.model.text import one_line
from forkmux.system.tmux import Pane
from forkmux.tui.keyboard import Orderly

T = TypeVar("T")
Flow = Coroutine[Any, Any, object]


class Program(Orderly):
    """It uses the terminal's own colours, so it is as light or as dark as the terminal."""

    CSS_PATH = __file__.replace("program.py", "screens.tcss")
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+c,ctrl+q", "leave", priority=True),
    ]

    def __init__(self, origin: App) -> None:
        # Said here and not only by the theme, or NO_COLOR would paint black on black.
        super().__init__(ansi_color=True)
        self.theme = "ansi-dark"
        self.animation_level = "none"
        self.origin = origin  # says where the user is
        self.config = origin.config  # the last that could be read
        self._said = ""
        self._jobs: dict[object, str] = {}  # what each is doing
        self._asked_to_leave = False

    def new_app(self) -> App:
        """An App is for one thread, so each piece of work gets its own."""
        call = self.origin.call._replace(emit=lambda event: None)
        with suppress(ForkmuxError):
            self.config = App(call).config
        return App(call, self.config)

    def begin(self, flow: Flow) -> None:
        """Start something that the user asked for."""
        self.run_worker(self.guarded(flow))

    async def guarded(self, flow: Flow) -> None:
        """If it fails, a dialog says why."""
        try:
            await flow
        except Exception as error:
            await self.explain(error)

    def read(self, work: Callable[[App], T]) -> Awaitable[T]:
        """Run `work` in a thread. Unlike an executor's, it does not hold up the program's exit."""
        result: Future[T] = Future()
        result.set_running_or_notify_cancel()

        def run() -> None:
            try:
                app = self.new_app()
                with closing(app.database):
                    result.set_result(work(app))
            except Exception as error:
                result.set_exception(error)

        threading.Thread(target=run, daemon=True).start()
        return asyncio.wrap_future(result)

    async def perform(self, doing: str, work: Callable[[App], T], *, quiet: bool = False) -> T:
        """As `read`, showing its progress, and afterwards its warnings unless it is `quiet`."""
        remarks: list[str] = []
        with self._job(f"{doing}…") as show:

            def emit(event: Event) -> None:
                show(str(event))
                if event.kind is not EventKind.PROGRESS:
                    remarks.append(str(event))

            result = await self.read(lambda app: work(app.serving(app.call._replace(emit=emit))))
        if remarks and not quiet:
            await self.inform(doing, remarks)
        return result

    def say(self, line: str, style: str = "green") -> None:
        """Show a line on each screen that has a place for one."""
        self._said = line
        for screen in self.screen_stack:
            for status in screen.query(".status").results(Static):
                status.update(Text(one_line(line, 500), style), layout=False)

    def clear_status(self) -> None:
        if self._said and not self._jobs:
            self.say("")

    async def inform(self, title: str, lines: Sequence[str], style: str = "bold") -> None:
        from forkmux.tui.dialogs import Notice

        await self.push_screen_wait(Notice(title, lines, style))

    async def explain(self, error: Exception) -> None:
        from forkmux.present.failures import explained

        failure = explained(error)
        await self.inform(failure.cause, [*filter(None, [failure.detail]), failure.hint], "red")

    async def confirm(self, question: str, lines: Sequence[str] = ()) -> bool:
        from forkmux.tui.dialogs import Confirmation

        return bool(await self.push_screen_wait(Confirmation(question, lines)))

    async def attach(self, pane: Pane) -> None:
        """For a user with no tmux client to switch: lend them the terminal."""
        from forkmux.core.runs import focus

        if self.origin.call.pane:
            await self.inform("It is open on another tmux server.", [pane.attach_command()])
        else:
            self.lend_terminal(lambda: focus.go_to(self.origin, pane))

    def lend_terminal(self, borrower: Callable[[], T]) -> T:
        result: Future[T] = Future()
        # Textual takes the terminal back only if the block ends without an exception.
        with self.suspend():
            try:
                result.set_result(borrower())
            except KeyboardInterrupt:
                result.set_exception(ForkmuxError("It was interrupted.", "Try again."))
            except Exception as error:
                result.set_exception(error)
        return result.result()

    def work_ended(self) -> None:
        """Called after each `perform`, whatever its outcome."""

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

    @contextmanager
    def _job(self, doing: str) -> Iterator[Callable[[str], None]]:
        """Yields a way, for any thread, to say how far it has got."""
        job, loop = object(), asyncio.get_running_loop()

        def update(line: str) -> None:
            if job in self._jobs:
                self._jobs[job] = line
                self._show_jobs()

        def show(line: str) -> None:
            with suppress(RuntimeError):  # the user has quit
                loop.call_soon_threadsafe(update, line)

        self._jobs[job] = doing
        update(doing)
        try:
            yield show
        finally:
            del self._jobs[job]
            self._show_jobs()
            self.work_ended()

    def _show_jobs(self) -> None:
        self.say("  ".join(self._jobs.values()), "cyan")
