"""The one fork operation."""

from forkmux.agents import Ability, Agent, base
from forkmux.core import App, journal
from forkmux.core.conversations import ConversationState, limits, transcripts
from forkmux.core.delivery import deliver
from forkmux.core.runs import opening, panes
from forkmux.core.runs.steps import TranscriptWritten
from forkmux.model import ForkmuxError, NamedTuple, prompts
from forkmux.model.conversation import Context, Conversation, Message, Place, Status
from forkmux.workflows.fork import context, inheritance, planning, work_dir
from forkmux.workflows.fork.planning import ForkPlan
from forkmux.workflows.fork.request import ForkRequest
from forkmux.workflows.fork.work_dir import WorkDir


class Forked(NamedTuple):
    state: ConversationState
    parent: ConversationState | None
    context: Context
    beside_user: bool  # it is in the session that the user, or the calling agent, is in
    mode: str | None = None  # a sentence on what it may do, unless that has been reported
    prompt: Message | None = None
    hint: str | None = None  # to show in passing, and never as something to dismiss
    files_after: int | None = None  # the turn whose files it has, unless it has today's


def fork(app: App, request: ForkRequest) -> Forked:
    return carry_out(app, planning.make_plan(app, request))


def carry_out(app: App, plan: ForkPlan) -> Forked:
    if plan.host:
        return _on_host(app, plan)
    request, source, parent = plan.request, plan.source, plan.source.parent
    summary = f"a fork of {parent.name}" if parent else "a fresh fork"
    with journal.begin(app, "fork", summary) as steps:
        parent, conversation = planning.add_rows(app, steps, plan)
        place = work_dir.prepare(app, steps, request, conversation)
        conversation = conversation._replace(
            cwd=place.cwd, worktree=place.worktree, port=place.port
        )
        wanted = _open_request(plan, conversation)
        if request.command is None:
            wanted = _with_history(app, steps, plan, place, wanted)
        opened = opening.open_agent(app, steps, wanted)
        if request.id:  # the other operation cannot go on without it, and would close its pane
            opening.require_started(app, opened)
        prompt = next((m for m in app.messages.to(conversation.id) if m.submit), None)
    try:
        mode = _report(app, plan)
        _show(app, request, opened.state)
    finally:  # the fork stands, so its first prompt must reach it whatever happens here
        opening.settle(app, opened)
    _follow_up(app, opened, parent)
    if parent and place.shared_folder:
        work_dir.warn_parent(app, parent, opened.state, hears_us=source.is_parents_call)
    inside_tmux = app.call.pane or (source.caller and source.caller.pane)
    beside = bool(inside_tmux and source.anchor and source.anchor.session == opened.pane.session)
    hint = None if plan.inherited.depth else work_dir.init_hint(app, request)  # not for an agent
    turn = request.start.turn if request.start else None
    return Forked(opened.state, parent, plan.context.context, beside, mode, prompt, hint, turn)


def _on_host(app: App, plan: ForkPlan) -> Forked:
    from forkmux.core.delivery import notifications
    from forkmux.workflows.fork.remote import making

    state, parent, prompt, is_narrowed = making.make(app, plan)
    if is_narrowed:
        plan = plan._replace(inherited=plan.inherited._replace(mode=None))
    mode = _report(app, plan)
    if state.status is Status.WAITING:
        app.notice(f"{state.name} waits for you to answer a dialog.")
    if prompt:
        notifications.expect_answer(app, state)
    if parent:
        transcripts.try_to_save(app, parent.conversation, parent.agent)
    turn = plan.request.start.turn if plan.request.start else None
    return Forked(state, parent, plan.context.context, False, mode, prompt, files_after=turn)


def _open_request(plan: ForkPlan, conversation: Conversation) -> opening.OpenRequest:
    request, source = plan.request, plan.source
    session = f"child-{source.owner.pid}" if request.place is Place.PANE else conversation.name
    return opening.OpenRequest(
        conversation,
        plan.inherited.agent,
        plan.inherited.settings,
        panes.Placement(request.place, conversation.name, session, source.anchor, request.split),
        owner=source.owner,
        tied=request.tied,
        root=None if request.tied else opening.root_to_follow(conversation, source.snapshot),
        is_counted=request.takeover is None,
    )


