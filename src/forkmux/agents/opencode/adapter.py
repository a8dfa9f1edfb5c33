"""The adapter for OpenCode.

A running OpenCode is asked through our plugin (bridge.py) if it has loaded that, and else read
from its pane (screen.py).
"""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from forkmux.agents.base import (
    Agent,
    Handle,
    Handover,
    HookCall,
    Instance,
    Launch,
    LaunchRequest,
    Login,
    NewTranscript,
    Observation,
    Stored,
)
from forkmux.agents.kit import keyboard, plan_copies
from forkmux.agents.kit.records import Record
from forkmux.agents.opencode import (
    arguments,
    bridge,
    commands,
    exports,
    history,
    plans,
    screen,
    store,
)
from forkmux.agents.opencode.copies import Copy
from forkmux.model.conversation import Status
from forkmux.model.edits import Feature
from forkmux.model.errors import ForkmuxError, NotFound, Unsupported
from forkmux.model.settings import Permission, Settings
from forkmux.model.turns import Turn
from forkmux.system import files, processes
from forkmux.system.processes import Process

_UNFINDABLE = (
    "Its pane does not tell which conversation it shows. Give that a name of its own with "
    "/rename, or run `forkmux setup` and restart OpenCode."
)
_PICKUP = 10  # seconds within which OpenCode starts on a prompt that it has stored
_LONGEST_TURN = 24 * 3600


