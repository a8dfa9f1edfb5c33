"""Print a few pages for whoever takes a conversation over.

The goal, decisions, current state, gotchas, next steps and files. By default it
is made of quotations, and no model is called. Likely secrets are masked.

Use `digest` when the reader needs every turn.

examples:
  forkmux brief api-docs
  forkmux brief api-docs --summarize codex
"""

from forkmux.cli import output, source
from forkmux.cli.verbs import App, Args, Parser, Report
from forkmux.present import handover
from forkmux.workflows.handover import briefs

RECOVERS = False


def configure(parser: Parser) -> None:
    source.add_source(parser)
    writer = parser.add_mutually_exclusive_group()
    about = "have an agent write it, with one model call "
    about += "(default: `summarize` in the config, else the conversation's own)"
    writer.add_argument("--summarize", nargs="?", const="", metavar="AGENT", help=about)
    about = "call no model, whatever the config says"
    writer.add_argument("--no-summarize", action="store_true", help=about)
    parser.add_argument("--no-mask", action="store_true", help="leave likely secrets in")


def run(args: Args, app: App) -> None:
    agents = app.agents.names(with_practice=True)
    if args.source is None and args.summarize and args.summarize not in agents:
        args.source, args.summarize = args.summarize, ""  # it was `--summarize REF`
    agent, turns, cwd = source.load(args, app)
    summarizer = None if args.no_summarize else args.summarize or app.config.summarize
    if args.summarize is not None:
        summarizer = summarizer or agent
    mask = not args.no_mask
    brief = briefs.write(app, turns, source=agent, cwd=cwd, summarize=summarizer, mask=mask)
    output.show(args, Report(handover.brief_json(agent, brief), [brief.text.rstrip()]))
    source.note_masked(brief.secrets)
