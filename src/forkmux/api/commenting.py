"""Reviewing a conversation's changes: comments, viewed files and second opinions."""

from collections.abc import Sequence

from forkmux.api.serving import Caller, serving
from forkmux.core import App
from forkmux.core.conversations import ConversationState, resolve_work
from forkmux.model import forkmux_words, names
from forkmux.model.conversation import Context, Permission
from forkmux.model.review.comments import Stage, parse_place
from forkmux.present import messages, reviews
from forkmux.workflows.review import changesets, comments as commenting, opinions, reading, viewing


def review(
    ref: str | None = None,
    *,
    comments: Sequence[tuple[str, str]] = (),
    keep: Sequence[str] = (),
    drop: Sequence[str] = (),
    viewed: Sequence[str] = (),
    ask: str | None = None,
    send: bool = False,
    call: Caller = None,
) -> reviews.Review:
    """A conversation's changed files and the comments on them, after these steps.

    Each of `comments` is a place, such as "app.py:12" or "app.py:12-14", and its text. `keep` and
    `drop` take the ids of comments, and `viewed` takes paths. `ask` names an agent for a second
    opinion, whose findings a later call returns as drafts. `send` sends what is pending.
    """
    with serving(call) as app:
        state = resolve_work(app, ref, eldest=True)
        whole = changesets.of(app, state.conversation)
        news = opinions.collect(app, whole)
        for sentence in filter(None, map(reviews.of_opinion, news)):
            app.notice(sentence)
        reviewers = [one.reviewer for one in news if one.is_awaited]
        # All is looked up first, so that a mistake changes nothing.
        written = [commenting.at(app, whole, parse_place(place), text) for place, text in comments]
        kept = [commenting.with_id(app, whole, key) for key in keep]
        dropped = [commenting.with_id(app, whole, key) for key in drop]
        files = changesets.named(app, whole, viewed)
        for comment in [*written, *(c for c in kept if c.stage is Stage.DRAFT)]:
            commenting.save(app, comment._replace(stage=Stage.PENDING))
        for comment in dropped:
            commenting.drop(app, comment)
        for file in files:
            viewing.mark_viewed(app, whole, file)
        if ask is not None:
            reviewers.append(second_opinion(app, state, whole, ask))
        message = _send(app, state, whole) if send else None
        return reviews.review(reading.of(app, whole, since=False), reviewers, message)


def _send(app: App, state: ConversationState, whole: changesets.Changeset) -> messages.Message:
    from forkmux.core.runs import sending

    sent = commenting.send(app, whole, reviewed=whole)
    return messages.message(state, sending.require_not_failed(state, sent))


def second_opinion(
    app: App, state: ConversationState, whole: changesets.Changeset, agent: str
) -> str:
    """Open a read-only side fork that knows only the task and the diff. Returns its name."""
    from forkmux.workflows.fork.fork import fork
    from forkmux.workflows.fork.request import BRANCH

    request = opinions.request(app, whole, reading.task_of(app, state), agent)
    task = f"Review the changes of {state.name}."
    side_fork = BRANCH._replace(
        source=state,
        focus=False,
        agent=agent,
        context=Context.NONE,
        mode=Permission.READ_ONLY,
        name=names.unique(f"{state.name[:80]}--review", app.conversations.names()),
        prompt=forkmux_words.marked(request, task),
    )
    reviewer = fork(app, side_fork).state.conversation
    opinions.expect(app, whole, reviewer, task)
    return reviewer.name
