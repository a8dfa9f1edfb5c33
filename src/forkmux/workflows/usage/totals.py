"""A report's conversations, grouped by topic, race, project, day, agent or model."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache

from forkmux.core.usage import ledger
from forkmux.model import NamedTuple, UsageError
from forkmux.model.conversation import Conversation, Tree
from forkmux.model.go_on.spending import Spender, Spent, Tally, spent
from forkmux.system.git import checkout
from forkmux.workflows.usage.report import Report

GROUPINGS = ("topic", "race", "project", "day", "agent", "model")
_Grouped = Iterator[tuple[str, Spender]]


class Total(NamedTuple):
    name: str
    spenders: list[Spender]
    spent: Spent


def by(report: Report, grouping: str) -> list[Total]:
    """Days are in order. Of any other groups, the dearest comes first."""
    if grouping not in GROUPINGS:
        raise UsageError(f"There are no totals by {grouping!r}.", f"Use {', '.join(GROUPINGS)}.")
    groups = defaultdict(list)
    for key, spender in _grouped(report, grouping):
        if spender.tallies:
            groups[key].append(spender)
    totals = [Total(key, members, spent(members)) for key, members in groups.items()]
    if grouping == "day":
        return sorted(totals, key=lambda total: total.name)
    if grouping == "topic":  # two may have the same name
        roots = {root.id: root.name for root in report.tree.roots()}
        totals = [total._replace(name=roots[total.name]) for total in totals]
    return sorted(totals, key=lambda one: (-(one.spent.priced_cost or 0), -one.spent.tokens))


def _grouped(report: Report, grouping: str) -> _Grouped:
    if grouping == "day":
        return _split(report, lambda tally: tally.day)
    if grouping == "model":
        return _split(report, lambda tally: tally.model or "unnamed")
    if grouping == "race":
        return _by_race(report)
    project = cache(_project)
    keys: dict[str, Callable[[Conversation], str]] = {
        "topic": lambda one: report.tree.root(one).id,
        "project": lambda one: project(_home_folder(report.tree, one)),
        "agent": lambda one: one.agent,
    }
    return ((keys[grouping](spender.conversation), spender) for spender in report.spenders)


def _split(report: Report, key_of: Callable[[Tally], str]) -> _Grouped:
    for spender in report.spenders:
        parts = defaultdict(list)
        for tally in spender.tallies:
            parts[key_of(tally)].append(tally)
        yield from ((key, spender._replace(tallies=part)) for key, part in parts.items())


def _by_race(report: Report) -> _Grouped:
    known = [one for root in report.tree.roots() for one in report.tree.subtree(root)]
    entrants = ((entrant, entrant.race) for entrant in known if entrant.race)
    races = {one.id: race for last, race in entrants for one in ledger.with_earlier(last, known)}
    return ((races[s.conversation.id], s) for s in report.spenders if s.conversation.id in races)


def _home_folder(tree: Tree, conversation: Conversation) -> str:
    """The user's own checkout, for one in a fork's worktree, which may be gone."""
    worktree = next((one.worktree for one in tree.lineage(conversation) if one.worktree), None)
    return worktree.origin if worktree else conversation.cwd


def _project(folder: str) -> str:
    """The main checkout of the repository around a folder, or else that folder.

    It goes by git's files, since there may be hundreds of folders to ask about.
    """
    top = folder
    while not os.path.exists(os.path.join(top, ".git")):
        if top == os.path.dirname(top):
            return folder
        top = os.path.dirname(top)
    try:
        main, is_linked, _ = os.path.normpath(checkout.git_folder(top)).partition(
            "/.git/worktrees/"
        )
    except OSError:
        return top
    return main if is_linked else top