class OpenCode(Agent):
    mode_switches = arguments.AUTO
    mode_options = ("--agent",)

    def _folder(self, variable: str, default: str) -> Path:
        home = self.environ.get("HOME") or Path.home()
        return Path(self.environ.get(variable) or Path(home, default), "opencode").absolute()

    def _store(self) -> AbstractContextManager[store.Store]:
        name = self.environ.get("OPENCODE_DB") or "opencode.db"
        return store.reading(self._folder("XDG_DATA_HOME", ".local/share") / name)

    # A running agent

    def observe(self, instance: Instance) -> Observation | None:
        process, pane = instance
        if not arguments.is_interactive(process.argv[1:]):
            return None
        cwd = process.cwd() or "/"
        if link := bridge.find(process):
            return link.observation(cwd)
        shown = _screen(instance)
        if not (pane and shown.drawn):
            starting = pane is not None and "--mini" not in process.argv
            return Observation(None, Status.UNKNOWN, cwd, starting, why_no_id=_UNFINDABLE)
        with self._store() as kept:
            # Without its own title, the pane has whatever an earlier program left.
            title = "" if self.environ.get("OPENCODE_DISABLE_TERMINAL_TITLE") else pane.title
            session = screen.session_shown(kept, title, shown)
            if not (found := session and kept.find(session)):
                empty = title == "OpenCode" and not shown.openings
                why = bridge.NO_MESSAGE if empty else _UNFINDABLE
                moved = empty and bool(arguments.value_of(process.argv, "--session"))
                return Observation(None, shown.status, cwd, why_no_id=why, moved=moved)
            idle = shown.status is Status.IDLE
            about_to = idle and kept.prompted_since(found.id, time.time() - _PICKUP)
        return Observation(found.id, Status.BUSY if about_to else shown.status, found.cwd)

    def caller_id(self, nearest: Process, environ: Mapping[str, str]) -> str | None:
        """Tools are told no id, but the store has each call that is under way."""
        if environ.get("OPENCODE_PID") != str(nearest.pid):
            return None
        link = bridge.find(nearest)
        with self._store() as kept:
            calls = kept.running_commands(time.time() - _LONGEST_TURN)
            if link:
                calls = [call for call in calls if call[0] in link.state.get("working", ())]
            if not link or len({session for session, _ in calls}) > 1:
                line = [processes.myself(), *processes.myself().ancestors()]
                shells = [process.argv for process in line if process.ppid == nearest.pid]
                calls = [call for call in calls if any(call[1] in argv for argv in shells)]
            callers = {kept.root(session) for session, _ in calls}
        return callers.pop() if len(callers) == 1 else None

    def settings(self, handle: Handle | None, instance: Instance | None) -> Settings:
        words = instance.process.argv[1:] if instance else []
        link = bridge.find(instance.process) if instance else None
        if link and link.choice().agent and (not handle or handle.id == link.state.get("id")):
            return arguments.as_settings(link.choice(), words, self.environ)
        chosen = arguments.given(words)._replace(auto=False)
        with self._store() as kept:
            said = kept.last_first(handle.id) if handle else ()
            last = next((info for info in said if info.get("role") == "user"), None)
        if last and last["agent"] != arguments.NO_AGENT:
            chosen = arguments.Choice(last["agent"], arguments.model_of(last))
        # Tab changes the agent, and that is recorded only with the next prompt.
        if instance and not link and (shown := _screen(instance)).agent:
            same = shown.agent.lower() == (chosen.agent or "").lower()
            agent = chosen.agent if same else shown.agent.lower()
            chosen = chosen._replace(agent=agent, auto=shown.auto)
        return arguments.as_settings(chosen, words, self.environ)

    def spelled_out(self, settings: Settings) -> Settings:
        rules = arguments.for_settings(settings, self.environ)[1]
        others = [option for option in settings.options if not option.startswith(arguments.RULES)]
        return settings._replace(options=(*others, *(f"{k}={v}" for k, v in rules.items())))

    def narrowed(self, settings: Settings, level: Permission) -> Settings:
        return arguments.without_grants(settings.with_permission(level))

    def with_limits_of(self, settings: Settings, other: Settings) -> Settings:
        return arguments.with_denials_of(settings, other)

    def crashed(self, pid: int) -> bool:
        return bridge.left_behind(pid)

    def draft(self, instance: Instance) -> str | None:
        link = bridge.find(instance.process)
        return link.state.get("draft") if link else _screen(instance).draft

    def deliver(self, instance: Instance, text: str) -> Handover:
        if link := bridge.find(instance.process):
            return link.send(text, submit=True)
        return keyboard.submit(self, instance, screen.as_words(text))

    def prefill(self, instance: Instance, text: str) -> bool:
        if link := bridge.find(instance.process):
            return bool(link.send(screen.as_words(text), submit=False))
        return keyboard.fill(self, instance, screen.as_words(text))

    # Opening a conversation

    def fork(self, source: Handle, new: NewTranscript, keep: int | None) -> str:
        with self._store() as kept:
            session = kept.session(source.id)
            if not kept.count(source.id):
                raise NotFound("That OpenCode conversation is empty.", "Send it a message first.")
            rules = session.get("permission", ())
            if new.settings.narrowed:
                rules = [rule for rule in rules if rule.get("action") != "allow"]
            if plan := self._plan_for_fork(session, new):
                new = new._replace(note="\n\n".join(filter(None, [new.note, plan.note()])))
            copy = Copy(session["title"], new, rules)
            copy.info |= plan.naming if plan else {}
            written = self._add(copy, new, copy.forked(session, kept.messages(source.id), keep))
        if plan:
            plan_copies.make(written, plan.parents, plan.own)
        return written

    def _plan_for_fork(self, session: Record, new: NewTranscript) -> plans.Plan | None:
        data, now = self._folder("XDG_DATA_HOME", ".local/share"), int(time.time() * 1000)
        planning = arguments.choice(new.settings).agent == "plan"
        return plans.for_fork(session, data, new.cwd, now, planning=planning)

    def create(self, turns: Sequence[Turn], new: NewTranscript) -> str:
        copy = Copy(turns[0].prompt if turns else "", new)
        return self._add(copy, new, copy.composed(turns))

    def _add(self, copy: Copy, new: NewTranscript, messages: Iterable[history.Message]) -> str:
        new.claim(copy.id)
        count = commands.add(self, copy.info, messages, new.cwd)
        with self._store() as kept:
            # An import can report success and have stored nothing.
            if kept.find(copy.id) and kept.count(copy.id) == count:
                return copy.id
        raise ForkmuxError(
            "OpenCode imported the conversation, but its database does not hold it.",
            "Run `forkmux doctor --selftest`. If `opencode db path` is not opencode.db, "
            "set OPENCODE_DB to that path.",
        )

    def context_window(self, settings: Settings, cwd: str) -> int | None:
        model = settings.model or arguments.given(self.command).model
        return commands.context_window(self, model, cwd)

    def launch(self, request: LaunchRequest) -> Launch:
        words, env = arguments.for_settings(request.settings, self.environ)
        if request.id:
            words.append(f"--session={request.id}")
        # `--prompt` is dropped on a resume, and on a fresh start it can be read as a command.
        argv = [*self.command_for(request.settings), *words]
        return Launch(argv, request.id, env | bridge.variables(self.environ))

    def is_interactive(self, words: Sequence[str]) -> bool:
        return arguments.is_interactive(words)

    # Its store

    def has(self, handle: Handle) -> bool:
        return self.find(handle.id) is not None

    def find(self, agent_id: str) -> Handle | None:
        with self._store() as kept:
            return kept.find(agent_id)

    def stored(self, known: Mapping[str, Handle] = {}) -> Iterator[Stored]:
        with self._store() as kept:
            return iter(list(kept.stored()))

    def turns(self, handle: Handle) -> list[Turn]:
        with self._store() as kept:
            return history.turns(kept.session(handle.id), kept.messages(handle.id))

    def read_file(self, path: Path) -> list[Turn] | None:
        return exports.read(path)

    def export(self, handle: Handle, folder: Path) -> None:
        with self._store() as kept:
            # Deleting a session also deletes those of its subagents.
            spec = {f"{member}.json": kept.session(member) for member in kept.spec(handle.id)}
            for name, session in spec.items():
                with files.replacing(folder / name) as file:
                    exports.write(file, session, kept.messages(session["id"]))
        for old in folder.glob("ses*.json"):
            if old.name not in spec:
                old.unlink()
        plan_copies.export(handle.id, folder)

    def restore(self, handle: Handle, folder: Path) -> None:
        if not (folder / f"{handle.id}.json").exists():
            raise NotFound(f"No copy of {handle.id} was kept.", "It cannot be brought back.")
        plan_copies.restore(handle, folder)
        # Its own file goes last, so that `has` is true only of a whole family.
        for path in sorted(folder.glob("ses*.json"), key=lambda path: path.stem == handle.id):
            commands.load(self, path, handle.cwd)

    def delete(self, handle: Handle) -> None:
        plan_copies.delete(handle.id, self.environ)
        if self.has(handle):
            commands.delete(self, handle.id)

    # Everything else

    def login_state(self) -> Login:
        return commands.login_state(self)

    def login_command(self) -> Sequence[str]:
        return (*commands.program(self), "auth", "login")

    def ask_once(self, prompt: str, timeout: float) -> str:
        with self._store() as kept:
            if kept.uses_console():
                # That login is in the database. Without it, another vendor would get the prompt.
                raise Unsupported(
                    "OpenCode cannot make an unsaved call with a Console account.",
                    "Name another agent.",
                )
        return commands.ask_once(self, prompt, timeout)

    def features(self, hook: Sequence[str]) -> list[Feature]:
        return bridge.features(self._folder("XDG_CONFIG_HOME", ".config"), hook)

    def skills_folder(self) -> Path:
        return self._folder("XDG_CONFIG_HOME", ".config") / "skills"

    def read_hook(self, payload: Mapping[str, Any]) -> HookCall | None:
        text = payload.get("child")
        return HookCall(text, payload.get("session")) if isinstance(text, str) else None


def _screen(instance: Instance) -> screen.Screen:
    return screen.parse(instance.pane.capture() if instance.pane else "")
