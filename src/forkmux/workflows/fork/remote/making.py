"""Having a host make the fork, with one request that it carries out whole or not at all."""

from contextlib import suppress
from functools import partial

from forkmux.agents import project_files
from forkmux.core import App, journal, remote_forks
from forkmux.core.conversations import ConversationState, Snapshot, transcripts
from forkmux.core.hosts import connection, reports, requests, unanswered
from forkmux.core.project import sendable, trust
from forkmux.core.worktrees import creation, mirrors, pushing
from forkmux.core.worktrees.creation import Start
from forkmux.model import ForkmuxError, NamedTuple, prompts, secrets
from forkmux.model.conversation import Context, Conversation, Message, Permission
from forkmux.model.hosts import Unreachable
from forkmux.store.hosts.tables import RemoteFork, RemoteForks
from forkmux.system import waiting
from forkmux.system.ssh import archives, blocks
from forkmux.workflows.fork import context, planning
from forkmux.workflows.fork.context import ForkContext
from forkmux.workflows.fork.planning import ForkPlan
from forkmux.workflows.fork.remote import staying, transcript
from forkmux.workflows.fork.remote.steps import Asked


class Made(NamedTuple):
    state: ConversationState
    parent: ConversationState | None
    prompt: Message | None = None
    is_narrowed: bool = False  # the host has said so


def make(app: App, plan: ForkPlan) -> Made:
    if plan.request.start is None:
        cause = "This folder is not in a git repository, so its files cannot go to a host."
        raise ForkmuxError(cause, "Run `git init` there.")
    while True:
        with unanswered.attempt(app, *_fingerprint(plan, plan.request.start)) as attempt:
            if not attempt.is_repeat:
                return _make(app, plan, plan.request.start, attempt.id)
            if earlier := _made_earlier(app, attempt.id):
                return earlier


def _fingerprint(plan: ForkPlan, start: Start) -> list[object]:
    """A successor is the same only while the one that it replaces has not gone on."""
    request, parent = plan.request, plan.source.parent
    where = [request.host, parent and parent.conversation.id, str(start.git.top), start.ref]
    task = [request.prompt, request.command, request.name, request.race, request.lane, request.at]
    how = [plan.inherited.agent.name, request.model, request.mode, request.bypass, request.context]
    if takeover := request.takeover:
        how += [*(turn.id for turn in takeover.turns[-1:]), start.git.tree(start.commit)]
        task[2] = None  # the earlier try has taken the name that is made for it
    return ["fork", *where, *task, *how]


def _made_earlier(app: App, key: str) -> Made | None:
    if (fork := app.conversations.get(key)) is None:
        return None

    def is_settled() -> bool:
        asked = requests.Look((key,), doubtful=(key,))
        if key in connection.ask(app, fork.host or "", asked, requests.Looked).unmade:
            if reports.of(app, fork).report is None:
                remote_forks.forget_unmade(app, key)
            return True
        return reports.of(app, fork).report is not None

    with app.progress_if_slow(f"Waiting for {fork.host}, which is still making {fork.name}"):
        waiting.until(is_settled, None, first=0.3, slowest=1)
    if app.conversations.get(key) is None:
        return None
    app.notice(f"The command that was cut had made {fork.name}, so no second fork was made.")
    snapshot, parent = Snapshot(app), app.conversations.get(fork.parent or "")
    return Made(snapshot.of(fork), parent and snapshot.of(parent))


