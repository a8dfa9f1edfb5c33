"""What an import would add. Whatever forkmux has already stays as it is."""

import os
from collections.abc import Callable, Container, Mapping

from forkmux.core import App
from forkmux.model import ForkmuxError, UsageError, names
from forkmux.model.conversation import Conversation
from forkmux.model.providers import Provider
from forkmux.store import config_editor
from forkmux.store.config import Workspace
from forkmux.system import paths, tmux
from forkmux.system.editing import dotfiles
from forkmux.workflows.install.importing import forklane, lemux
from forkmux.workflows.install.importing.source import Source


class Import:
    """A file that cannot be read is a problem, and does not hold back the others."""

    def __init__(self, app: App, commands: Container[str]) -> None:
        self._app = app
        self._commands = commands
        self.conversations: list[Conversation] = []
        self.workspaces: dict[str, Workspace] = {}
        self.providers: dict[str, Provider] = {}
        self.labels: dict[str, str] = {}
        self.scan_paths: list[str] = []
        self.remarks: list[str] = []
        self.problems: list[ForkmuxError] = []
        readers: dict[Source, Callable[[Source], None]] = {
            Source(lemux.tree_file(app)): self._take_tree,
            Source(forklane.folder(app) / "workspaces.json"): self._take_places,
            Source(forklane.folder(app) / "providers.json"): self._take_providers,
        }
        self.looked_at = [source.path for source in readers]
        self.found = [path for path in self.looked_at if path.is_file()]
        for source, take in readers.items():
            try:
                if source.path in self.found:
                    take(source)
            except ForkmuxError as error:
                self.problems.append(error)
            self.remarks += source.remarks()

    @property
    def changes_config(self) -> bool:
        return any([self.workspaces, self.providers, self.labels, self.scan_paths])

    def carry_out(self) -> None:
        """Each addition stands alone, so an import that was cut short can be run again."""
        path = paths.config_file()
        if self.changes_config:
            dotfiles.require_writable(path)
        tables: dict[str, Mapping[str, Workspace | Provider]]
        tables = {"workspaces": self.workspaces, "providers": self.providers}
        for table, entries in tables.items():
            for name, entry in entries.items():
                values = {key: value or None for key, value in entry._asdict().items()}
                config_editor.set_entry(path, table, name, values)
        for name, label in self.labels.items():
            config_editor.set_entry(path, "labels", name, label)
        if self.scan_paths:
            everything = (*self._app.config.scan_paths, *self.scan_paths)
            config_editor.set_value(path, "scan_paths", everything)
        lemux.adopt(self._app, self.conversations)

    def _take_tree(self, source: Source) -> None:
        self.conversations = lemux.new_conversations(self._app, source)

    def _take_places(self, source: Source) -> None:
        config, places = self._app.config, forklane.read_places(source)
        # Two names that differ only in punctuation would share a tmux session.
        taken = {tmux.label(name): name for name in config.workspaces}
        taken |= {tmux.label(a): name for name, w in config.workspaces.items() for a in w.aliases}
        for name, workspace in places.workspaces.items():
            if (owner := taken.get(tmux.label(name))) is None:
                taken[tmux.label(name)] = name
                self.workspaces[name] = workspace
            elif not _same_place(workspace, config.workspaces.get(name)):
                source.remark(f"the workspace {name} is left out, as {owner} has that name here.")
        for name, workspace in self.workspaces.items():
            aliases = [alias for alias in workspace.aliases if _claim(source, alias, name, taken)]
            self.workspaces[name] = workspace._replace(aliases=tuple(aliases))
            for word in (word for word in (name, *aliases) if word in self._commands):
                source.remark(f"`forkmux {word}` is a command, so it will not lead to {name}.")
            if not os.path.isdir(paths.from_home(workspace.folder)):
                source.remark(f"the folder of {name}, {workspace.folder}, is not there at present.")
        self.labels = {key: text for key, text in places.labels.items() if key not in config.labels}
        scanned = set(map(paths.from_home, config.scan_paths))
        by_folder = {paths.from_home(path): path for path in places.scan_paths}
        self.scan_paths = [path for folder, path in by_folder.items() if folder not in scanned]

    def _take_providers(self, source: Source) -> None:
        for name, provider in forklane.read_providers(source).items():
            if (present := self._app.config.providers.get(name)) is None:
                self.providers[name] = provider
            elif present != provider:
                source.remark(f"the provider {name} is left out, as another has that name here.")


def _claim(source: Source, alias: str, name: str, taken: dict[str, str]) -> bool:
    try:
        if taken.setdefault(tmux.label(names.checked(alias)), name) == name:
            return True
        source.remark(f"the alias {alias} of {name} is left out, as it is taken.")
    except UsageError as error:
        source.remark(f"an alias of {name} is left out. {error.cause}")
    return False


def _same_place(one: Workspace, other: Workspace | None) -> bool:
    return other is not None and paths.from_home(one.folder) == paths.from_home(other.folder)
