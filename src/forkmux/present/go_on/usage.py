"""A report of tokens and costs."""

import time
from collections.abc import Iterator, Sequence

from forkmux.core.conversations import ConversationState
from forkmux.model import NamedTuple, counted, one_line
from forkmux.model.conversation import Tree
from forkmux.model.go_on.limits import clock
from forkmux.model.go_on.spending import Spender, Spent, Standing, spent
from forkmux.present import shapes
from forkmux.present.cells import Aside, Cell, Lines, Table
from forkmux.present.go_on import spending
from forkmux.system import paths
from forkmux.workflows.usage import report as reports, totals
from forkmux.workflows.usage.report import Report

LATEST = 15  # topics that are listed, unless all are asked for
_FIGURES = ["INPUT", "CACHED", "OUTPUT", "COST"]


class Tokens(NamedTuple):
    input: int  # all that was not read from the cache
    cached: int
    output: int  # with reasoning


class Billing(NamedTuple):
    """What lies behind a cost."""

    replies: int
    cache_write: int  # the part of the input that was written to the cache
    priced_cost: float | None  # of the replies whose price is known
    unpriced_models: tuple[str, ...]
    equivalent: bool  # it is what the makers' APIs would charge, and not what was paid
    subscription: bool


class Context(NamedTuple):
    tokens: int
    window: int | None
    percent: int | None


class Quota(NamedTuple):
    used_percent: float
    window_minutes: int | None
    resets: float | None
    seen: float


class Usage(NamedTuple):
    conversation: shapes.Conversation
    tokens: Tokens
    cost: float | None  # in US dollars. None unless every reply's price is known
    billing: Billing
    context: Context | None
    quotas: tuple[Quota, ...]


class UsageTotal(NamedTuple):
    name: str
    tokens: Tokens
    cost: float | None
    billing: Billing
    conversations: tuple[str, ...]  # their ids
    removed: int  # how many more it includes, which have been removed


def figures(used: Spent) -> tuple[Tokens, float | None, Billing]:
    prices = used.priced_cost, used.unpriced_models, used.is_equivalent, used.on_subscription
    billing = Billing(used.replies, used.cache_write, *prices)
    return Tokens(used.input, used.cached, used.output), used.cost, billing


def context(standing: Standing) -> Context | None:
    if standing.context is None:
        return None
    return Context(standing.context, standing.room, standing.percent_full)


def record(spender: Spender, state: ConversationState) -> Usage:
    # To learn the task of each one that is long closed, a report would have to read them all.
    shape = shapes.conversation(state) if state.tracked or state.is_open else shapes.bare(state)
    quotas = tuple(Quota(*one) for one in spending.current_quotas(spender.standing))
    return Usage(shape, *figures(spent([spender])), context(spender.standing), quotas)


def as_json(usage: Usage) -> dict[str, object]:
    """A conversation with further keys."""
    further = usage._asdict()
    del further["conversation"]
    return usage.conversation._asdict() | further


def total(one: totals.Total) -> UsageTotal:
    ids = tuple(member.conversation.id for member in one.spenders if not member.is_removed)
    return UsageTotal(one.name, *figures(one.spent), ids, len(one.spenders) - len(ids))


def conversations(report: Report, *, latest: int | None) -> Lines:
    """The topic that spent last comes last, next to the total."""
    if not report.spenders:
        yield "Nothing has been spent."
        return
    topics = _topics(report)
    earlier = [spender for topic in topics[: -latest if latest else 0] for spender in topic]
    removed = [spender for spender in report.spenders if spender.is_removed and spender.tallies]
    rows = [_sum_row(f"{len(earlier):,} earlier", earlier, "dim")] if earlier else []
    for topic in topics[-latest if latest else 0 :]:
        rows += _topic_rows(topic)
    if removed:
        rows.append(_sum_row(f"{len(removed):,} removed", removed, "dim"))
    whole, first = spent(report.spenders), reports.day_before(0)
    if len(rows) > 1:
        rows.append(_sum_row("Total", report.spenders, "bold"))
    midnight = _midnight()
    today = [reports.since(one, first) for one in report.spenders if one.last >= midnight]
    if 0 < spent(today).tokens < whole.tokens:
        rows.append(_sum_row("Today", today, "bold"))
    yield _aligned(["NAME", "AGENT", *_FIGURES, "CONTEXT", "LAST"], rows, range(2, 7))
    yield from _notes(report, whole)
    if earlier:
        yield Aside(f"These are the latest {counted(LATEST, 'topic')}. --all lists every one.")


