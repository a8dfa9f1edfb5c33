"""Read a fork's changes, comment on them, and apply what is good.

On a terminal it opens the review screen, where ? lists the keys. For a
conversation with no worktree it shows the checkout's uncommitted changes. With
an option, or in a pipe, it does the same for a script.

Use `diff` when you want only the patch.

examples:
  forkmux review webapp--codex
  forkmux review webapp--codex --comment src/upload.py:88 'this can be None'
  forkmux review webapp--codex --send
  forkmux review webapp--codex --ask claude
"""

import sys

from forkmux.cli import output
from forkmux.cli.verbs import App, Args, Parser, Report
from forkmux.model import UsageError


def configure(parser: Parser) -> None:
    add = parser.add_argument
    parser.add_ref(optional=True)
    parser.add_pairs("--comment", "PATH:LINE TEXT", "comment on a line, or on PATH:FIRST-LAST")
    add("--send", action="store_true", help="send the pending comments as one message")
    add("--list", action="store_true", help="print the files and the comments")
    add("--viewed", action="append", default=[], metavar="PATH", help="mark as viewed")
    add("--ask", metavar="AGENT", help="have it review the change, and leave draft comments")
    add("--keep", action="append", default=[], metavar="ID", help="keep a draft, to be sent")
    add("--drop", action="append", default=[], metavar="ID", help="delete a comment")


def run(args: Args, app: App) -> Report | None:
    if len(args.comment) % 2:
        hint = "Write it as --comment src/app.py:12 'your text'."
        raise UsageError("--comment takes a place and a text.", hint)
    steps = args.comment, args.send, args.viewed, args.ask is not None, args.keep, args.drop
    if output.has_terminal() and not (any(steps) or args.list or args.json):
        _show_screen(app, args.ref)
        return None
    from forkmux.api import commenting
    from forkmux.present import reviews

    review = commenting.review(
        args.ref,
        comments=list(zip(args.comment[::2], args.comment[1::2], strict=True)),
        keep=args.keep,
        drop=args.drop,
        viewed=args.viewed,
        ask=args.ask,
        send=args.send,
        call=app,
    )
    is_brief = any(steps) and not args.list
    return Report(review, reviews.outcome(review) if is_brief else reviews.listing(review))


def _show_screen(app: App, ref: str | None) -> None:
    from forkmux.core.conversations import resolve_work
    from forkmux.workflows.review import reading

    # Threads run git and lay out long files. By default, each hand-over would take 5 ms.
    sys.setswitchinterval(0.0005)
    conversation = resolve_work(app, ref, eldest=True).conversation
    review = reading.read_meanwhile(app, conversation)  # git works while Textual is imported
    from forkmux.tui.review import show

    show(review())
