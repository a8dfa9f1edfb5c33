"""Making the fork that another machine asks for. Here it is a fork with no parent."""

import tempfile
import time
import zlib
from pathlib import Path
from typing import IO

from forkmux.agents import Ability, Agent, Handle, base, project_files
from forkmux.core import App, journal
from forkmux.core.conversations import tracking, transcripts
from forkmux.core.conversations.snapshot import open_runs
from forkmux.core.conversations.state import closed
from forkmux.core.delivery import deliver
from forkmux.core.hosts import requests
from forkmux.core.hosts.requests import Make
from forkmux.core.runs import opening, panes, wrapped
from forkmux.core.runs.steps import ConversationAdded, TranscriptWritten
from forkmux.core.worktrees import creation
from forkmux.hosting import histories, login, projects, reporting, working
from forkmux.model import ForkmuxError, counted, names, prompts
from forkmux.model.conversation import Conversation, Kind, Permission, Place, Settings
from forkmux.store import database, repositories
from forkmux.store.hosts import receipts
from forkmux.system import programs
from forkmux.workflows.fork import work_dir


def make(
    app: App, request: Make, ignored: IO[bytes], transcript: IO[bytes] | None = None
) -> requests.Made:
    app = login.logged_in(app)
    settings = _within_the_users_rules(app, request)
    is_narrowed, request = settings != request.settings, request._replace(settings=settings)
    with reporting.making(app, request.id):
        if receipts.is_new(app.database, request.id):
            _make(app, request, ignored, transcript)
        elif app.conversations.get(request.id) is None:
            raise ForkmuxError("That fork was called off before it began.", "Try again.")
    prompt = next((message for message in app.messages.to(request.id) if message.submit), None)
    return requests.Made(prompt, is_narrowed)


def _within_the_users_rules(app: App, request: Make) -> Settings:
    """Without a rule that binds its parent, a fork has to ask."""
    spec, settings = app.agents.spec(request.agent), request.settings
    if not (lacked := set(request.rules) - project_files.users_restrictions(spec)):
        return settings
    warning = f"The settings of {spec.title} lack {counted(len(lacked), 'rule')} that you have."
    if request.keeps_mode or (asking := settings.no_wider_than(Permission.ASK)) == settings:
        app.warn(warning)
        return settings
    app.warn(f"{warning} So the fork's mode is ask. Add the rules there, or give --mode.")
    return asking


def _make(app: App, request: Make, ignored: IO[bytes], transcript: IO[bytes] | None) -> None:
    opening.check_room(app, len(open_runs(app)))
    agent, settings = _agent(app, request)
    with journal.begin(app, "fork", f"the fork {request.name}") as steps:
        fork = _with_worktree(
            app, steps, request, _row(app, steps, request, agent, settings), ignored
        )
        placement = panes.Placement(Place.SESSION, fork.name, fork.name)
        wanted = opening.OpenRequest(fork, agent, settings, placement)
        if request.command is None:
            wanted = _with_history(app, steps, request, wanted, transcript)
        opened = opening.open_agent(app, steps, wanted)
    try:
        opening.settle(app, opened)
    except ForkmuxError as error:  # the fork stands
        app.warn(f"{error.cause} {error.hint}")
    for message in deliver.failed(app, fork.id):
        app.warn(f"The prompt did not reach {fork.name}. {message.problem}")
    transcripts.try_to_save(app, opened.state.conversation, opened.state.agent)


def _agent(app: App, request: Make) -> tuple[Agent, Settings]:
    name = request.agent
    if request.command is not None:
        name = "bash" if programs.which("bash", app.environ) else "sh"
    agent = app.agents.get(name, app.environ)
    agent.require_installed()
    settings = agent.settings.spelled_out(request.settings)
    agent, notice = wrapped.suited(app, agent, settings)
    for warning in filter(None, [notice, agent.caveat]):
        app.warn(warning)
    return agent, settings


