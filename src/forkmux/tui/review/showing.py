"""Other ways to look at the change."""

from rich.text import Text

from forkmux.core import App
from forkmux.model import ForkmuxError
from forkmux.model.conversation import command
from forkmux.tui import render
from forkmux.tui.dialogs import Reader
from forkmux.tui.review import authorship, keys, summary
from forkmux.tui.review.screen import ReviewScreen
from forkmux.workflows.review import reading


async def since(screen: ReviewScreen) -> None:
    is_wanted = not screen.state.review.is_since
    with screen.app.keyboard.held():
        await screen.reload(since=is_wanted)
    if is_wanted and not screen.state.review.is_since:
        screen.app.say(
            "You have not reviewed it yet: v marks a file, and S sends comments.", "yellow"
        )


def split(screen: ReviewScreen) -> None:
    screen.split = not screen.split
    screen.show_file()


async def expand(screen: ReviewScreen) -> None:
    document = screen.diff.document
    document.is_expanded = not document.is_expanded
    with screen.app.keyboard.held():
        await screen.colouring.read_lines(document)
    screen.show_file()


def about(screen: ReviewScreen) -> None:
    told = screen.about
    sections = {
        "Task": told and told.task,
        "Conclusion": told and told.conclusion,
        "Take care": "\n".join(summary.warnings(told)),
    }
    lines = []
    for heading, text in sections.items():
        if text:
            lines += [Text(heading, "bold cyan"), *render.prose(text), Text()]
    nothing = [Text("It has had no task, and has said nothing.", "dim")]
    screen.app.push_screen(Reader(screen.conversation.name, lines or nothing, wrap=True))


async def blame(screen: ReviewScreen) -> None:
    from forkmux.present.go_back.blame import lines
    from forkmux.workflows.go_back import blame as blaming

    shown = screen.state.review.shown
    if host := (fork := shown.conversation).host:
        cause = f"The checkpoints of {fork.name}, which tell who wrote a line, are on {host}."
        raise ForkmuxError(cause, f"`{command('log', fork)}` lists what each turn has changed.")
    if (line := authorship.line_of(screen.diff, shown)) is None:
        screen.app.say("Put the cursor on a line that the file has now.", "yellow")
        return

    def read(app: App) -> list[Text]:
        verdict = blaming.blame(app, shown.git, line.path, line.number)
        if verdict.text != line.text:
            raise ForkmuxError(f"{line.path} has changed since it was read.", "R reads it again.")
        return [render.styled(one) for one in lines(verdict)]

    page = await screen.app.perform("Looking", read)
    await screen.app.keyboard.open(lambda: Reader("Who wrote this line", page, wrap=True))


async def edit(screen: ReviewScreen) -> None:
    review, program = screen.state.review, screen.app
    reading.require_files(review.whole, "to edit")
    if not (screen.entry and screen.entry.path):
        raise ForkmuxError("There is no file to edit here.", "Choose one in the list.")
    path, line = screen.entry.path, screen.diff.line_number()
    try:
        program.run_suspended(lambda: reading.edit(program.origin, review.whole, path, line))
    finally:
        await reload(screen)


async def reload(screen: ReviewScreen) -> None:
    with screen.app.keyboard.held():
        await screen.reload(since=screen.state.review.is_since)


def help(screen: ReviewScreen) -> None:
    screen.app.push_screen(Reader("Keys", keys.help_lines()))