def _with_history(
    app: App, steps: journal.Steps, plan: ForkPlan, place: WorkDir, wanted: opening.OpenRequest
) -> opening.OpenRequest:
    """Write what it knows into its agent's store, or else into its first prompt."""
    known, note, takeover = plan.context, place.note, plan.request.takeover
    if takeover:
        note = prompts.paragraphs(takeover.note, note) if place.worktree else takeover.note
    elif plan.inherited.depth and known.context is not Context.NONE:
        note = prompts.paragraphs(prompts.YOU_ARE_THE_FORK, note)

    def claim(agent_id: str) -> None:
        steps.record(TranscriptWritten(wanted.conversation.id, agent_id))

    transcript = base.NewTranscript(place.cwd, wanted.settings, note, claim)
    agent_id = context.store(app, known, plan.source.parent, wanted.agent, transcript)
    prompt, prefill = _own_words(plan.request, wanted.agent)
    if agent_id is None and (known.brief or prompt):
        prompt = work_dir.kickoff(app, place, note, known.brief, prompt)
    return wanted._replace(resume=agent_id, prompt=prompt, prefill=prefill)


def _own_words(request: ForkRequest, agent: Agent) -> tuple[str | None, str | None]:
    """What the user asked to be sent, and what to be left in the input box."""
    if request.excerpt is None:
        return request.prompt, None
    quoted = f'Re "{request.excerpt}": '
    if request.prompt:
        return quoted + request.prompt, None
    agent.require(Ability.PREFILL, "Ask a question with the excerpt.")
    return None, quoted


def _report(app: App, plan: ForkPlan) -> str | None:
    """Tell what may surprise. Returns the sentence on its mode, unless that has been told."""
    request, parent, inherited = plan.request, plan.source.parent, plan.inherited
    for warning in filter(None, [*inherited.warnings, inherited.agent.caveat]):
        app.warn(warning)
    # Only now, as the fork's start should not wait for the parent's transcript to be read.
    is_on_its_account = parent and parent.is_open and parent.agent.name == inherited.agent.name
    may_be_limited = is_on_its_account and not (plan.is_limited or plan.host)
    if parent and may_be_limited and limits.of(app, parent):
        planning.warn_if_limited(app, inherited.agent)
    if parent and parent.agent.spec != inherited.agent.spec and not request.command:
        inheritance.warn_of_unshared_rules(app, parent, inherited)
    if inherited.mode and (inherited.mode.surprising or request.race):
        app.notice(inherited.mode.statement)
        return None
    return inherited.mode.statement if inherited.mode else None


def _show(app: App, request: ForkRequest, state: ConversationState) -> None:
    if request.focus and state.is_open and not app.call.by_agent:
        from forkmux.core.runs import focus

        try:
            focus.show(app, state)
        except ForkmuxError as error:
            app.warn(f"{state.name} is open, but you could not be taken there. {error.cause}")


def _follow_up(app: App, opened: opening.Opened, parent: ConversationState | None) -> None:
    state = opened.state
    prompted = any(message.submit for message in app.messages.to(state.conversation.id))
    if prompted and state.pane and not state.pane.in_sight:
        from forkmux.core.delivery import notifications

        notifications.expect_answer(app, state)
    if opened.start is opening.Start.AT_DIALOG:
        app.notice(f"{state.name} waits for you to answer a dialog.")
    for message in deliver.failed(app, state.conversation.id):
        app.warn(f"The prompt did not reach {state.name}. {message.problem}")
    if parent and parent.agent.spec.forgets_mode:
        from forkmux.core.runs import mode_watch

        mode_watch.start(app, parent)
    for member in filter(None, [state, parent]):
        transcripts.try_to_save(app, member.conversation, member.agent)
