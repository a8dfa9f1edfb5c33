"""What the tools that forkmux replaces have left behind that gets in its way."""

import re
from collections.abc import Iterator
from pathlib import Path

from forkmux.core import App
from forkmux.model import ForkmuxError, NamedTuple
from forkmux.model.edits import JsonItem, OwnFile
from forkmux.store import setup_record
from forkmux.system import installation, programs, tmux_config
from forkmux.system.editing import dotfiles
from forkmux.system.paths import short
from forkmux.workflows.install.setup import plan

_OLDER_TOOL = re.compile(r"(?<![\w-])(lemux|forklane|agent-child)\b")


class OldTool(NamedTuple):
    what: str
    remedy: str
    shadows: bool = False  # it runs when the user means forkmux


def find(app: App) -> list[OldTool]:
    return list(dict.fromkeys([*_programs(), *_tmux_keys(), *_in_agents(app)]))


def _programs() -> Iterator[OldTool]:
    for name in installation.PROGRAMS:
        if (found := programs.which(name)) and not installation.is_on_path(name):
            ours = short(installation.program(name))
            what = f"`{name}` runs {short(found)}, which shadows {ours}."
            yield OldTool(what, f"Delete or rename {short(found)}.", shadows=True)


def _tmux_keys() -> Iterator[OldTool]:
    for path in tmux_config.candidates():
        if found := _mention(path, r"\s*(bind|set-hook|# *>>>)"):
            tool, line = found
            what = f"{short(path)}, line {line}: {tool}'s keys are still there, and ours give way."
            yield OldTool(what, "Delete its lines, restart tmux, and run `forkmux setup`.")


def _in_agents(app: App) -> Iterator[OldTool]:
    record = setup_record.load()
    ours = {receipt.path for receipt in record.receipts} if record else set()
    for name in app.agents.names():
        features = plan.agent_features(app.agents.get(name, app.environ))
        for edit in (edit for feature in features for edit in feature.edits):
            if isinstance(edit, JsonItem) and (found := _mention(edit.path, r'.*"command"')):
                what = f"{short(edit.path)}, line {found[1]}: {found[0]}'s hooks still run."
                yield OldTool(what, "Delete them, unless you still use that tool.")
            is_foreign = isinstance(edit, OwnFile) and str(edit.path) not in ours
            if is_foreign and (text := _text(edit.path)) and "forkmux" not in text:
                what = f"{short(edit.path)} is another tool's, and stands where ours goes."
                yield OldTool(what, "`forkmux setup` replaces it, and --uninstall brings it back.")


def _mention(path: Path, start: str) -> tuple[str, int] | None:
    """The older tool that a line with this start names, and the line's number."""
    for number, line in enumerate(_text(path).splitlines(), 1):
        if re.match(start, line) and "forkmux" not in line and (tool := _OLDER_TOOL.search(line)):
            return tool[1], number
    return None


def _text(path: Path) -> str:
    try:
        return dotfiles.read(path).text or ""
    except (ForkmuxError, OSError):
        return ""  # `setup` says what is wrong with it
