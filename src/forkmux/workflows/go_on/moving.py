"""`continue --host`: a conversation goes on on another machine, or comes back to this one.

The successor is an ordinary fork until it stands, so a cut connection leaves the other as it was.
"""

import os
import re
import time

from forkmux.agents import Ability, Agent
from forkmux.core import App, accounts
from forkmux.core.attention import summaries
from forkmux.core.call import Question
from forkmux.core.conversations import ConversationState, Snapshot, successors
from forkmux.core.conversations.snapshot import look_again
from forkmux.core.hosts import requests, wishes
from forkmux.core.project import trust
from forkmux.core.runs import sending, succession, wrapped
from forkmux.core.worktrees import changes, exclusive, merging, rule_files
from forkmux.core.worktrees.checkouts import checkouts_of
from forkmux.core.worktrees.creation import Start
from forkmux.model import Declined, ForkmuxError, NeedsUser, UsageError, few, forkmux_words, names
from forkmux.model.conversation import Context, Conversation, Kind, Place
from forkmux.model.handover import takeover
from forkmux.model.hosts import LOCAL, Unreachable
from forkmux.store import checks, database
from forkmux.system.git import checkout, diffs, filters
from forkmux.workflows.fork import fork
from forkmux.workflows.fork.request import ForkRequest, Takeover
from forkmux.workflows.go_on import handing_on, standing
from forkmux.workflows.go_on.request import Continued, ContinueRequest, InUse
from forkmux.workflows.go_on.standing import Standing


def move(app: App, state: ConversationState, request: ContinueRequest) -> Continued:
    old = state.conversation
    host = None if request.host == LOCAL else request.host or old.host
    agent = app.agents.get(request.agent or old.agent, app.environ)
    if (host, agent.name, request.model, request.mode) == (old.host, old.agent, None, None):
        hint = "Name another machine with --host, such as `local`, or another agent with --to."
        raise UsageError(f"{state.name} runs in {old.agent} on {host} already.", hint)
    before = standing.of(app, state, request.timeout)
    waiting = [one.text for one in sending.undelivered(app, state, "pending") if one.submit]
    forked = fork.fork(app, _fork_request(app, before, request, agent, host))
    new, state = forked.state.conversation, forked.parent or state
    _require_unchanged(app, before._replace(state=state), new)
    _hand_over(app, state.conversation, new)
    successor = Snapshot(app).of(app.conversations.get(new.id) or new)
    _close(app, state)
    for text in waiting:
        try:
            sending.send(app, successor, text)
        except ForkmuxError as error:
            app.warn(f"{error.cause} This was waiting for {state.name}:\n{text}")
    return Continued(successor, state, forked.prompt, forked.mode)


def _require_unchanged(app: App, before: Standing, new: Conversation) -> None:
    try:
        standing.require_unchanged(app, before)
    except Unreachable:  # it had not gone on a moment ago, and another try would double the fork
        return
    except InUse as error:
        error.cause = f"{before.state.name} is in use, so {new.name} is only a fork of it."
        error.hint = "Stop or remove the one that you do not want."
        raise


def _close(app: App, old: ConversationState) -> None:
    if host := old.conversation.host:
        wish = requests.Wish(old.conversation.id, requests.Fate.CLOSED, time.time())
        wishes.tell(app, host, wish)
    else:
        sending.undelivered(app, old, "discard")
        handing_on.close(app, look_again(app, old))


def _fork_request(
    app: App, before: Standing, request: ContinueRequest, agent: Agent, host: str | None
) -> ForkRequest:
    state, old = before.state, before.state.conversation
    earlier = (one for one in successors.predecessors(app, old) if one.host is None)
    at_home = None if host else next((one for one in earlier if one.agent == agent.name), None)
    own = accounts.recorded_agent(app, at_home) if at_home else agent
    start = _start(app, old, request, None if host else own)
    previous = state.agent.spec.title
    at_limit = before.limit is not None
    words = takeover.for_successor(previous, before.unfinished, at_limit=at_limit, moved=True)
    words = summaries.without_secrets(words, [app.call.environ, state.agent.environ])
    is_same = agent.name == old.agent
    # In the same agent it has the very history, and needs no more than its new place.
    is_told = bool(before.unfinished) or not is_same
    prompt = request.prompt
    if before.unfinished:
        prompt = forkmux_words.marked(words, prompt)
    note = words if is_told and not before.unfinished else None
    return ForkRequest(
        Kind.FORK,
        Place.SESSION,
        worktree=True,
        source=state,
        agent=agent.name,
        context=Context.HISTORY if agent.can(Ability.IMPORT) else Context.BRIEF,
        name=request.name or _name(app, old, host),
        lane=old.lane,
        model=request.model,
        mode=request.mode,
        prompt=prompt,
        start=start,
        takeover=Takeover(before.history, note, at_home, unattended=False),
        host=host,
    )


