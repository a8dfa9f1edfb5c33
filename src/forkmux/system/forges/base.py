"""What forkmux needs of a forge's command."""

import json
from abc import ABC, abstractmethod
from typing import Any, ClassVar

from forkmux.model import ForkmuxError, NamedTuple
from forkmux.model.shipping import PullRequest
from forkmux.system import programs
from forkmux.system.git import Git

_TIMEOUT = 120  # seconds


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


class Forge(ABC):
    program: ClassVar[str]
    head_ref: ClassVar[str]  # where the forge keeps the last commit of pull request {number}
    quiet: ClassVar[dict[str, str]]  # variables that stop its questions and its update checks

    def __init__(self, git: Git, remote: str) -> None:
        self.git, self.remote = git, remote

    @abstractmethod
    def open(self, proposal: Proposal) -> str:
        """Returns its URL. If the branch has an open one already, that is used."""

    @abstractmethod
    def status(self, url: str) -> PullRequest: ...

    @abstractmethod
    def source(self, number: int) -> Source: ...

    def require_installed(self) -> None:
        if not programs.which(self.program, self.git.environ):
            cause = f"Pull requests need {self.program}, which is not installed or not on PATH."
            raise ForkmuxError(cause, f"Install it, and run `{self.program} auth login`.")

    def attempt(self, *arguments: str, stdin: str = "") -> programs.Result:
        argv, environ = [self.program, *arguments], {**self.git.environ, **self.quiet}
        options: dict[str, Any] = {"env": environ, "cwd": self.git.top, "timeout": _TIMEOUT}
        return programs.run(argv, stdin=stdin.encode(), **options)

    def ask(self, *arguments: str) -> Any:
        """The JSON that a command prints."""
        result = self.attempt(*arguments)
        if result.code:
            raise self.failure(result)
        try:
            return json.loads(result.output)
        except ValueError:
            raise self.failure(result) from None

    def failure(self, result: programs.Result) -> ForkmuxError:
        hint = f"Fix what it names, and try again. `{self.program} auth status` checks your login."
        return ForkmuxError(f"{self.program} failed.", hint, detail=result.complaint)