def grouped(report: Report, grouping: str, groups: Sequence[totals.Total]) -> Lines:
    if not groups:
        yield "No race has spent anything." if grouping == "race" else "Nothing has been spent."
        return
    rows: list[list[Cell]] = [
        [one_line(paths.short(one.name), 200), f"{len(one.spenders):,}", *_cells(one.spent)]
        for one in groups
    ]
    members = [spender for one in groups for spender in one.spenders]
    whole, count = spent(members), len({spender.conversation.id for spender in members})
    if len(rows) > 1:
        rows.append([(text, "bold") for text in ("Total", f"{count:,}", *_cells(whole))])
    yield _aligned([grouping.upper(), "CONVERSATIONS", *_FIGURES], rows, range(1, 6))
    yield from _notes(report, whole)


def _topics(report: Report) -> list[list[Spender]]:
    topics: dict[str, list[Spender]] = {}
    for spender in report.spenders:
        if not spender.is_removed:
            one = spender.conversation
            topics.setdefault(report.tree.root(one).id if one.parent else one.id, []).append(
                spender
            )
    return sorted(topics.values(), key=lambda topic: max([spender.last for spender in topic]))


def _topic_rows(topic: Sequence[Spender]) -> Iterator[list[Cell]]:
    spenders = {spender.conversation.id: spender for spender in topic}
    tree = Tree(spender.conversation for spender in topic)
    for guide, one in (row for top in tree.roots() for row in tree.outline(top)):
        spender = spenders[one.id]
        name, last = guide + one_line(one.name, 100), (_when(spender.last), "dim")
        yield [name, one.agent, *_cells(spent([spender])), spending.context(spender.standing), last]


def _sum_row(label: str, spenders: Sequence[Spender], style: str) -> list[Cell]:
    return [(text, style) for text in (label, "", *_cells(spent(spenders)))] + ["", ""]


def _cells(used: Spent) -> list[str]:
    if not used.tokens:
        return [*"----"]
    return [*map(spending.tokens, (used.input, used.cached, used.output)), spending.cost(used)]


def _aligned(headings: list[str], rows: list[list[Cell]], figures: range) -> Table:
    """With the figures to the right of their columns."""
    for column in figures:
        cells = [(c, "") if isinstance(c := row[column], str) else c for row in rows]
        width = max(len(headings[column]), *(len(text) for text, _ in cells))
        headings[column] = headings[column].rjust(width)
        for row, (text, style) in zip(rows, cells, strict=True):
            row[column] = text.rjust(width), style
    return Table(headings, rows, spare=("LAST", "CONTEXT"))


def _notes(report: Report, whole: Spent) -> Lines:
    notes = [*spending.marks_explained(whole), *_quota_lines(report.spenders)]
    if notes:
        yield ""
    yield from ((note, "dim") for note in notes)


def _quota_lines(spenders: Sequence[Spender]) -> Iterator[str]:
    """For each account, as the conversation that heard of it last has it."""
    telling = (spender for spender in spenders if spender.standing.quotas)
    latest = {}
    for spender in sorted(telling, key=lambda spender: spender.standing.quotas[0].seen):
        latest[spender.conversation.agent] = spender.standing
    for agent, standing in latest.items():
        for quota in spending.current_quotas(standing):
            yield f"{agent}: {spending.quota(quota)} (as of {clock(quota.seen, time.time())})."


def _when(moment: float) -> str:
    if not moment:
        return ""
    return time.strftime("%H:%M" if moment >= _midnight() else "%b %d", time.localtime(moment))


def _midnight() -> float:
    return time.mktime((*time.localtime()[:3], 0, 0, 0, 0, 0, -1))
