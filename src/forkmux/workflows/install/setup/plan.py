"""Deciding what `setup` would change. Nothing is written here."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from forkmux.agents import Agent
from forkmux.core import App
from forkmux.model import ForkmuxError, NamedTuple, UsageError
from forkmux.model.edits import Edit, Feature, OwnFile
from forkmux.store import setup_record
from forkmux.system import installation, programs
from forkmux.system.editing import dotfiles
from forkmux.system.paths import short, state_location
from forkmux.workflows.install.setup import alias, tmux_block
from forkmux.workflows.install.setup.revision import Revision

_CHECKPOINTS = (
    "This turns on checkpoints: at each turn in a git repository, the files are saved on this "
    "machine for {days:g} days, for `log`, `blame`, `bisect` and `rewind`. `checkpoints = false` "
    "in the config leaves them out."
)


class Choices(NamedTuple):
    """What is not given stays as it was chosen last time."""

    alias: bool | None = None
    allow: Sequence[str] = ()
    deny: Sequence[str] = ()
    uninstall: bool = False
    mcp: bool | None = None


class Problem(NamedTuple):
    error: ForkmuxError
    skipped: tuple[Feature, ...]


class Plan:
    """A file that cannot be changed holds back the features that need it, and no others."""

    def __init__(self, app: App, choices: Choices) -> None:
        self.uninstall = choices.uninstall
        self._drops_mcp = choices.uninstall or choices.mcp is False
        self.previous = setup_record.load()
        self.record = _chosen(app, self.previous or setup_record.SetupRecord(), choices)
        self.features: list[Feature] = []
        self._checkpoints: list[Feature] = []  # among the features
        self.tmux: tmux_block.TmuxSetup | None = None
        self.notices: list[str] = []
        self.problems: list[Problem] = []
        # Places that may hold something of ours that is not wanted.
        self._unwanted = [tmux_block.all_places(), alias.all_places(app.environ)]
        self._untouched: set[str] = set()  # files that stay as they are
        self._gather(app)
        self.revisions = self._revise()
        changed = (feature for revision in self.changes for feature in self.features_in(revision))
        adds_hooks = any(feature in self._checkpoints for feature in changed)
        self.adds_checkpoints = adds_hooks and app.config.checkpoints
        if self.adds_checkpoints:
            self.notices.append(_CHECKPOINTS.format(days=app.config.checkpoint_days))

    @property
    def changes(self) -> list[Revision]:
        return [revision for revision in self.revisions if revision.changes]

    @property
    def touches_tmux(self) -> bool:
        places = _places(tmux_block.all_places())
        return any(_real(revision.file.path) in places for revision in self.changes)

    def features_in(self, revision: Revision) -> list[Feature]:
        return [f for f in self.features if _real(revision.file.path) in _places(f)]

    def _gather(self, app: App) -> None:
        agents = {name: app.agents.get(name, app.environ) for name in self.record.agents}
        doubled = _doubled_skills(list(agents.values()))
        for name, agent in agents.items():
            for feature in agent_features(agent):
                allowed = not feature.widens or name in self.record.allowed
                if allowed and not self.uninstall and feature not in doubled:
                    self.features.append(feature)
                else:
                    self._unwanted.append(feature)
                if not allowed and not self.uninstall:
                    offer = f"`forkmux setup --allow {name}` adds: {feature.purpose}."
                    self.notices.append(f"{offer} {feature.widens}")
            self._gather_checkpoints(app, agent)
            self._gather_mcp(agent)
        if self.uninstall:
            if os.path.isdir(folder := state_location() / "checkpoints"):
                self.notices.append(f"The checkpoints stay in {short(folder)}. You may delete it.")
            return
        with self._skipping_on_error(tmux_block.all_places):
            self.tmux = tmux_block.wanted(app.config.keys, app.tmux, self.record.taken_keys)
            self.features.append(self.tmux.feature())
            self.notices += map(" ".join, self.tmux.clashes())
            self.record = self.record._replace(taken_keys=self.tmux.taken)
        if self.record.alias and alias.login_shell(app.environ) not in alias.SHELLS:
            login_shell = alias.login_shell(app.environ)
            self.notices.append(f"There is no alias for {login_shell}. Run `childmux`.")
        for shell in self.record.shells if self.record.alias else ():
            with self._skipping_on_error(lambda: alias.all_places(app.environ)):
                feature = alias.feature(app.environ, shell, app.config.default_agent)
                self.features.append(feature)
                if not feature.edits and feature.afterwards:
                    self.notices.append(feature.afterwards)

    def _gather_checkpoints(self, app: App, agent: Agent) -> None:
        hook = programs.own("forkmux.runtime.checkpoint", agent.spec.name)
        if (feature := agent.integration.checkpoints(hook)) is None:
            return
        # The same hooks start the watcher for `on_limit`.
        if self.uninstall or not (app.config.checkpoints or app.config.on_limit):
            self._unwanted.append(feature)
        elif feature.edits:
            self.features.append(feature)
            self._checkpoints.append(feature)
        elif feature.afterwards:
            self.notices.append(feature.afterwards)

    def _gather_mcp(self, agent: Agent) -> None:
        if not (self.record.mcp or self._drops_mcp):
            return
        feature = agent.integration.mcp_server(programs.own("forkmux", "mcp"))
        if feature and self._drops_mcp:
            self._unwanted.append(feature)
        elif feature:
            self.features.append(feature)
        elif agent.spec.adapter and not self._drops_mcp:
            self.notices.append(f"forkmux cannot register an MCP server with {agent.name}.")

    @contextmanager
    def _skipping_on_error(self, places: Callable[[], Feature]) -> Iterator[None]:
        try:
            yield
        except (ForkmuxError, OSError) as error:
            self.problems.append(Problem(_explained(error), (places(),)))
            self._untouched |= _places(places())

    def _revise(self) -> list[Revision]:
        receipts = {_real(receipt.path): receipt for receipt in self.record.receipts}
        wanted, unwanted = _by_place(self.features), _by_place(self._unwanted)
        names = {place: Path(receipt.path) for place, receipt in receipts.items()}
        names |= {place: edits[0].path for place, edits in (unwanted | wanted).items()}
        revisions = {}
        for place in sorted(names.keys() - self._untouched, key=names.__getitem__):
            revision = None
            try:
                revision = Revision(names[place], receipts.get(place))
                revision.claim([*wanted.get(place, ()), *unwanted.get(place, ())])
                revision.hold(wanted.get(place, ()))
                if revision.changes:
                    dotfiles.require_writable(names[place])
                revisions[place] = revision
            except (ForkmuxError, OSError) as error:
                # A file that we merely looked into may be unreadable for all we care.
                if revision or place in wanted or place in receipts:
                    self._skip(place, error)
                    return self._revise()
        kept = [receipt for place, receipt in receipts.items() if place in self._untouched]
        made = [r.receipt for r in revisions.values() if r.receipt.holds_anything]
        in_order = tuple(sorted(kept + made, key=lambda receipt: receipt.path))
        self.record = self.record._replace(receipts=in_order)
        self.notices += [notice for r in revisions.values() for notice in r.notices]
        return list(revisions.values())

    def _skip(self, place: str, error: ForkmuxError | OSError) -> None:
        skipped = tuple(feature for feature in self.features if place in _places(feature))
        self.problems.append(Problem(_explained(error), skipped))
        self._untouched.update([place], *map(_places, skipped))
        self.features = [feature for feature in self.features if feature not in skipped]
        if any(feature.purpose == tmux_block.PURPOSE for feature in skipped):
            self.tmux = None


def _chosen(app: App, last: setup_record.SetupRecord, choices: Choices) -> setup_record.SetupRecord:
    known = app.agents.names()
    for name in (*choices.allow, *choices.deny):
        if name not in known:
            cause = f"There is no agent called {name}."
            raise UsageError(cause, f"Use one of: {', '.join(known)}.")
    # An agent that was set up stays so, even if this shell's PATH does not lead to it.
    agents = [n for n in known if n in last.agents or app.agents.get(n, app.environ).program()]
    in_use = (*last.shells, alias.login_shell(app.environ))
    shells = [shell for shell in alias.SHELLS if shell in in_use]
    return last._replace(
        alias=last.alias if choices.alias is None else choices.alias,
        shells=tuple(shells),
        mcp=last.mcp if choices.mcp is None else choices.mcp,
        agents=tuple(known if choices.uninstall else agents),
        allowed=tuple(sorted({*last.allowed, *choices.allow} - {*choices.deny})),
    )


def _explained(error: ForkmuxError | OSError) -> ForkmuxError:
    if isinstance(error, ForkmuxError):
        return error
    return ForkmuxError(f"{short(error.filename)}: {error.strerror}.", "Check its permissions.")


def _real(path: str | Path) -> str:
    """The same for every name of one file, whether through symlinks or hard links."""
    with suppress(OSError):
        if (status := os.stat(path)).st_nlink > 1:
            return f"{status.st_dev}:{status.st_ino}"
    return os.path.realpath(path)


def _places(feature: Feature) -> set[str]:
    return {_real(edit.path) for edit in feature.edits}


def _by_place(features: Sequence[Feature]) -> dict[str, list[Edit]]:
    grouped: dict[str, list[Edit]] = {}
    for feature in features:
        for edit in feature.edits:
            grouped.setdefault(_real(edit.path), []).append(edit)
    return grouped


def agent_features(agent: Agent) -> list[Feature]:
    found = agent.integration.features(programs.own("forkmux.runtime.hook", agent.spec.name))
    return [*found, _skill_feature(agent)] if agent.adapter.has_skills else found


def _skill_feature(agent: Agent) -> Feature:
    purpose = f"{agent.spec.title}: a skill for driving forkmux"
    return Feature(purpose, (OwnFile(_skills_of(agent) / "forkmux/SKILL.md", skill()),))


def _skills_of(agent: Agent) -> Path:
    return agent.home.absolute() / "skills"


def _doubled_skills(agents: Sequence[Agent]) -> list[Feature]:
    """The skill of each agent that also reads another agent's copy.

    OpenCode's system prompt names whichever copy it happened to read last, so with two a fork
    could miss its parent's prompt cache.
    """
    skilled = [agent for agent in agents if agent.adapter.has_skills]
    folders = {_skills_of(agent) for agent in skilled}
    reading = (a for a in skilled if folders.intersection(a.integration.other_skill_folders()))
    return [_skill_feature(agent) for agent in reading]


def skill() -> str:
    text = Path(__file__).with_name("SKILL.md").read_text("utf-8")
    return text.replace("{programs}", str(installation.program("forkmux").parent))