def _make(app: App, plan: ForkPlan, start: Start, key: str) -> Made:
    host = plan.host or ""
    source = start.source if start.source and not mirrors.is_mirror(start.source) else start.git
    known, copy = _history(app, plan)
    ignored = sendable.allowed(app, host, source)
    archived = [archives.pack(source.top, ignored)]
    staying.explain_once(app, host, start, known.context, ignored)
    needed, project = [start.base] if start.base else [], mirrors.project_of(app, start.git)
    shipment = pushing.gather(start.git, project, start.commit, needed, start.source)
    agent = None if plan.request.command else plan.inherited.agent.name
    cut: BaseException | None = None
    with journal.begin(app, "fork", f"a fork onto {host}") as steps:
        parent, fork = planning.add_rows(app, steps, plan, key)
        plan = plan._replace(source=plan.source._replace(parent=parent))
        send = partial(pushing.send, app, host, shipment, agent, copy.contents if copy else ())
        fork, had = creation.mirror(app, steps, fork, start, project, meanwhile=send)
        if copy:
            archived.append(blocks.pack(copy, without=set(had.blocks)))
        staying.note_explained(app, host)
        asked = _request(app, plan, fork, shipment.files, known, copy)
        steps.record(Asked(key))
        RemoteForks(app.database).add(RemoteFork(key, host))
        try:
            call = connection.begin(app, host, asked, requests.Made, archived)
            with suppress(ForkmuxError):  # the host is at work, so nothing may roll this back now
                staying.report_files(app, host, start, source, ignored)
            prompt, is_narrowed = call.result()
        except BaseException as error:
            is_refusal = isinstance(error, ForkmuxError) and not isinstance(error, Unreachable)
            if is_refusal and reports.of(app, fork).report is None:
                raise
            cut = error  # the operation stands, since the host may have its fork
    if isinstance(cut, Unreachable):
        cut.cause += f" It may or may not have made {fork.name}."
        cut.hint = "Run the same command again. It makes no second fork."
    if cut:
        raise cut
    if is_narrowed:
        app.conversations.set_settings(key, fork.settings.no_wider_than(Permission.ASK))
    return Made(Snapshot(app).of(fork), parent, prompt, is_narrowed)


def _history(app: App, plan: ForkPlan) -> tuple[ForkContext, blocks.Blocks | None]:
    """What it knows, and the transcript itself if that can go."""
    known, parent = plan.context, plan.source.parent
    if parent is None or known.context is Context.NONE:
        return known, None
    if known.context is Context.HISTORY and known.turns is None:
        if copy := transcript.exported(app, parent):
            return known, copy
        app.notice(
            "The history goes without its tools' output, as it is too long or cannot be masked."
        )
        agent, settings = plan.inherited.agent, plan.inherited.settings
        turns = transcripts.turns(app, parent)[: known.keep]
        known = known._replace(turns=context.portable(app, turns, agent, settings, app.call.cwd))
    values = transcript.known_secrets(app, parent)

    def masked(text: str) -> str:
        mask = secrets.masker_for([text], values)
        return mask(text) if mask else text

    cleaned = known.turns and [turn.with_texts(masked) for turn in known.turns]
    return known._replace(turns=cleaned, brief=known.brief and masked(known.brief)), None


def _request(
    app: App,
    plan: ForkPlan,
    fork: Conversation,
    files: requests.Files,
    known: ForkContext,
    copy: blocks.Blocks | None,
) -> requests.Make:
    request, parent, start = plan.request, plan.source.parent, plan.request.start
    assert start is not None
    is_agents = plan.inherited.depth and known.context is not Context.NONE
    note = prompts.YOU_ARE_THE_FORK if is_agents else None
    spec = plan.inherited.agent.spec
    is_same_kind = parent and parent.agent.spec == spec
    project_file = trust.read(start.git)
    is_trusted = project_file and trust.is_trusted(app, start.git, project_file)
    return requests.Make(
        id=fork.id,
        name=fork.name,
        agent=fork.agent,
        settings=plan.inherited.settings,
        depth=fork.depth,
        lane=fork.lane,
        files=files,
        subfolder=start.subfolder,
        base=start.base or start.commit,
        config=start.config,
        trusted=project_file.digest if project_file and is_trusted else None,
        host=fork.host or "",
        parent=parent.name if parent else None,
        parents_folder=_parents_folder(parent, start),
        start=start.ref,
        turn=start.turn,
        note=request.takeover.note if request.takeover else note,
        copy=_copy(app, parent, known, copy) if parent and copy else None,
        turns=None if known.turns is None else tuple(known.turns),
        brief=known.brief,
        prompt=request.prompt,
        command=request.command,
        rules=tuple(project_files.users_restrictions(spec)) if is_same_kind else (),
        keeps_mode=request.mode is not None or bool(request.bypass),
    )


def _copy(
    app: App, parent: ConversationState, known: ForkContext, copy: blocks.Blocks
) -> requests.Copy:
    last = "".join(turn.id for turn in transcripts.turns_if_readable(app, parent)[-1:])
    return requests.Copy(parent.handle().id, known.keep, last, copy.files)


def _parents_folder(parent: ConversationState | None, start: Start) -> str:
    """As the history names it."""
    if parent and parent.report:
        return parent.report.worktree
    return str((start.source or start.git).top)
