"""Report a fork's conclusions and changes to its parent. It merges nothing.

The report is RETURN.md in the parent's folder. The parent is told to read it,
and is revived if it is closed. A fork with no worktree brings back its
conclusions alone.

examples:
  forkmux return webapp--codex
"""

from argparse import ArgumentParser, Namespace

from forkmux.cli import output, work
from forkmux.cli.parser import add_json, add_ref
from forkmux.core.app import App
from forkmux.core.conversations.resolve import resolve
from forkmux.present.work import work_warnings
from forkmux.system import paths
from forkmux.workflows.review import hand_back
from forkmux.workflows.review.hand_back import Returned, Review


def configure(parser: ArgumentParser) -> None:
    add_ref(parser, optional=True)
    work.add_timeout(parser)
    add_json(parser)


def run(args: Namespace, app: App) -> int:
    state = resolve(app, args.ref)
    returned = hand_back.hand_back(app, state, timeout=work.timeout(args))
    if args.json:
        output.say_json({"name": state.name, **_as_json(returned)})
    else:
        _show(returned)
    return 0 if returned.delivered else 1


def _show(returned: Returned) -> None:
    told = f", and told {returned.parent.name}" if returned.delivered else ""
    output.say(f"Wrote {paths.short(returned.note)}{told}.")
    if review := returned.review:
        work.say_stat(review.work.files)
        output.say(f"{review.verdict()} Nothing was merged.")
        work.warn(work_warnings(review.work))
    output.table(
        [], [[f"  {line}", (f"# {why}", "dim")] for line, why in returned.commands.items()]
    )


def _as_json(returned: Returned) -> dict[str, object]:
    return {
        "parent": returned.parent.conversation.id,
        "note": str(returned.note),
        "delivered": returned.delivered,
        "conclusion": returned.conclusion,
        "commands": list(returned.commands),
        "work": returned.review and _review_json(returned.review),
    }


def _review_json(review: Review) -> dict[str, object]:
    return work.files_json(review.work.files) | {
        "commits": [commit._asdict() for commit in review.commits],
        "uncommitted": review.uncommitted,
        "strays": review.work.strays,
        "left_out": review.work.left_out,
        "conflicts": review.conflicts,
    }
