"""Keeping what hosts have said of their forks, for when they cannot be asked."""

import json
import time
from collections.abc import Sequence

from forkmux.core import App
from forkmux.model import one_line, printable
from forkmux.model.conversation import Conversation
from forkmux.model.hosts import records
from forkmux.model.hosts.reports import Presence, Remote, Report
from forkmux.store import database
from forkmux.store.hosts.tables import Hosts, RemoteFork, RemoteForks

_CURRENT = 20  # seconds for which a report is taken to be true
_REWRITE_AFTER = 10  # seconds. Each write has an open dashboard look at everything again
_CLOCK_DOUBT = 5  # seconds by which the clocks must differ before that is corrected
_LONGEST_TASK = 2000


def keep(app: App, host: str, reports: Sequence[Report], their_time: float) -> None:
    if not reports:
        return
    forks, now = RemoteForks(app.database), time.time()
    changed = []
    for report in reports:
        old = forks.get(report.id)
        if old is None or old.host != host:
            continue
        if old.report is None and report.presence is not Presence.THERE:
            continue
        report = _tidied(report)
        # The offset stays as it is while it can, or the same news would get a new time.
        offset = now - their_time
        if abs(offset - old.clock_offset) < _CLOCK_DOUBT:
            offset = old.clock_offset
        if _replaces(report, old, now):
            changed.append((report, offset))
    if changed:
        with database.transaction(app.database):
            for report, offset in changed:
                if (old := forks.get(report.id)) and _replaces(report, old, now):
                    text = json.dumps(records.plain(report))
                    forks.update(report.id, report=text, seen=now, clock_offset=offset)


def _replaces(report: Report, old: RemoteFork, now: float) -> bool:
    """One reply may overtake another. "Idle" from before a message would pass for its answer."""
    if old.report is None or (old.seen or 0) < now - _REWRITE_AFTER:
        return True
    stored = records.typed(Report, json.loads(old.report))
    return report.made >= stored.made and report._replace(made=stored.made) != stored


def of(app: App, conversation: Conversation) -> Remote:
    host, fork = conversation.host or "", RemoteForks(app.database).get(conversation.id)
    if fork is None or fork.report is None or fork.seen is None:
        return Remote(None, None, is_current=False)
    report = _by_our_clock(fork)
    if host not in app.config.hosts:
        return Remote(report, fork.seen, is_current=False)
    is_recent = time.time() - fork.seen < _CURRENT or not report.is_open
    known = Hosts(app.database).get(host)
    return Remote(report, fork.seen, is_recent and not (known and known.failed))


def worktree_of(app: App, conversation: Conversation) -> str:
    """The path on its host, for what an agent is told."""
    report = of(app, conversation).report
    return report.worktree if report else ""


def _by_our_clock(fork: RemoteFork) -> Report:
    report, offset = records.typed(Report, json.loads(fork.report or "")), fork.clock_offset
    if news := report.attention:
        resets = news.resets and news.resets + offset
        report = report._replace(attention=news._replace(since=news.since + offset, resets=resets))
    return report._replace(last_active=report.last_active and report.last_active + offset)


def _tidied(report: Report) -> Report:
    news = report.attention
    return report._replace(
        agent_id=report.agent_id and one_line(report.agent_id, 200),
        cwd=printable(report.cwd[:4096]),
        worktree=printable(report.worktree[:4096]),
        branch=one_line(report.branch, 200),
        task=report.task and report.task[:_LONGEST_TASK],
        attention=news and news._replace(detail=one_line(news.detail, 400)),
    )
