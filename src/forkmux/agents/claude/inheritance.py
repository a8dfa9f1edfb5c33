"""The permission mode, model and options that a conversation has now, for its fork to have too."""

import os
from pathlib import Path

from forkmux.agents.claude import arguments, live
from forkmux.agents.claude.store import records_from_end
from forkmux.agents.kit import records
from forkmux.agents.kit.records import Record
from forkmux.model.settings import Permission, Settings

_PATH_OPTIONS = (
    *("--add-dir", "--plugin-dir", "--settings", "--mcp-config"),
    *("--system-prompt-file", "--append-system-prompt-file"),
)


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
        planning = self._last(b'"attachment":{"type":"plan_mode').get("attachment")
        if planning and planning["type"] != "plan_mode_exit":
            # The model can enter it in the middle of a turn.
            return arguments.in_mode("plan")._replace(assumed=not certain)
        mode = self._last(b'"permissionMode":"').get("permissionMode")
        settings = arguments.in_mode(mode or arguments.starting_mode(self.argv) or "default")
        if certain:
            return settings
        return settings.no_wider_than(Permission.ASK)._replace(assumed=True)

    def model(self) -> str | None:
        """None leaves it to Claude Code, which resumes with the model that answered last."""
        flag = arguments.value_of("--model", self.argv)
        switch = self._last(b'"content":"<local-command-stdout>Set model to ')
        if switch and switch["timestamp"] > self._last(b'"role":"assistant"').get("timestamp", ""):
            saved = "your default" in switch["message"]["content"]
            return (
                records.load(self.home / "settings.json").get("model", "default") if saved else flag
            )
        if not (flag or switch):
            return None
        attachment = self._last(b'"attachment":{"type":"model"').get("attachment", {})
        used: str | None = attachment.get("identity", {}).get("modelId")
        # An alias says more than the model behind it, as long as it still stands for that model.
        if flag and (not used or flag == "opusplan" or flag.removesuffix("[1m]") in used):
            return flag
        return used

    def options(self, cwd: str) -> tuple[str, ...]:
        """Each is one word, so that a list of values cannot swallow what follows it."""
        words = []
        for name, values in arguments.repeated(self.argv):
            if name in _PATH_OPTIONS:
                values = tuple(_as_path(value, cwd) for value in values)
            words += [f"{name}={value}" for value in values] or [name]
        return tuple(words)

    def _last(self, mark: bytes) -> Record:
        """The last record with `mark`, if this process wrote it: older ones may be its parent's."""
        found = records_from_end(self.transcript, mark) if self.transcript else ()
        record = next((record for record in found if "timestamp" in record), {})
        written = records.seconds(record.get("timestamp")) or 0
        return record if written * 1000 >= self.entry.get("startedAt", 0) else {}


def _as_path(value: str, cwd: str) -> str:
    """A path that holds in any folder. Inline JSON can carry keys, so it goes to a private file."""
    if value.lstrip().startswith("{"):
        from forkmux.agents.kit import option_files

        return option_files.private(os.fsencode(value))
    return value if value.startswith("~") else os.path.normpath(os.path.join(cwd, value))
