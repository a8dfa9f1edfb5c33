"""What a fork knows: its parent's history, a brief of it, or nothing."""

from forkmux.agents import Ability, Agent, base
from forkmux.core import App
from forkmux.core.conversations import ConversationState, transcripts
from forkmux.model import NamedTuple, NotFound, UsageError, counted
from forkmux.model.conversation import Context, Settings
from forkmux.model.turns import Turn, turns_to_keep
from forkmux.system import waiting
from forkmux.workflows.fork.request import ForkRequest
from forkmux.workflows.fork.sources import ForkSource

_OR_FRESH = "Start a fresh conversation with --no-fork."
_SAVE_TIMEOUT = 0.5  # seconds; a `!` command, or one in the background, has no call to wait for


class ForkContext(NamedTuple):
    """Gathered before anything is made, so that a fork with no history to get opens nothing."""

    context: Context
    keep: int | None = None  # how many of the parent's turns, if not all
    turns: list[Turn] | None = None  # for another agent; the same one copies its own transcript
    brief: str | None = None


def gather(
    app: App, request: ForkRequest, origin: ForkSource, target: Agent, given: Settings
) -> ForkContext:
    parent = origin.parent
    context = _choose(app, request, parent, target)
    if context is Context.NONE or parent is None:
        if request.at is not None:
            raise UsageError("--at needs a history to cut.", "Leave it out for a fresh start.")
        return ForkContext(Context.NONE)
    if origin.is_parents_call and not request.typed_by_user:
        _await_own_call(parent)
    # From a host come only turns, since an agent acts on much else that its transcript holds.
    source, same = parent.agent, parent.agent.name == target.name and not parent.remote
    if context is Context.HISTORY and same:
        return ForkContext(context, _native_cut(app, request, parent))
    if context is Context.HISTORY:
        target.require(Ability.IMPORT, "Give it a brief, with --context brief.")
    if not parent.remote:
        source.require(Ability.READ, _OR_FRESH)
    takeover = request.takeover
    turns = list(takeover.turns) if takeover else transcripts.turns(app, parent)
    keep = None if request.at is None else turns_to_keep(request.at, len(turns))
    if not turns[:keep]:
        raise NotFound(f"There are no turns of {parent.name} to hand over.", _OR_FRESH)
    cwd = parent.conversation.cwd
    if context is Context.HISTORY:
        return ForkContext(context, keep, turns=portable(app, turns[:keep], target, given, cwd))
    from forkmux.workflows.handover import briefs

    # The summarizer may be on the very account that is at its limit.
    kept, by = turns[:keep], None if takeover else request.summarize or app.config.summarize
    brief = briefs.write(app, kept, source=source.name, cwd=cwd, summarize=by, mask=not same)
    _report_masked(app, brief.secrets)
    return ForkContext(context, keep, brief=_fitted(app, brief.text, target, given, cwd))


def store(
    app: App,
    fork_context: ForkContext,
    parent: ConversationState | None,
    target: Agent,
    transcript: base.NewTranscript,
) -> str | None:
    """Write the fork's history into the target's store, and return its id there."""
    if fork_context.turns is not None:
        return target.writer.create(fork_context.turns, transcript)
    if fork_context.context is Context.HISTORY and parent:
        return target.forker.fork(transcripts.stored(app, parent), transcript, fork_context.keep)
    return None


def _choose(app: App, request: ForkRequest, parent: ConversationState | None, to: Agent) -> Context:
    if request.command is not None:
        return Context.NONE
    if request.context:
        return request.context
    if parent is None:
        app.notice(f"No conversation runs here, so {to.name} starts fresh.")
        return Context.NONE
    takes_brief = to.spec.adapter or to.name in app.config.providers
    if not takes_brief or not (parent.agent.spec.adapter or to.spec.adapter):
        app.notice(f"{to.name} has no adapter, so it starts fresh, without the history.")
        return Context.NONE
    return Context.HISTORY if parent.agent.spec == to.spec else Context.BRIEF


def _await_own_call(parent: ConversationState) -> None:
    """An agent can run a tool before it has saved the message that calls it."""
    if parent.status.is_mid_turn and parent.agent.can(Ability.READ):
        history, handle = parent.agent.history, parent.handle()
        waiting.until(lambda: history.has_saved_call(handle), _SAVE_TIMEOUT, slowest=0.01)


def _native_cut(app: App, request: ForkRequest, parent: ConversationState) -> int | None:
    agent = parent.agent
    agent.require(Ability.FORK, _OR_FRESH)
    if request.worktree:
        agent.require(Ability.FORK_ELSEWHERE, "Add --context brief, or --no-worktree.")
    parent.handle()
    if request.at is None:
        return None
    agent.require(Ability.FORK_AT, "Leave out --at.")
    return turns_to_keep(request.at, len(transcripts.turns(app, parent)))


def portable(app: App, turns: list[Turn], to: Agent, settings: Settings, cwd: str) -> list[Turn]:
    from forkmux.core import budget
    from forkmux.model.handover.digest import response

    size = sum(budget.weight(turn.prompt + response(turn)) for turn in turns)
    limit = budget.for_text(app, to, settings, cwd, size)
    history = budget.fitted_history(turns, limit)
    if history.cut:
        first = counted(history.cut, "turn")
        app.notice(f"The history is over {limit.origin}, so its first {first} went as a digest.")
    _report_masked(app, history.secrets)
    return history.turns


def _fitted(app: App, brief: str, target: Agent, settings: Settings, cwd: str) -> str:
    from forkmux.core import budget

    limit = budget.for_text(app, target, settings, cwd, budget.weight(brief))
    if (fitted := budget.fitted_brief(brief, limit)) != brief:
        app.notice(f"The brief is over {limit.origin}, so its middle was left out.")
    return fitted


def _report_masked(app: App, secrets: int) -> None:
    if secrets:
        app.notice(f"Masked {counted(secrets, 'likely secret')}.")