def _name(app: App, old: Conversation, host: str | None) -> str:
    places = "|".join(re.escape(name) for name in (*app.config.hosts, LOCAL))
    stem = re.sub(rf"--({places})(-\d+)?\Z", "", old.name)[:60]
    return names.unique(f"{stem}--{host or LOCAL}", app.conversations.names())


def _start(
    app: App, old: Conversation, request: ContinueRequest, agent_here: Agent | None
) -> Start | None:
    """A fork's work stays its work, with the same parent's checkout to go back to.

    `agent_here` is given if it is coming home.
    """
    if old.worktree is None:
        return None  # as for any fork
    _require_no_fork_of_its_files(app, old)
    checkouts = checkouts_of(app, old, pull=False)
    config = trust.config(app, checkouts.parent)

    def finished(require_idle: exclusive.RequireIdle) -> changes.Work:
        work = changes.measured(checkouts, merging.finished_work(app, checkouts))
        require_idle()
        merging.checkpoint(checkouts, work.commit)
        return work

    work = exclusive.run(app, checkouts, [], request.timeout, finished)
    if old.host and work.left_out:
        app.warn(f"These stay on {old.host}, as they are other repositories: {few(work.left_out)}")
    subfolder, base = os.path.relpath(old.cwd, old.worktree.path), old.worktree.base
    start = Start(checkouts.parent, work.commit, subfolder, 0, config, old.worktree.start)
    start = start._replace(base=checkouts.fork.run("rev-parse", base), source=checkouts.fork)
    if agent_here is None:
        return start
    _agree_to_commands(app, work, subfolder, agent_here, yes=request.yes)
    if config.setup and work.files:
        app.notice(
            "The set-up runs before the fork's changes arrive. `exec --setup` runs it again."
        )
    return start._replace(commit=work.merge_base, work=work.commit)


def _require_no_fork_of_its_files(app: App, old: Conversation) -> None:
    """Their work would be applied to the worktree that it leaves behind."""
    top = old.worktree.path if old.worktree else None
    if forks := [
        c.name for c in app.conversations.all() if c.worktree and c.worktree.origin == top
    ]:
        cause = f"{old.name} cannot move while it has forks with worktrees: {few(forks)}."
        raise ForkmuxError(cause, "Apply their work and remove them, and try again.")


def _agree_to_commands(
    app: App, work: changes.Work, subfolder: str, agent: Agent, *, yes: bool
) -> None:
    """An agent runs its project's hooks and servers as it starts, and git runs a filter."""
    old, parent = work.checkouts.conversation, work.checkouts.parent
    changed = diffs.paths(parent, work.merge_base, work.commit)
    running = rule_files.runnable(parent.top, subfolder, changed)
    running += [name for name in filters.named_files(parent) if name in changed]
    if wrapper := wrapped.wrapper_of(agent):  # a worktree's own copy of it is what runs there
        scripts = [wrapper.path, *wrapper.script.sourced]
        running += [name for name in changed if any(one.endswith(f"/{name}") for one in scripts)]
    if yes or not running:
        return
    cause = f"{old.name} has changed {few(running, 5)} on {old.host}, which can run commands here."
    if app.call.ask is None:
        hint = f"Read that with `{work.checkouts.command('diff')}`, and add --yes to go ahead."
        raise NeedsUser(cause, hint)
    if not app.call.ask(Question(f"{cause} Go on?")):
        raise Declined


def _hand_over(app: App, old: Conversation, new: Conversation) -> None:
    tops = [one.worktree and checkout.at(one.worktree.path, app.environ) for one in (old, new)]
    if tops[0] and tops[1] and (command := checks.command_of(tops[0])) is not None:
        checks.assign(tops[1], command)
    with database.transaction(app.database):
        app.conversations.update(new.id, continues=old.id)
        succession.hand_over(app, old, new, moved=True)
    if tops[0] and new.worktree:  # whose base it has now: none of the work is its own any more
        tops[0].set_ref(new.worktree.base, tops[0].resolve("HEAD"))
