"""What forkmux needs of a forge's command."""

import json
from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, ClassVar, TypeVar

from forkmux.model import ForkmuxError, NamedTuple, printable
from forkmux.model.hosts import records
from forkmux.model.shipping import PullRequest
from forkmux.system import programs
from forkmux.system.forges import hosts
from forkmux.system.git import Git, refs, remotes

Record = TypeVar("Record")
Found = TypeVar("Found", "Source", PullRequest)
_TIMEOUT = 120  # seconds
_LARGEST = 10_000_000  # bytes of JSON
_LONGEST_FIELD = 4096  # characters


class Proposal(NamedTuple):
    branch: str
    base: str | None  # None is the repository's default branch
    title: str
    body: str
    draft: bool


class Source(NamedTuple):
    """Where the commits of an existing pull request are."""

    url: str
    branch: str
    is_foreign: bool  # the branch is in another repository, which anyone may have made


class Target(NamedTuple):
    """The repository that has the pull requests."""

    remote: str | None  # None if the user has chosen one that no remote leads to
    path: str  # such as owner/name


class Forge(ABC):
    program: ClassVar[str]
    remote_name: ClassVar[str]  # it prefers a remote of this name to `origin`
    default_keys: ClassVar[tuple[str, ...]]  # of a remote's config, for the user's own choice
    head_ref: ClassVar[str]  # where the forge keeps the last commit of pull request {number}
    quiet: ClassVar[dict[str, str]]  # variables that stop its questions, checks and overrides

    def __init__(self, git: Git, remote: str) -> None:
        self.git, self.remote = git, remote

    @abstractmethod
    def open(self, proposal: Proposal) -> str:
        """Returns its URL. If the branch has an open one already, that is used."""

    @abstractmethod
    def status(self, url: str) -> PullRequest: ...

    @abstractmethod
    def source(self, number: int) -> Source: ...

    @cached_property
    def target(self) -> Target:
        """The user's choice, or else by the program's own order among the remotes on our host."""
        places, environ = remotes.places(self.git), self.git.environ
        ranked = [n for n in ("upstream", self.remote_name, "origin", self.remote) if n in places]
        for name in dict.fromkeys([*ranked, *places]):
            if chosen := self._default_in(name):
                path = places[name].path if chosen == "base" else chosen.removeprefix("base:")
                leading = (n for n in (name, *places) if places[n].path.lower() == path.lower())
                return Target(next(leading, None), path)
        if self.remote not in places:
            return Target(self.remote, "")
        ours = hosts.names_of(places[self.remote].host, environ)
        name = next(n for n in ranked if ours & hosts.names_of(places[n].host, environ))
        return Target(name, places[name].path)

    def other_target(self) -> str | None:
        """The target's path, if that is not where a push to our remote goes."""
        own = remotes.place_of_pushes(self.git, self.remote)
        path = self.target.path
        return path if own and path and own.path.lower() != path.lower() else None

    def _default_in(self, remote: str) -> str | None:
        values = (refs.setting(self.git, f"remote.{remote}.{key}") for key in self.default_keys)
        return next((v for v in values if v and v.partition(":")[0] != "head"), None)

    def at_target(self) -> Git:
        """For a command that picks a repository. Unlike `--repo`, this keeps to its known hosts."""
        remote = self.target.remote
        if remote is None or self._default_in(remote):
            return self.git
        return self.git.with_config({f"remote.{remote}.{self.default_keys[0]}": "base"})

    def require_installed(self) -> None:
        if not programs.which(self.program, self.git.environ):
            cause = f"Pull requests need {self.program}, which is not installed or not on PATH."
            raise ForkmuxError(cause, f"Install it, and run `{self.program} auth login`.")

    def attempt(self, *arguments: str, stdin: str = "", git: Git | None = None) -> programs.Result:
        argv, environ = [self.program, *arguments], {**(git or self.git).environ, **self.quiet}
        options: dict[str, Any] = {"env": environ, "cwd": self.git.top, "timeout": _TIMEOUT}
        return programs.run(argv, stdin=stdin.encode(), **options)

    def ask(self, record: type[Record], *arguments: str, git: Git | None = None) -> Record:
        """The JSON that a command prints, which must fit the record's annotations."""
        result = self.attempt(*arguments, git=git)
        if result.code:
            raise self.failure(result)
        if len(result.output) > _LARGEST:
            raise self._unreadable(f"it is larger than {_LARGEST // 10**6} MB")
        try:
            return records.typed(record, json.loads(result.output))
        except records.Misfit as error:
            raise self._unreadable(str(error)) from None
        except (ValueError, RecursionError):
            raise self._unreadable("it is not JSON", result.complaint) from None

    def checked(self, found: Found) -> Found:
        """Its texts are stored, and given to git."""
        for text in (field for field in found if isinstance(field, str)):
            if not text or len(text) > _LONGEST_FIELD or printable(text) != text:
                raise self._unreadable(f"{text[:100]!r} is no name, id or URL")
        return found

    def _unreadable(self, problem: str, detail: str = "") -> ForkmuxError:
        cause = f"The answer of {self.program} cannot be read: {problem}."
        return ForkmuxError(cause, f"Update {self.program} and forkmux.", detail=detail)

    def failure(self, result: programs.Result) -> ForkmuxError:
        hint = f"Fix what it names, and try again. `{self.program} auth status` checks your login."
        return ForkmuxError(f"{self.program} failed.", hint, detail=result.complaint)