def _row(
    app: App, steps: journal.Steps, request: Make, agent: Agent, settings: Settings
) -> Conversation:
    steps.record(ConversationAdded(request.id))
    with database.transaction(app.database):
        fork = Conversation(
            id=request.id,
            name=names.unique(request.name, app.conversations.names()),
            agent=agent.name,
            agent_id=None,
            cwd=app.call.cwd,
            created=time.time(),
            kind=Kind.FORK,
            settings=tracking.storable(settings),
            account=agent.account(),
            owned=True,
            depth=request.depth,
            question=request.prompt,
            command=request.command,
        )
        app.conversations.add(fork)
    return fork


def _with_worktree(
    app: App, steps: journal.Steps, request: Make, fork: Conversation, ignored: IO[bytes]
) -> Conversation:
    with projects.lock(app, request.files):
        origin = projects.update(app, request.files)
        if request.trusted:
            repositories.trust(app.database, origin.common, request.trusted)
        config = working.as_far_as_here(request.config, origin)
        commit = request.files.repositories[0].files
        start = creation.Start(origin, commit, request.subfolder, 0, config, base=request.base)
        fork, git = creation.check_out(app, steps, fork, start)
    working.unpack_ignored(app, git, ignored)
    return creation.set_up(app, steps, fork, git, config)


def _with_history(
    app: App,
    steps: journal.Steps,
    request: Make,
    wanted: opening.OpenRequest,
    transcript: IO[bytes] | None,
) -> opening.OpenRequest:
    fork, agent = wanted.conversation, wanted.agent
    place = work_dir.WorkDir(fork.cwd, _about_its_place(request, fork), fork.worktree)
    note = prompts.paragraphs(request.note, place.note)

    def claim(agent_id: str) -> None:
        steps.record(TranscriptWritten(fork.id, agent_id))

    new = base.NewTranscript(fork.cwd, wanted.settings, note, claim)
    agent_id, prompt = None, request.prompt
    if request.copy and transcript:
        agent_id = _copied(app, agent, fork.id, request.copy, transcript, new)
    elif request.turns is not None:
        agent.require(Ability.IMPORT, "Give it a brief, with --context brief.")
        agent_id = agent.writer.create(request.turns, new)
    elif request.brief or prompt:
        prompt = work_dir.kickoff(app, place, note, request.brief, prompt)
    if agent_id:  # the clock cannot tell them from its own, as another machine's has dated them
        inherited = transcripts.turns_if_readable(
            app, closed(app, fork._replace(agent_id=agent_id))
        )
        app.conversations.update(fork.id, last_inherited="".join(t.id for t in inherited[-1:]))
    return wanted._replace(resume=agent_id, prompt=prompt)


def _about_its_place(request: Make, fork: Conversation) -> str:
    assert fork.worktree is not None
    worktree = fork.worktree._replace(origin=request.parents_folder, start=request.start)
    told = fork._replace(worktree=worktree, lane=request.lane)
    there = prompts.in_worktree(request.parent, told, request.config.check, request.turn)
    return prompts.paragraphs(prompts.on_host(request.host), there)


def _copied(
    app: App,
    agent: Agent,
    fork_id: str,
    copy: requests.Copy,
    sent: IO[bytes],
    new: base.NewTranscript,
) -> str:
    """The parent's transcript is put into the agent's store for as long as it takes to fork it."""
    agent.require(Ability.DELETE, "Give it a brief, with --context brief.")
    with app.lock(f"restore-{zlib.crc32(copy.agent_id.encode()):08x}"):
        if own := agent.history.find(copy.agent_id):
            _require_the_same(agent, own, copy)
            return agent.forker.fork(own, new, copy.keep)
        source = Handle(copy.agent_id, new.cwd)
        new.claim(source.id)
        with tempfile.TemporaryDirectory(prefix="forkmux-") as folder:
            histories.assemble(fork_id, copy, sent, Path(folder))
            agent.archive.restore(source, Path(folder))
        made = agent.forker.fork(source, new, copy.keep)
        agent.archive.delete(source)
        return made


def _require_the_same(agent: Agent, own: Handle, copy: requests.Copy) -> None:
    """The two machines may share a home folder, or the user may once have copied it."""
    if "".join(turn.id for turn in agent.history.turns(own)[-1:]) != copy.last_turn:
        cause = f"{agent.spec.title} has another version of that conversation there."
        raise ForkmuxError(cause, f"Delete {own.id} there, or add --context brief.")
