"""The permission mode, model and options that a conversation has now, for its fork to have too."""

import os
import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from forkmux.agents import Handle, Instance, Part, parts
from forkmux.agents.claude import arguments, live, screen, store
from forkmux.agents.kit import flags, option_files, records
from forkmux.agents.kit.records import Record, inside, string
from forkmux.model.conversation import Permission, Settings

_PATH_OPTIONS = (
    *("--add-dir", "--plugin-dir", "--settings", "--mcp-config"),
    *("--system-prompt-file", "--append-system-prompt-file"),
)
_OUTPUT = b'"content":"<local-command-stdout>'  # of a slash command
# What `/effort` and `/model` print when they change it.
_EFFORT_SET = re.compile(
    re.escape(_OUTPUT)
    + rb"(?:Set effort level to |Effort level set to |Set model to [^<]* with \W?)"
    + rb"(auto|low|medium|high|xhigh|max)\b"
)


class SettingsReader(Part, parts.SettingsReader):
    def current(self, handle: Handle | None, instance: Instance | None) -> Settings:
        argv, cwd, entry, box = [], "/", {}, None
        if instance:
            argv, cwd = instance.process.argv[1:], instance.process.cwd() or cwd
            entry = live.holder(self.home, instance, live.entry_of(self.home, instance.process))
            box = screen.box(instance.pane)
        transcript = store.Store(self.agent).locate(handle) if handle else None
        parent = Parent(self.home, transcript, argv, entry)
        if box and box.mode:
            settings = arguments.in_mode(box.mode)
        else:
            settings = parent.recorded_mode(running=instance is not None)
        return parent.options(cwd).in_mode_of(settings)._replace(model=parent.model())

    def mode_since(self, handle: Handle, since: float) -> Settings | None:
        if not (path := store.Store(self.agent).changed_since(handle, since)):
            return None
        # It writes this record as it ends. A fork's copy has none of its parent's.
        last = records.last(path, b'"permissionMode":"')
        is_closing = last.get("type") == "permission-mode"
        return arguments.in_mode(last["permissionMode"]) if is_closing else None


class Parent:
    """A conversation, and the arguments and sessions/ entry of the process that holds it."""

    def __init__(self, home: Path, transcript: Path | None, argv: list[str], entry: Record) -> None:
        self.home = home
        self.transcript = transcript
        self.entry = entry
        # The daemon hands a job to a process that it started earlier, with no arguments.
        self.argv: list[str] = live.job_of(home, entry).get("respawnFlags", argv)

    def recorded_mode(self, *, running: bool) -> Settings:
        """The mode when the screen does not show it."""
        # Shift+Tab is recorded only with the next prompt, so between turns the record may be old.
        certain = not running or self.entry.get("status") == "busy"
        planning = inside(self._last(b'"attachment":{"type":"plan_mode'), "attachment")
        if planning and planning.get("type") != "plan_mode_exit":
            # The model can enter it in the middle of a turn.
            return arguments.in_mode("plan")._replace(assumed=not certain)
        mode = string(self._last(b'"permissionMode":"').get("permissionMode"))
        settings = arguments.in_mode(mode or arguments.starting_mode(self.argv) or "default")
        if certain:
            return settings
        return settings.no_wider_than(Permission.ASK)._replace(assumed=True)

    def model(self) -> str | None:
        """None leaves it to Claude Code, which resumes with the model that answered last."""
        flag = arguments.FLAGS.given(self.argv).get("--model")
        switch = self._own(line for line in self._outputs if _OUTPUT + b"Set model to " in line)
        if switch and _time_of(switch) > _time_of(self._last(b'"role":"assistant"')):
            saved = "your default" in string(inside(switch, "message").get("content"))
            default = records.load(self.home / "settings.json").get("model", "default")
            return default if saved else flag
        if not (flag or switch):
            return None
        attachment = inside(self._last(b'"attachment":{"type":"model"'), "attachment")
        used = records.name(inside(attachment, "identity").get("modelId")) or None
        # An alias says more than the model behind it, as long as it still stands for that model.
        if flag and (not used or flag == "opusplan" or flag.removesuffix("[1m]") in used):
            return flag
        return used

    def options(self, cwd: str) -> Settings:
        """Those that a fork must repeat, with paths that hold in any folder."""
        settings = Settings()
        for flag, value in arguments.FLAGS.parse(self.argv):
            if flag is None or flag not in arguments.FLAGS.repeated:
                continue
            if flag in _PATH_OPTIONS and value is not None:
                if value.lstrip().startswith("{"):
                    settings = option_files.with_private(settings, flag, os.fsencode(value))
                    continue
                if not value.startswith("~"):
                    value = os.path.normpath(os.path.join(cwd, value))
            settings = settings.adding(flags.Option(flag, value).joined)
        return self._with_effort(settings)

    def _with_effort(self, settings: Settings) -> Settings:
        """A resume forgets an effort that was chosen for one conversation only."""
        for line in self._outputs:
            if (chosen := _EFFORT_SET.search(line)) and self._own([line]):
                effort, others = chosen[1].decode(), settings.without("--effort")
                return others if effort == "auto" else others.adding(f"--effort={effort}")
        return settings

    @cached_property
    def _outputs(self) -> list[bytes]:
        """Last first. They are kept, since finding that there is none reads the whole file."""
        return list(self._lines(_OUTPUT))

    def _last(self, mark: bytes) -> Record:
        return self._own(self._lines(mark))

    def _lines(self, mark: bytes) -> Iterable[bytes]:
        return records.lines_from_end(self.transcript, mark) if self.transcript else ()

    def _own(self, lines: Iterable[bytes]) -> Record:
        """The first of these records, if this process wrote it: older ones may be its parent's."""
        record = next((record for record in map(records.parse, lines) if "timestamp" in record), {})
        return record if _time_of(record) * 1000 >= self.entry.get("startedAt", 0) else {}


def _time_of(record: Record) -> float:
    return records.seconds(record.get("timestamp")) or 0
