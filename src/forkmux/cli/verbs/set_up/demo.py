"""Take a short tour, with a practice agent that needs no login.

It runs on a private tmux server, in a throwaway home. With no terminal it plays itself.
"""

import os
import signal
import sys
import textwrap
import threading
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from contextlib import closing, suppress
from typing import TextIO

from forkmux.cli import output
from forkmux.cli.verbs import App
from forkmux.model import ForkmuxError
from forkmux.present import cells, failures
from forkmux.workflows.install.demo.screen import NEXT_KEY, QUIT_KEY, DemoScreen
from forkmux.workflows.install.demo.tour import Tour

RECOVERS = False
HAS_JSON = False
_END = "That is the tour. To use forkmux with your own agents, run ./install.sh or `forkmux setup`."


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--play", action="store_true", help="play by itself, even on a terminal")


def run(args: Namespace, app: App) -> None:
    for number in (signal.SIGHUP, signal.SIGTERM):  # so that the throwaway home still goes
        signal.signal(number, signal.default_int_handler)
    with closing(Tour()) as tour:
        tour.begin()
        if args.play or not output.has_terminal():
            _narrate(tour, sys.stdout, 80, lambda prompt: None)
            return
        size = os.get_terminal_size()
        with closing(DemoScreen(tour, size)) as demo_screen:
            guide = [tour, demo_screen, size.columns]
            threading.Thread(target=_guide, args=guide, daemon=True).start()
            demo_screen.attach(app.environ)
    output.say(_END)


def _guide(tour: Tour, demo_screen: DemoScreen, width: int) -> None:
    # An OSError means that the user has quit.
    with suppress(OSError, ForkmuxError), open(demo_screen.guide, "w", 1, "utf-8") as screen:

        def pause(prompt: str) -> None:
            keys = f"{NEXT_KEY} {prompt}, {QUIT_KEY} quits. The pane above is yours to try."
            print(cells.styled((keys, "yellow")), end="", file=screen, flush=True)
            demo_screen.await_next()
            print("\r\x1b[K", end="", file=screen, flush=True)

        try:
            _narrate(tour, screen, width, pause)
        except ForkmuxError as error:  # the user may have changed what a step needs
            print(failures.describe(error), file=screen)
        pause("ends the tour")
        demo_screen.close()


def _narrate(tour: Tour, screen: TextIO, width: int, pause: Callable[[str], None]) -> None:
    steps = tour.steps()
    for number, step in enumerate(steps, 1):
        print(cells.styled((f"\n{number}/{len(steps)}  {step.title}", "bold")), file=screen)
        print(textwrap.fill(step.about, width), file=screen, flush=True)
        pause("plays this step")
        for text in filter(None, step.play()):
            style = "cyan" if text.startswith(("$ ", "> ")) else ""
            print(cells.styled((text, style)), file=screen, flush=True)
        if number < len(steps):
            pause("goes on")
    print(f"\n{textwrap.fill(_END, width)}", file=screen)
