"""What is known about a kind of agent without loading its adapter."""

import importlib
from enum import StrEnum
from functools import cache

from forkmux.model import NamedTuple

TYPE_CHECKING = False  # `childmux` does without `typing`
if TYPE_CHECKING:
    from typing import Any


class Ability(StrEnum):
    """Each value finishes the sentence "This agent can ..."."""

    FIND = "be found in a pane"
    FORK = "fork with its history"
    FORK_AT = "fork from an earlier turn"
    FORK_ELSEWHERE = "fork into another folder"
    IMPORT = "take another agent's history"
    READ = "have its turns read"
    MODEL = "be given a model"
    PERMISSIONS = "be given a permission mode"
    STATUS = "report its status"
    SEND = "be sent a message"
    PREFILL = "have its input box filled"
    RESUME = "be revived"
    DELETE = "have a transcript deleted and restored"
    LOGIN_STATE = "report its login state"
    ASK_ONCE = "answer one tool-less call"


class ProjectFiles(NamedTuple):
    """Where an agent takes its rules, hooks and instructions from, as globs.

    They start at the folder that it runs in, or at one above. A folder counts whole, so never name
    the agent's own: it may hold the parent's jobs, plans, worktrees or login.
    """

    settings: tuple[str, ...] = ()  # those that can forbid something
    others: tuple[str, ...] = ()
    users: tuple[str, ...] = ()  # settings in the home folder
    guarded: tuple[str, ...] = ()  # those that it writes itself, or keeps its model from writing


class AgentSpec(NamedTuple):
    name: str  # also the command that starts it
    title: str
    programs: tuple[str, ...]  # names that its process, or the script behind node, goes by
    adapter: str | None = None  # "module:NAME" of its Adapter
    tested: str | None = None  # the version that the tests run
    install: str | None = None  # a command
    packages: tuple[str, ...] = ()  # parts of a script's path that give it away
    least_start: float = 0.05  # seconds; it is seldom ready for input sooner
    # Variables. A final * matches any ending.
    marker: str | None = None  # set in its tool calls, and only there
    conversation_variables: tuple[str, ...] = ()  # set for one conversation; never inherited
    account_variables: tuple[str, ...] = ()  # choose the home folder and endpoint; no secrets
    key_variables: tuple[str, ...] = ()  # hold secrets
    # Set for a provider with its own endpoint, so that the user's settings cannot override that.
    # It hides the stored login too. Empty, it records that a provider runs on that login.
    endpoint_switch: str | None = None
    login_endpoint: str | None = None  # names the endpoint that the stored login is sent to
    # The variable that names its folder, and the default, if each provider needs its own.
    own_home: tuple[str, str] | None = None
    forgets_mode: bool = False  # it saves its mode nowhere, so that has to be watched on screen
    daemon: tuple[str, ...] = ()  # the first arguments of a process that serves other panes too
    keeps_launcher: bool = False  # npm's launcher stands for it, and its adapter looks behind
    project_files: ProjectFiles = ProjectFiles()
    scripted_setup: str | None = None  # "module:Class" of its forkmux.testing ScriptedSetup
    transcript_mark: bytes | None = None  # in a transcript's first line, so that it is tried first


def in_folder(folder: str, listed: str) -> tuple[str, ...]:
    return tuple(f"{folder}/{name}" for name in names(listed))


def matches(name: str, patterns: tuple[str, ...]) -> bool:
    return name in patterns or name.startswith(_prefixes(patterns))


@cache
def _prefixes(patterns: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(pattern[:-1] for pattern in patterns if pattern.endswith("*"))


def load(reference: str) -> "Any":
    """The object that "module:NAME" stands for."""
    module, _, name = reference.partition(":")
    return getattr(importlib.import_module(module.strip()), name.strip())


def names(text: str) -> tuple[str, ...]:
    return tuple(text.split())
