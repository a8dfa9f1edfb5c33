"""A wrapper script or shim that an agent's command runs, and whether it suits a fork."""

import copy
import json
import os
from collections.abc import Mapping, Sequence

from forkmux.agents import Agent, catalog, command_line, registry
from forkmux.agents.kit.flags import Option
from forkmux.agents.spec import matches
from forkmux.agents.wrapping import launchers, wrapper_options, wrapper_scripts
from forkmux.model import Environ
from forkmux.model.conversation import Permission, Settings
from forkmux.system import processes
from forkmux.system.programs import Argv


class Wrapper:
    def __init__(self, agent: Agent, path: str) -> None:
        self.agent, self.path, spec = agent, path, agent.spec
        self.flags = agent.flags
        self.script = wrapper_scripts.read(path, spec, agent.environ)
        # What `restarting` recorded, and what it sees for as long as that agent runs.
        self._record = catalog.recorded_command(spec, agent.environ)
        if path not in self._record.get("argv", ()):
            self._record = {}
        self._seen = json.loads(agent.environ.get(registry.SEEN, "{}")) if self._record else {}
        self.added = wrapper_options.parse(self.flags, self.script.flags)
        if self._seen:
            self.added = [Option(flag, value) for flag, value in self._seen["added"]]

    @property
    def may_be_sandbox(self) -> bool:
        return self._record.get("isolates") or not self.script.direct

    @property
    def may_choose_account(self) -> bool:
        patterns = self.agent.spec.account_variables
        return self.script.branches and any(matches(n, patterns) for n in self.script.variables)

    def copy_at(self, path: str) -> "Wrapper | None":
        """Its copy in another checkout, if that has the files that this one relies on."""
        other = copy.copy(self)
        other.path = path
        other.script = wrapper_scripts.read(path, self.agent.spec, self.agent.environ)

        def found(script: wrapper_scripts.Script) -> list[bool]:
            return [bool(script.program), *map(os.path.exists, script.sourced)]

        return other if os.path.isfile(path) and found(other.script) == found(self.script) else None

    def objection(self, settings: Settings) -> str | None:
        """What it is certain to do against these settings, as the end of a sentence."""
        flags = wrapper_options.clashing(self.flags, self.added, settings)
        if not self._seen and self.script.branches:  # it may not add them this time
            flags = []
        if fixed := [flag for flag in flags if flag not in self.flags.last_wins]:
            return f"adds {', '.join(fixed)}"
        return 'does not pass its arguments on as "$@"' if self.script.splits else None

    def doubt(self, settings: Settings) -> str | None:
        """What it may do against these settings. Only starting it would tell."""
        if flags := wrapper_options.clashing(self.flags, self.added, settings):
            return f"adds {', '.join(flags)}"
        if (rules := self.flags.rules_variable) and rules in self.script.variables:
            own = self.script.variables[rules]
            if any(value != own for value in settings.values(rules)):
                return f"sets {rules}"
        if self.script.moves:
            return "changes folder"
        return "does not pass on all its arguments" if self.script.drops else None

    def agent_behind(self, shell: Mapping[str, str]) -> Agent | None:
        """The same agent without the wrapper, if that loses no sandbox, account or key."""
        agent, script = self.agent, self.script
        argv = self._record.get("behind") or (script.program and [script.program])
        if not script.plain or self.may_be_sandbox or not argv or not os.path.exists(argv[-1]):
            return None
        environ = dict(agent.environ)
        if self._seen:
            environ["PATH"] = self._seen["path"]
        elif self._record:
            environ |= {name: shell.get(name, "") for name in self._record.get("keys", ())}
            if not all(environ[name] for name in self._record.get("keys", ())):
                return None
        elif script.sourced or any(
            name != self.flags.rules_variable and (value is None or environ.get(name) != value)
            for name, value in script.variables.items()
        ):
            return None
        recorded = {"argv": argv, "required": False}
        environ[registry.command_variable(agent.spec)] = json.dumps(recorded)
        command = (*argv, *agent.command[program_length(agent.command) :])
        behind = registry.build(agent.name, agent.spec, command, environ)
        behind.caveat = agent.caveat
        return behind

    def argv(self, wanted: Sequence[str]) -> list[str]:
        """The command to run, so that the agent gets the arguments of `wanted` once each."""
        length = program_length(wanted)
        is_known = self._seen or not self.script.branches
        added = self.added if is_known else []
        runtime = self._record.get("argv", wanted[:length])[:-1]
        return [*runtime, self.path, *wrapper_options.without(self.flags, wanted[length:], added)]

    def deviation(
        self, process: processes.Process, settings: Settings, argv: Argv, environ: Environ, cwd: str
    ) -> str | None:
        """What it did to the agent that it has started, against what that was meant to be."""
        spec, real = self.agent.spec, process.environ()
        if self._record.get("isolates") and not processes.is_isolated(process):
            return "did not set up its sandbox this time"
        if os.path.realpath(process.cwd() or cwd) != os.path.realpath(cwd):
            return "changes folder"
        rules, is_bypass = self.flags.rules_variable, settings.permission is Permission.BYPASS
        held = [rules] if rules and (rules in environ or not is_bypass) else []
        if self._record:
            held += [name for name in {*environ, *real} if matches(name, spec.account_variables)]
        elif self.agent.name != spec.name:  # a provider
            held += [name for name in environ if matches(name, spec.account_variables)]
        names = (name for name in held if not name.startswith(registry.COMMAND))
        if changed := sorted(name for name in names if environ.get(name) != real.get(name)):
            return f"sets {', '.join(changed)}"
        if self.flags.overwritten:
            return None
        return self._argument_deviation(launchers.arguments(process), settings, argv)

    def _argument_deviation(self, arguments: Argv, settings: Settings, argv: Argv) -> str | None:
        ours = wrapper_options.parse(self.flags, self.argv(argv))
        wanted = wrapper_options.parse(self.flags, argv[program_length(argv) :])
        real = wrapper_options.parse(self.flags, arguments)
        left_to_it = [option for option in wanted if option in self.added]
        # A provider's command may have flags for the script itself.
        found = [*real, *wrapper_options.parse(self.flags, self.agent.command)]
        if missing := [option.flag for option in (*ours, *left_to_it) if option not in found]:
            return f"does not pass on {missing[0]} as it is"
        last = {option.flag: option for option in real}
        added = [option for option in real if option not in wanted]
        clashing = wrapper_options.clashing(self.flags, added, settings)
        flags = [f for f in clashing if not (f in self.flags.last_wins and last[f] in wanted)]
        if "only" in self._seen:
            unseen = (str(o.flag) for o in added if o.flag not in self._seen["only"])
            flags = sorted({*flags, *unseen})
        return f"adds {', '.join(flags)}" if flags else None


def program_length(argv: Argv) -> int:
    """How many words at the start of a command name its program, with any runtime."""
    return list(argv).index(command_line.script_in(argv)) + 1
