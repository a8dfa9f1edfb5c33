"""Take a three-minute tour with a practice agent, and no login.

It runs on a private tmux server, in a throwaway home. With no terminal it plays
itself.
"""

import os
import signal
import textwrap
import threading
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import chain

from forkmux.cli import output
from forkmux.cli.verbs import App
from forkmux.model import ForkmuxError
from forkmux.present import cells, failures
from forkmux.workflows.install.demo.screen import NEXT_KEY, QUIT_KEY, DemoScreen
from forkmux.workflows.install.demo.stage import Stage
from forkmux.workflows.install.demo.tour import STEPS, Step

RECOVERS = False
HAS_JSON = False
_END = "That is the tour. To use your own agents, run ./install.sh or `forkmux setup`."

Text = tuple[str, str]  # with its style


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--play", action="store_true", help="play by itself, even on a terminal")


def run(args: Namespace, app: App) -> None:
    for number in (signal.SIGHUP, signal.SIGTERM):  # so that the throwaway home still goes
        signal.signal(number, signal.default_int_handler)
    os.environ["XDG_STATE_HOME"] = os.devnull  # or the user's own log would tell of the tour
    with closing(Stage()) as stage:
        stage.begin()
        if args.play or not output.has_terminal():
            _print_tour(stage)
        else:
            with closing(DemoScreen(stage, os.get_terminal_size())) as screen:
                threading.Thread(target=_guide, args=[stage, screen], daemon=True).start()
                screen.attach(app.environ)
    output.say(_END)


def _print_tour(stage: Stage) -> None:
    for step in STEPS:
        print(*_lines([_title(step), (step.about, "")], 80), sep="\n", flush=True)
        ending = stage.run(step.screen.in_print) if step.screen else ()
        for text in _styled(chain(step.play(stage), ending)):
            print(cells.styled(text), flush=True)
        print()


def _guide(stage: Stage, screen: DemoScreen) -> None:
    with suppress(OSError, ForkmuxError):  # the user has quit
        for step in STEPS:
            _pause(screen, [_title(step), (step.about, "")], "plays this step")
            shown = [_title(step)]
            for text in _play(stage, step):
                shown.append(text)
                _show(screen, [*shown, ("…", "dim")])
            _pause(screen, shown, "ends the tour" if step is STEPS[-1] else "goes on")
        screen.close()


def _play(stage: Stage, step: Step) -> Iterator[Text]:
    try:
        stage.go_home()
        yield from _styled(step.play(stage))
        if step.screen:
            yield from _styled(stage.open_screen(step.screen.command))
            yield step.screen.to_try, ""
    except ForkmuxError as error:  # the user may have changed what this step needs
        yield failures.describe(error), "red"


def _pause(screen: DemoScreen, texts: list[Text], then: str) -> None:
    keys = f"{NEXT_KEY} {then}, {QUIT_KEY} quits. The pane above is yours to try."
    _show(screen, [*texts, (keys, "yellow")])
    screen.await_next()


def _show(screen: DemoScreen, texts: list[Text]) -> None:
    width, height = screen.size()
    screen.show(_lines(texts, width)[-height:])


def _lines(texts: list[Text], width: int) -> list[str]:
    return [
        cells.styled((part, style))
        for text, style in texts
        for line in text.splitlines()
        for part in textwrap.wrap(line, width, break_on_hyphens=False)
    ]


def _title(step: Step) -> Text:
    return f"{STEPS.index(step) + 1}/{len(STEPS)}  {step.title}", "bold"


def _styled(texts: Iterator[str]) -> Iterator[Text]:
    return ((text, "cyan" if text.startswith(("$ ", "> ")) else "") for text in texts if text)
