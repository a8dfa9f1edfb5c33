"""The adapter for Codex."""

import json

from forkmux.agents import Adapter, Home, Part, parts
from forkmux.agents.base import LONGEST_ARGUMENT, Claims, Launch, LaunchRequest, NewTranscript
from forkmux.agents.codex import arguments, permissions, screen
from forkmux.agents.codex.arguments import FLAGS
from forkmux.agents.kit.flags import Option


class Launcher(Part, parts.Launcher):
    def prepare(self, request: LaunchRequest, claims: Claims) -> LaunchRequest:
        """Codex cannot be given the id of a fresh conversation, so it resumes an empty one."""
        if request.id:
            return request
        new = NewTranscript(request.cwd, request.settings, None, claims.transcript)
        return request._replace(id=self.agent.writer.create([], new))

    def launch(self, request: LaunchRequest) -> Launch:
        cwd, settings, prompt = request.cwd, request.settings, request.prompt
        program, providers = arguments.split(self.agent.command)
        if request.id and self._has_to_join_daemon(request.id, request):
            return Launch([*program, "resume", *FLAGS.words(providers), request.id], request.id)
        mode = settings.mode
        if not mode and settings.permission is not None:
            mode = permissions.mode_for(settings.permission)
        ours = [
            # The daemon would give tools another pane's variables, and outlive a tied child.
            Option("--no-daemon"),
            Option("--cd", cwd),
            Option("--config", f"tui.terminal_title={json.dumps(screen.TITLE_ITEMS)}"),
            *([Option("--model", settings.model)] if settings.model else []),
            *([Option("--config", "allow_login_shell=false")] if request.keeps_path else []),
            *FLAGS.parse([*mode, *settings.options]),
        ]
        replaced = {argument.key for argument in ours} | set(FLAGS.mode_flags if mode else ())
        replaced -= {"--enable", "--disable", "--add-dir"}
        kept = [argument for argument in providers if argument.key not in replaced]
        if settings.narrowed:
            kept = [argument for argument in kept if not permissions.is_grant(argument)]
        given = list(dict.fromkeys([*kept, *ours]))
        if arguments.value(given, "--sandbox") == "read-only":  # Codex refuses the two together
            given = [argument for argument in given if argument.flag != "--add-dir"]
        thread, argv = request.id, [*program, *FLAGS.words(given)]
        if thread:
            argv = [*program, "resume", *FLAGS.words(given), thread]
        # As an argument, `!touch x` would be run.
        if prompt and not prompt.startswith("!") and len(prompt.encode()) <= LONGEST_ARGUMENT:
            return Launch([*argv, "--", prompt], thread, took_text=True)
        return Launch(argv, thread)

    def _has_to_join_daemon(self, thread: str, request: LaunchRequest) -> bool:
        """The daemon outlives its pane and keeps the thread, which no other Codex can then open."""
        from forkmux.agents.codex.observing import is_in_daemon

        # There the thread keeps the settings that it has, so it could not be narrowed.
        return not request.settings.narrowed and is_in_daemon(self.home, thread)


ADAPTER = Adapter(
    home=Home("CODEX_HOME", ".codex"),
    has_skills=True,
    flags=FLAGS,
    launcher=Launcher,
    observer="forkmux.agents.codex.observing:Observer",
    settings=permissions.SettingsReader,
    rules=permissions.Rules,
    input="forkmux.agents.codex.delivery:Input",
    history="forkmux.agents.codex.history:History",
    writer="forkmux.agents.codex.writing:Writer",
    archive="forkmux.agents.codex.history:History",
    backend="forkmux.agents.codex.backend:Backend",
    asker="forkmux.agents.codex.backend:Backend",
    integration="forkmux.agents.codex.features:Integration",
    meter="forkmux.agents.codex.usage:Meter",
)
